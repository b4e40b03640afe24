package chat_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestAResumeThatWaitedDoesNotUndoALaterStop(t *testing.T) {
	for name, test := range map[string]struct {
		stop   func(*night)
		resume string
	}{
		"stopall elsewhere": {func(n *night) { apitest.Call(n.t, n.api, api.StopAll, api.None{}) }, "/resume"},
		"a pause elsewhere": {func(n *night) { apitest.Call(n.t, n.api, api.Pause, "") }, "/settings pause off"},
		"a job's pause":     {func(n *night) { n.say("/pause fixer", "fixer is paused") }, "/resume fixer"},
	} {
		t.Run(name, func(t *testing.T) {
			n, server := inTelegram(t, twoJobs)
			test.stop(n)
			stopped := n.storedPause()
			n.stop()
			n.start()
			earlier := server.User(telegramtest.OwnerID).Ago(3 * time.Minute)
			earlier.Type(test.resume)
			n.WaitMessage("sent before the latest pause")
			assert.Equal(t, stopped, n.storedPause())

			n.owner.Type(test.resume)
			n.eventually(func() bool { return !n.storedPause().All && len(n.storedPause().Jobs) == 0 })
		})
	}
}

func TestAResumeThatWaitedUndoesThePauseThatWaitedBeforeIt(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	server.User(telegramtest.OwnerID).Ago(5 * time.Minute).Type("/stopall")
	n.Next("Nothing was running")
	server.User(telegramtest.OwnerID).Ago(3 * time.Minute).Type("/resume")
	n.eventually(func() bool { return !n.storedPause().All })
}
