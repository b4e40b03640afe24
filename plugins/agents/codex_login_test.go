package agents_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

func newChatGPTRig(t *testing.T) (*rig, *modeltest.ChatGPT) {
	account := modeltest.StartChatGPT(t)
	return newRig(t, func(t testing.TB, model *modeltest.Model) *agenttest.Program {
		return agenttest.CodexWithAccount(t, model, account)
	}, nil), account
}

func (r *rig) expireLogin(account *modeltest.ChatGPT) {
	agenttest.WriteFiles(r.t, r.program.Home, agenttest.Files{".codex/auth.json": account.LogIn(-time.Hour)})
}

func TestCodexTellsAnOutageAtTheStartFromALostLogin(t *testing.T) {
	r, account := newChatGPTRig(t)

	account.FailDiscovery(http.StatusServiceUnavailable)
	assert.Equal(t, core.FailedProvider, r.run().Failure)

	account.FailDiscovery(0)
	account.FailRefresh(http.StatusServiceUnavailable)
	r.expireLogin(account)
	assert.Equal(t, core.FailedProvider, r.run().Failure)

	account.FailRefresh(0)
	account.Revoke()
	lost := r.run()
	assert.Equal(t, core.FailedLogin, lost.Failure)
	assert.Contains(t, lost.Detail, "codex login")

	account.Close()
	setup := r.inspect(core.TryProgram)
	assert.NotEmpty(t, setup.Problem)
	assert.True(t, setup.ProblemMayPass)
	assert.Empty(t, r.model.Requests())
}

func TestCodexRunsThatStartTogetherWithAnExpiredLoginAllWork(t *testing.T) {
	r, account := newChatGPTRig(t)
	r.expireLogin(account)
	r.level()

	var runs sync.WaitGroup
	for _, off := range []bool{false, false, true} {
		own := &rig{
			t: t, host: r.host, model: r.model, program: r.program, work: r.work, sandboxes: r.sandboxes, off: off,
		}
		runs.Go(func() { assert.Empty(t, own.run().Failure) })
	}
	runs.Wait()

	assert.Positive(t, account.Refreshes())
	assert.Len(t, r.model.Requests(), 3)
}
