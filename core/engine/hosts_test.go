package engine_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// workers are other machines whose orders the rig takes too.
type workers struct {
	rig  *rig
	away sync.Map
}

func (w *workers) Send(tx *core.Tx, _ string, order core.Order) {
	tx.OnCommit(func() { w.rig.obey(order) })
}

func (w *workers) Present(host string) bool {
	_, isAway := w.away.Load(host)
	return !isAway
}

func TestAResidentStaysOnTheMachineThatHasItsConversation(t *testing.T) {
	play(t, noProse+`
nats: {url: "nats://127.0.0.1:4222"}
jobs: {desk: {mailbox: true, host: [office, barn], dir: /srv, prompt: Answer.}}`, func(t *testing.T, r *rig) {
		fleet := &workers{rig: r}
		r.workers = fleet
		fleet.away.Store("office", true)
		r.restartAfter(0)
		r.mail("desk", "one")
		require.NoError(t, r.HandleUpdateFrom("barn", 1, core.Update{Run: r.started("desk").id, End: &core.Ending{Status: done, Session: "talk"}}))

		fleet.away.Delete("office")
		r.mail("desk", "two")
		turn := r.started("desk")
		assert.Equal(t, []string{"barn", "talk"}, []string{turn.stored().Host, turn.Session})
	})
}

func TestARunThatIsPausedOnItsWayToAWorkerNeverStarted(t *testing.T) {
	play(t, noProse+`
nats: {url: "nats://127.0.0.1:4222"}
jobs: {build: {host: barn, dir: /srv, run: make}}`, func(t *testing.T, r *rig) {
		r.workers = &workers{rig: r}
		r.restartAfter(0)
		run := r.begin("build")
		require.NoError(t, r.Pause(owner, "build"))
		confirmed, err := r.ConfirmStart("barn", run.id)
		require.NoError(t, err)
		assert.False(t, confirmed)
		assert.Equal(t, skipped, run.stored().Status)
		assert.False(t, run.stored().HadNothingToDo(), "a job that comes after it must be told that it is missing")
	})
}
