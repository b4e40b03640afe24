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
	rig     *rig
	offline sync.Map
}

func (w *workers) Send(tx *core.Tx, _ string, order core.Order) {
	tx.OnCommit(func() { w.rig.recordOrder(order) })
}

func (w *workers) Present(host string) bool {
	_, isOffline := w.offline.Load(host)
	return !isOffline
}

func TestARunThatAPauseSkipsOnItsWayToAWorkerIsMissingForTheJobAfterIt(t *testing.T) {
	const jobs = "jobs: {far: {host: barn, dir: /srv, prompt: X.}, last: {after: [far], dir: ., prompt: X.}}"
	withEngine(t, noProse+"nats: {url: 'nats://127.0.0.1:4222'}\n"+jobs, func(t *testing.T, r *rig) {
		r.workers = &workers{rig: r}
		r.restartAfter(0)
		run := r.begin("far")
		require.NoError(t, r.Pause(owner, "far"))
		confirmed, err := r.ConfirmStart("barn", run.id)
		require.NoError(t, err)
		require.False(t, confirmed)

		assert.Equal(t, skipped, run.stored().Status)
		assert.Equal(t, []string{"far"}, r.started("last").Brief.Missing)
	})
}

func TestAResidentStaysOnTheMachineThatHasItsConversation(t *testing.T) {
	withEngine(t, noProse+`
nats: {url: "nats://127.0.0.1:4222"}
jobs: {desk: {mailbox: true, host: [office, barn], dir: /srv, prompt: Answer.}}`, func(t *testing.T, r *rig) {
		fleet := &workers{rig: r}
		r.workers = fleet
		fleet.offline.Store("office", true)
		r.restartAfter(0)
		r.mail("desk", "one")
		ended := core.Update{Run: r.started("desk").id, End: &core.Ending{Status: done, Session: "talk"}}
		require.NoError(t, r.HandleUpdateFrom("barn", 1, ended))

		fleet.offline.Delete("office")
		r.mail("desk", "two")
		run := r.started("desk")
		assert.Equal(t, []string{"barn", "talk"}, []string{run.stored().Host, run.Session})
	})
}

func TestARunThatIsPausedOnItsWayToAWorkerNeverStarted(t *testing.T) {
	withEngine(t, noProse+`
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
