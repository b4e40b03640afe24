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
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		s.start(s.assignment())
		s.observe(core.AgentEvent{Session: "talk"})
		for _, harmless := range []core.Action{bash("ls"), {Tool: "Agent"}, {Tool: core.OwnToolPrefix + "history"}} {
			assert.True(t, s.permit(harmless).Allowed)
		}

		assert.Equal(t, core.Ending{Status: core.RunDone, Summary: "Done.", Session: "talk"}, s.finish())
		assert.True(t, s.agent.closed.Load())
		assert.False(t, s.permit(bash("ls")).Allowed)

		synctest.Wait()
		s.start(s.assignment())
		s.stop()
		s.runner.Obey(core.Order{Run: 99, Stop: new(core.Say("runner.withdrawn"))})
		time.Sleep(10 * time.Hour)
		s.nothingReported()
		assert.EqualValues(t, 1, s.agent.launches.Load())
	})
}

func TestWorkThatIsFinishedStaysDoneWhileItsProcessesEnd(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		s.agent.result <- core.WorkResult{}
		synctest.Wait()
		require.False(t, s.agent.closed.Load())
		s.runner.Close()
		assert.Equal(t, core.RunDone, s.end().Status)
	})
}

func TestASlowEngineHoldsUpNoReadAndLosesNoUpdate(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.updates = make(chan core.Update)
		s.begin(under(core.Rules{Deny: rules("Bash(make:*)")}))
		s.permit(bash("make a"))
		s.permit(bash("make b"))
		assert.True(t, s.permit(bash("ls")).Allowed)
		s.stop()
		time.Sleep(time.Hour)
		assert.Equal(t, "make a", s.next().Denied.Action)
		assert.Equal(t, "make b", s.next().Denied.Action)
		assert.Equal(t, core.RunStopped, s.next().End.Status)
	})
}

func TestStopDuringStartUp(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.agent.slowToOpen = true
		s.start(s.assignment())
		synctest.Wait()
		s.stop()
		assert.Equal(t, core.Ending{Status: core.RunStopped, Reason: core.Say("runner.withdrawn")}, s.end())
		assert.True(t, s.agent.closed.Load())
	})
}

func TestCloseInterruptsEveryRunAndWaits(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		s.runner.Close()
		require.Len(t, s.updates, 1)
		end := s.end()
		assert.Equal(t, core.RunInterrupted, end.Status)
		assert.Equal(t, "Cut short.", end.Summary)

		s.runner.Obey(core.Order{Run: 2, Start: new(s.assignment())})
		assert.Equal(t, core.RunInterrupted, s.end().Status)
		assert.EqualValues(t, 1, s.agent.launches.Load())
	})
}

func TestARunThatCannotStartSaysWhy(t *testing.T) {
	worker := func(s *stage, agents ...string) {
		s.config.Worker = &config.Worker{Dirs: []string{s.dir}, Agents: agents}
	}
	for reason, change := range map[string]func(*stage, *core.Assignment){
		"is missing":          func(s *stage, a *core.Assignment) { a.Dir = filepath.Join(s.dir, "gone") },
		"no agent named gone": func(_ *stage, a *core.Assignment) { a.Agent = "gone" },
		"rules could not":     func(_ *stage, a *core.Assignment) { a.Ancestors = []core.Rules{{Deny: rules("Bash(")}} },
		"policy: observed": func(s *stage, _ *core.Assignment) {
			s.config.Agents[theAgent] = core.Profile{Traits: core.Traits{ObservedOnly: true}}
		},
		"may not use the agent claude": func(s *stage, _ *core.Assignment) { worker(s, "another") },
		"may not use the agent shell":  func(s *stage, a *core.Assignment) { worker(s, theAgent); a.If = "true" },
		"notes.md; list the folder": func(s *stage, a *core.Assignment) {
			worker(s, theAgent)
			a.NotesFile = s.dir + "-other/notes.md"
		},
		"link; list the folder": func(s *stage, a *core.Assignment) {
			worker(s, theAgent)
			a.Dir = filepath.Join(s.dir, "link")
			require.NoError(s.t, os.Symlink(s.t.TempDir(), a.Dir))
		},
	} {
		onStage(t, func(t *testing.T, s *stage) {
			assignment := s.assignment()
			change(s, &assignment)
			s.start(assignment)
			end := s.end()
			assert.Equal(t, core.RunFailed, end.Status)
			assert.Contains(t, words(end.Reason), reason)
			assert.Contains(t, s.log(), reason)
			assert.Nil(t, s.agent.supervisor)
		})
	}
}

func TestFailuresKeepTheirKind(t *testing.T) {
	reset := time.Date(2027, 3, 1, 5, 0, 0, 0, time.UTC)
	for _, kind := range []core.FailureKind{
		core.FailedUsageLimit, core.FailedLogin, core.FailedCredit, core.FailedProvider, core.FailedBudget, core.FailedSession, core.FailedOther,
	} {
		onStage(t, func(t *testing.T, s *stage) {
			s.begin()
			huge := strings.Repeat("é\xff", 1<<18)
			s.agent.result <- core.WorkResult{Failure: kind, Detail: "its words " + huge, Summary: "first " + huge + " last", ResetsAt: reset}
			end := s.end()
			assert.Equal(t, kind, end.Failure)
			assert.Regexp(t, `^[^.]+: its words é`, words(end.Reason))
			assert.Less(t, len(words(end.Reason)), 1200)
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
	onStage(t, func(t *testing.T, s *stage) {
		s.config.Agents[theAgent] = core.Profile{MCPServers: []core.MCPServer{{Name: "github"}}}
		s.begin(func(a *core.Assignment) { a.Bare, a.Dir = true, "" })
		work := s.agent.work
		assert.Equal(t, "Fix the oldest bug.", work.Prompt)
		assert.True(t, work.NoTools)
		assert.Empty(t, work.MCPServers)
		assert.Empty(t, s.agent.spec.Profile.MCPServers)
		assert.Equal(t, work.Dir, s.agent.spec.Dir)
		assert.DirExists(t, work.Dir)
		assert.False(t, s.permit(bash("ls")).Allowed)
		assert.Equal(t, core.RunDone, s.finish().Status)
		assert.NoDirExists(t, work.Dir)
	})
}

func TestTheLauncherIsToldAboutTheRun(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		own, parent := core.Rules{Allow: rules("Edit")}, core.Rules{Deny: rules("Read(payroll.csv)")}
		notes := filepath.Join(s.dir, "notes.md")
		s.begin(under(own, parent), func(a *core.Assignment) {
			a.NotesFile, a.Files = notes, []core.File{{Name: "photo.png"}}
		})
		files, _ := s.filesInBrief()
		require.Len(t, files, 1)
		assert.Equal(t, core.LaunchSpec{
			Run: theRun, Job: "fixer", Dir: s.dir, Profile: s.config.Agents[theAgent],
			Rules: []core.Rules{own, parent}, Files: files, NotesFile: notes,
		}, s.agent.spec)
	})
	onStage(t, func(t *testing.T, s *stage) {
		s.begin(func(a *core.Assignment) { a.Commands = []core.ShellCommand{{Line: "make"}} })
		assert.Equal(t, []core.ShellCommand{{Line: "make"}}, s.agent.spec.Commands)
	})
}
