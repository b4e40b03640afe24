package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func (l *liveRun) askForHost(wantedBy string) core.Request {
	return l.askFor(core.RequestCall{
		Action: core.Connection{To: "a.test:443", WantedBy: wantedBy}.Action(),
		Grant:  &core.GrantScope{Rule: "Network(a.test)"},
	})
}

func TestARunGoesOnWhileARequestForAHostIsOpen(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		host := run.askForHost("")
		assert.Equal(t, core.RunRunning, run.stored().Status)
		command := run.ask("make")
		assert.Equal(t, core.RunWaiting, run.stored().Status)
		run.update(core.Update{Withdrawn: command.Call})
		assert.Equal(t, core.RunRunning, run.stored().Status)

		run.done("")
		ended := r.request(host.ID)
		assert.Equal(t, core.Expired, ended.Outcome)
		assert.True(t, ended.CanContinue() && ended.CanGrantLate())
	})
}

func TestAHostThatQuietHoursHeldDoesNotUseUpTheRunsOneWait(t *testing.T) {
	withEngine(t, byHand+quiet, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		host := run.askForHost("")
		r.wait(host.Deadline.Sub(host.Opened) + time.Minute)
		require.True(t, r.request(host.ID).Held)
		assert.True(t, run.ask("make").IsOpen())
	})
}

func TestAllowingAHostLateResumesAStepAtTheCommandThatWantedIt(t *testing.T) {
	withEngine(t, noProse+"jobs: {build: {dir: ., run: [make clean, make fetch, make]}}", func(t *testing.T, r *rig) {
		run := r.begin("build")
		host := run.askForHost("make fetch")
		run.fail(core.FailedOther)
		_, err := r.AllowAndContinue(owner, host.ID)
		require.NoError(t, err)
		resumed := r.started("build")
		assert.Equal(t, []core.ShellCommand{{Line: "make fetch"}, {Line: "make"}}, resumed.Commands)
		assert.Equal(t, "a.test:443", resumed.AllowedOnce[0].Text())
	})
}
