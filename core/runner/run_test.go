package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

func TestARunEndsOnceAndOnlyAfterItsProcesses(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		h.start(h.assignment())
		h.observe(core.AgentEvent{Session: "talk"})
		for _, harmless := range []core.Action{bash("ls"), {Tool: "Agent"}, {Tool: core.OwnToolPrefix + "history"}} {
			assert.True(t, h.permit(harmless).Allowed)
		}

		assert.Equal(t, core.Ending{Status: core.RunDone, Summary: "Done.", Session: "talk"}, h.finish())
		assert.True(t, h.agent.closed.Load())
		assert.False(t, h.permit(bash("ls")).Allowed)

		synctest.Wait()
		h.start(h.assignment())
		h.stop()
		h.runner.HandleOrder(core.Order{Run: 99, Stop: new(core.Say("runner.withdrawn"))})
		time.Sleep(10 * time.Hour)
		h.requireNoUpdates()
		assert.EqualValues(t, 1, h.agent.launches.Load())
	})
}

func TestWorkThatIsFinishedStaysDoneWhileItsProcessesEnd(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		h.agent.result <- core.WorkResult{Summary: "Done."}
		synctest.Wait()
		require.False(t, h.agent.closed.Load())
		h.runner.Close()
		assert.Equal(t, core.RunDone, h.end().Status)
	})
}

func TestASlowEngineHoldsUpNoReadAndLosesNoUpdate(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.updates = make(chan core.Update)
		h.begin(withRules(core.Rules{Deny: rules("Bash(make:*)")}))
		h.permit(bash("make a"))
		h.permit(bash("make b"))
		assert.True(t, h.permit(bash("ls")).Allowed)
		h.stop()
		time.Sleep(time.Hour)
		assert.Equal(t, "make a", h.next().Denied.Action)
		assert.Equal(t, "make b", h.next().Denied.Action)
		assert.Equal(t, core.RunStopped, h.next().End.Status)
	})
}

func TestTheFirstOfAStopAndAnInterruptDecidesTheEnding(t *testing.T) {
	stop := core.Order{Run: theRun, Stop: new(core.Say("stop.all"))}
	interrupt := core.Order{Run: theRun, Interrupt: new(core.Say("nats.lease_over"))}
	for _, test := range []struct {
		first, second core.Order
		status        core.RunStatus
		reason        core.Phrase
	}{
		{stop, interrupt, core.RunStopped, *stop.Stop},
		{interrupt, stop, core.RunInterrupted, *interrupt.Interrupt},
	} {
		withFakeAgent(t, func(t *testing.T, h *harness) {
			h.begin()
			h.runner.HandleOrder(test.first)
			h.runner.HandleOrder(test.second)
			end := h.end()
			assert.Equal(t, test.status, end.Status)
			assert.Equal(t, test.reason, end.Reason)
		})
	}
}

func TestStopDuringStartUp(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.agent.slowToInspect = true
		h.start(h.assignment())
		synctest.Wait()
		h.stop()
		assert.Equal(t, core.Ending{Status: core.RunStopped, Reason: core.Say("runner.withdrawn")}, h.end())
		assert.True(t, h.agent.closed.Load())
	})
}

func TestCloseInterruptsEveryRunAndWaits(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		h.runner.Close()
		require.Len(t, h.updates, 1)
		end := h.end()
		assert.Equal(t, core.RunInterrupted, end.Status)
		assert.Equal(t, "Cut short.", end.Summary)

		h.runner.HandleOrder(core.Order{Run: 2, Start: new(h.assignment())})
		assert.Equal(t, core.RunInterrupted, h.end().Status)
		assert.EqualValues(t, 1, h.agent.launches.Load())
	})
}

func TestARunThatCannotStartSaysWhy(t *testing.T) {
	worker := func(h *harness, agents ...string) {
		h.config.Worker = &config.Worker{Dirs: []string{h.dir}, Agents: agents}
	}
	for reason, change := range map[string]func(*harness, *core.Assignment){
		"is missing":          func(h *harness, a *core.Assignment) { a.Dir = filepath.Join(h.dir, "gone") },
		"no agent named gone": func(_ *harness, a *core.Assignment) { a.Agent = "gone" },
		"rules could not": func(_ *harness, a *core.Assignment) {
			a.Ancestors = []core.Rules{{Deny: rules("Bash(")}}
		},
		"policy: observed": func(h *harness, _ *core.Assignment) {
			h.config.Agents[theAgent] = core.Profile{Traits: core.Traits{ObservedOnly: true}}
		},
		"may not use the agent claude": func(h *harness, _ *core.Assignment) { worker(h, "another") },
		"may not use the agent shell":  func(h *harness, a *core.Assignment) { worker(h, theAgent); a.If = "true" },
		"notes.md; list the folder": func(h *harness, a *core.Assignment) {
			worker(h, theAgent)
			a.NotesFile = h.dir + "-other/notes.md"
		},
		"link; list the folder": func(h *harness, a *core.Assignment) {
			worker(h, theAgent)
			a.Dir = filepath.Join(h.dir, "link")
			require.NoError(h.t, os.Symlink(h.t.TempDir(), a.Dir))
		},
	} {
		withFakeAgent(t, func(t *testing.T, h *harness) {
			assignment := h.assignment()
			change(h, &assignment)
			h.start(assignment)
			end := h.end()
			assert.Equal(t, core.RunFailed, end.Status)
			assert.Contains(t, inEnglish(end.Reason), reason)
			assert.Contains(t, h.log(), reason)
			assert.Nil(t, h.agent.supervisor)
		})
	}
}

func TestAFailureWithNoWordsSaysThatNoReasonWasGiven(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		h.agent.result <- core.WorkResult{Failure: core.FailedOther, Detail: " \n"}
		assert.Equal(t, "no reason was given", inEnglish(h.end().Reason))
	})
}

func TestFailuresKeepTheirKind(t *testing.T) {
	reset := time.Date(2027, 3, 1, 5, 0, 0, 0, time.UTC)
	for _, kind := range []core.FailureKind{
		core.FailedUsageLimit, core.FailedLogin, core.FailedCredit, core.FailedProvider,
		core.FailedBudget, core.FailedSession, core.FailedOther,
	} {
		withFakeAgent(t, func(t *testing.T, h *harness) {
			h.begin()
			huge := strings.Repeat("é\xff", 1<<18)
			h.agent.result <- core.WorkResult{
				Failure: kind, Detail: "its words " + huge, Summary: "first " + huge + " last", ResetsAt: reset,
			}
			end := h.end()
			assert.Equal(t, kind, end.Failure)
			if kind == core.FailedOther {
				assert.Regexp(t, `^its words é`, inEnglish(end.Reason))
			} else {
				assert.Regexp(t, `^[^.]+: its words é`, inEnglish(end.Reason))
			}
			assert.Less(t, len(inEnglish(end.Reason)), 1200)
			assert.LessOrEqual(t, len(end.Summary), 64<<10)
			assert.True(t, strings.HasPrefix(end.Summary, "first") && strings.HasSuffix(end.Summary, "last"))
			if kind == core.FailedUsageLimit {
				assert.Equal(t, core.RunLimited, end.Status)
				assert.Equal(t, reset, end.ResetsAt)
			} else {
				assert.Equal(t, core.RunFailed, end.Status)
			}
		})
	}
}

func TestABareRunHasNothingButItsPrompt(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.config.Agents[theAgent] = core.Profile{MCPServers: []core.MCPServer{{Name: "github"}}}
		h.begin(func(a *core.Assignment) { a.Bare, a.Dir = true, "" })
		work := h.agent.work
		assert.Equal(t, "Fix the oldest bug.", work.Prompt)
		assert.True(t, work.NoTools)
		assert.Empty(t, work.MCPServers)
		assert.Empty(t, h.agent.spec.Profile.MCPServers)
		assert.Equal(t, work.Dir, h.agent.spec.Dir)
		assert.DirExists(t, work.Dir)
		assert.False(t, h.permit(bash("ls")).Allowed)
		assert.Equal(t, core.RunDone, h.finish().Status)
		assert.NoDirExists(t, work.Dir)
	})
}

func TestTheLauncherIsToldAboutTheRun(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		own, parent := core.Rules{Allow: rules("Edit")}, core.Rules{Deny: rules("Read(payroll.csv)")}
		notes := filepath.Join(h.dir, "notes.md")
		h.begin(withRules(own, parent), func(a *core.Assignment) {
			a.NotesFile, a.Files = notes, []core.File{{Name: "photo.png"}}
		})
		files, _ := h.filesInBrief()
		require.Len(t, files, 1)
		assert.Equal(t, core.LaunchSpec{
			Run: theRun, Job: "fixer", Dir: h.dir, Profile: h.config.Agents[theAgent],
			Rules: []core.Rules{own, parent}, Files: files, NotesFile: notes,
		}, h.agent.spec)
	})
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(func(a *core.Assignment) { a.Commands = []core.ShellCommand{{Line: "make"}} })
		assert.Equal(t, []core.ShellCommand{{Line: "make"}}, h.agent.spec.Commands)
	})
}
