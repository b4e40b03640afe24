package runner_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

func TestAnAllowedRequestCoversOneUse(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		call, permission := s.ask(bash("make"))
		assert.Equal(t, core.Action{Tool: core.ToolBash, Dir: s.dir, Command: "make"}, call.Action)
		assert.NotNil(t, call.Grant)
		synctest.Wait()
		assert.Empty(t, permission)

		s.answer(call, core.RequestResult{Outcome: core.Allowed})
		s.answer(call, core.RequestResult{Outcome: core.Denied})
		assert.True(t, (<-permission).Allowed)
		s.observe(core.AgentEvent{Finished: new(bash("make"))})
		assert.Equal(t, call.Call, s.next().Performed)

		second, permission := s.ask(bash("make"))
		s.answer(call, core.RequestResult{Outcome: core.Allowed})
		s.answer(second, core.RequestResult{Outcome: "unheard of"})
		assert.False(t, (<-permission).Allowed)
		end := s.finish()
		assert.True(t, end.Acted)
		assert.Equal(t, []string{"make"}, end.Done)
	})
}

func TestEachRefusalReadsDifferentlyAndIsRepeatedAtOnce(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin(under(core.Rules{Deny: rules("Bash(git stash:*)")}))
		for want, answer := range map[string]core.RequestResult{
			"unattended, and no answer came within 30 minutes": {Outcome: core.Expired},
			"unattended, and nobody is there":                  {Outcome: core.Expired, Unattended: true},
			"the owner saw this request and said no":           {Outcome: core.Denied},
			"> not on a Friday":                                {Outcome: core.Denied, Note: "not on a Friday"},
			"a run above you":                                  {Outcome: core.Denied, ByParent: true},
		} {
			action := bash(fmt.Sprintf("make %x", want))
			first := s.askAndAnswer(action, answer)
			assert.False(t, first.Allowed)
			assert.Contains(t, first.Message, want)
			assert.Contains(t, first.Message, "same effect another way")

			second := s.permit(action)
			assert.False(t, second.Allowed)
			assert.Contains(t, second.Message, "already asked")
			assert.Contains(t, second.Message, want)
		}
		s.nothingReported()

		for range 2 {
			assert.Regexp(t, `a rule forbids.*git stash:\*`, s.permit(bash("git stash")).Message)
		}
		assert.Equal(t, "git stash", s.next().Denied.Action)
		s.nothingReported()
		assert.False(t, s.finish().Acted)
	})
}

func TestTwentyRefusalsEndTheRunAndAdviceDoesNotCount(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.write(".env", "KEY=1")
		s.begin()
		for range 30 {
			assert.Contains(t, s.permit(bash("grep -r KEY .")).Message, ".env")
		}
		s.askAndAnswer(bash("make"), core.RequestResult{Outcome: core.Denied})
		for range 18 {
			s.permit(bash("make"))
		}
		s.nothingReported()
		require.NoError(t, s.agent.ctx.Err())
		s.permit(bash("make"))
		assert.Equal(t, "it was ended after 20 refused actions", words(s.end().Reason))
	})
}

func TestParallelAsksShareARequestUntilTheLastWithdraws(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		permissions := make(chan core.Permission, 2)
		ask := func(command string) context.CancelFunc {
			ctx, cancel := context.WithCancel(t.Context())
			go func() { permissions <- s.agent.supervisor.Permit(ctx, bash(command)) }()
			synctest.Wait()
			return cancel
		}
		first, second := ask("make"), ask("make")
		call := s.next().Request
		first()
		assert.False(t, (<-permissions).Allowed)
		s.nothingReported()
		second()
		assert.False(t, (<-permissions).Allowed)
		assert.Equal(t, call.Call, s.next().Withdrawn)

		ask("make")
		ask("make")
		s.answer(*s.next().Request, core.RequestResult{Outcome: core.Denied})
		assert.Contains(t, (<-permissions).Message, "said no")
		assert.Contains(t, (<-permissions).Message, "said no")
		s.nothingReported()
	})
}

func TestOneAllowReleasesOneOfSeveralIdenticalAsks(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		permissions := make(chan core.Permission, 4)
		for range cap(permissions) {
			go func() { permissions <- s.permit(bash("make")) }()
		}
		synctest.Wait()
		s.answer(*s.next().Request, core.RequestResult{Outcome: core.Allowed})
		synctest.Wait()
		require.Len(t, permissions, 1)

		again := s.next().Request
		s.runner.Obey(core.Order{Run: theRun, Grants: &[]core.Grant{{Scope: *again.Grant}}})
		s.answer(*again, core.RequestResult{Outcome: core.AllowedAlways})
		for range cap(permissions) {
			assert.True(t, (<-permissions).Allowed)
		}
		s.nothingReported()
	})
}

func TestAnAnswerThatCrossesAStopAllowsNothing(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		call, permission := s.ask(bash("make"))
		s.stop()
		s.answer(call, core.RequestResult{Outcome: core.Allowed})
		assert.False(t, (<-permission).Allowed)
		assert.False(t, s.end().Acted)
	})
}

func TestAChildGetsTheStrictestVerdictOfItsLine(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin(under(
			core.Rules{Allow: rules("Bash(make:*)", "Bash(git push --force)"), Ask: rules("Bash(make asked)"), Serious: rules("Bash(make grave)")},
			core.Rules{Allow: rules("Bash(make:*)", "Bash(npm:*)", "Bash(cargo:*)")},
			core.Rules{Allow: rules("Bash(make:*)", "Bash(npm:*)", "Bash(go:*)"), Deny: rules("Bash(make clean)"), Ask: rules("Bash(npm ci)")},
		))
		assert.True(t, s.permit(bash("make")).Allowed)
		assert.False(t, s.permit(bash("make clean")).Allowed)
		require.NotNil(t, s.next().Denied)

		type request struct{ serious, grant, parent, root bool }
		for command, want := range map[string]request{
			"npm test":         {grant: true, parent: true, root: true},
			"go test":          {grant: true, root: true},
			"cargo test":       {grant: true},
			"npm ci":           {},
			"make asked":       {parent: true, root: true},
			"make grave":       {serious: true},
			"git push --force": {serious: true},
		} {
			call, _ := s.ask(bash(command))
			assert.Equal(t, want, request{call.Serious, call.Grant != nil, call.AncestorsMay[0], call.AncestorsMay[1]}, command)
		}
	})
}

func TestTheAgentsSettingsAndAWorkersRulesBindTheRun(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.config.Worker = &config.Worker{Dirs: []string{s.dir}, Agents: []string{theAgent}}
		s.config.Rules = core.Rules{Allow: rules("Bash(npm:*)"), Deny: rules("Bash(make clean)", "Read(payroll.csv)")}
		s.agent.setup.Rules.Deny = rules("Bash(make dist)")
		s.begin(under(core.Rules{Allow: rules("Bash(make:*)")}))
		s.ask(bash("npm test"))
		assert.True(t, s.permit(bash("make")).Allowed)
		for _, command := range []string{"make clean", "make dist", "cat " + s.config.Path} {
			assert.Contains(t, s.permit(bash(command)).Message, "a rule forbids", command)
		}
		assert.Contains(t, strings.Join(s.agent.work.NativeDeny, " "), "payroll.csv")
	})
}

func TestGrantsComeAndGoWhileTheRunLives(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin(under(core.Rules{}, core.Rules{}))
		call, permission := s.ask(bash("make"))
		s.runner.Obey(core.Order{Run: theRun, Grants: &[]core.Grant{{Scope: *call.Grant}}})
		s.answer(call, core.RequestResult{Outcome: core.AllowedAlways})
		assert.True(t, (<-permission).Allowed)
		assert.True(t, s.permit(bash("make")).Allowed)

		s.runner.Obey(core.Order{Run: theRun, Grants: new([]core.Grant)})
		s.ask(bash("make"))
	})
}

func TestAllowedOncePassesOnceAndNeverWhenSerious(t *testing.T) {
	once := func(s *stage, command string) {
		s.begin(func(a *core.Assignment) {
			a.AllowedOnce = &core.Action{Tool: core.ToolBash, Dir: s.dir, Command: command}
		})
	}
	onStage(t, func(t *testing.T, s *stage) {
		once(s, "make")
		s.ask(bash("make all"))
		assert.True(t, s.permit(bash("make")).Allowed)
		s.ask(bash("make"))
	})
	onStage(t, func(t *testing.T, s *stage) {
		once(s, "git push --force")
		call, _ := s.ask(bash("git push --force"))
		assert.True(t, call.Serious)
	})
}

func TestAQuestionGoesOutEvenWhenItsToolIsAllowed(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin(under(core.Rules{Allow: rules(core.ToolQuestion)}))
		question := func(text string) core.Action {
			return core.Action{Tool: core.ToolQuestion, Questions: []core.Question{{Text: text}}}
		}
		answered := s.askAndAnswer(question("Which?"), core.RequestResult{Outcome: core.Answered, Choices: []string{"B"}})
		assert.Equal(t, core.Permission{Allowed: true, Choices: []string{"B"}}, answered)
		assert.Contains(t, s.askAndAnswer(question("When?"), core.RequestResult{Outcome: core.Expired}).Message, "put the question")
		assert.False(t, s.finish().Acted)
	})
}

func TestAnActionTooLargeToShowIsRefusedAndNotCut(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin(under(core.Rules{Allow: rules("Edit(docs/**)")}))
		write := func(path string, size int) core.Action {
			return core.Action{Tool: core.ToolWrite, Paths: []string{path}, Diff: strings.Repeat("+", size)}
		}
		assert.Contains(t, s.permit(write("big", 1<<20)).Message, "Split it")
		assert.True(t, s.permit(write("docs/big", 1<<20)).Allowed)
		call, _ := s.ask(write("big", 1<<20-100))
		assert.Len(t, call.Action.Diff, 1<<20-100)
	})
}

func TestAnObservedAgentIsEndedForWhatItDoesUnasked(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin(under(core.Rules{Allow: rules("Bash(make)")}))
		s.observe(core.AgentEvent{Unasked: new(bash("ls"))})
		s.observe(core.AgentEvent{Unasked: new(bash("make"))})
		require.NoError(t, s.agent.ctx.Err())
		s.observe(core.AgentEvent{Unasked: new(bash("touch x"))})
		end := s.end()
		assert.True(t, end.Breach)
		assert.Equal(t, core.RunFailed, end.Status)
		assert.Contains(t, words(end.Reason), "touch x")
		assert.Equal(t, []string{"make", "touch x"}, end.Done)
	})
}

func TestWhatTheAgentsProgramBlocksIsADenial(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		s.observe(core.AgentEvent{Blocked: &core.Action{Tool: core.ToolRead, Paths: []string{".env"}}})
		assert.Equal(t, &core.Denial{Tool: core.ToolRead, Action: ".env", Why: core.Say("runner.blocked")}, s.next().Denied)
	})
}

func TestARequestDoesNotQuoteAFileThatMayNotBeRead(t *testing.T) {
	const diff = "--- a\n+++ b\n@@ -1,2 +1,2 @@ ONE=1\n TWO=2\n--- THREE=3\n+NEW=4\n"
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		call, _ := s.ask(core.Action{Tool: core.ToolEdit, Paths: []string{"main.go"}, Diff: diff})
		assert.Equal(t, diff, call.Action.Diff)
		call, _ = s.ask(core.Action{Tool: core.ToolEdit, Paths: []string{".env"}, Diff: diff})
		assert.Regexp(t, `^--- a\n\+\+\+ b\n@@ -1,2 \+1,2 @@\n \[not shown[^=]*\n-\[not shown[^=]*\n\+NEW=4\n$`, call.Action.Diff)
	})
}
