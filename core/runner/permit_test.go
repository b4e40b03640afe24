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
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		call, permission := h.ask(bash("make"))
		assert.Equal(t, core.Action{Tool: core.ToolBash, Dir: h.dir, Command: "make"}, call.Action)
		assert.NotNil(t, call.Grant)
		synctest.Wait()
		assert.Empty(t, permission)

		h.answer(call, core.RequestResult{Outcome: core.Allowed})
		h.answer(call, core.RequestResult{Outcome: core.Denied})
		assert.True(t, (<-permission).Allowed)
		h.observe(core.AgentEvent{Finished: new(bash("make"))})
		assert.Equal(t, call.Call, h.next().Performed)

		second, permission := h.ask(bash("make"))
		h.answer(call, core.RequestResult{Outcome: core.Allowed})
		h.answer(second, core.RequestResult{Outcome: "unheard of"})
		assert.False(t, (<-permission).Allowed)
		end := h.finish()
		assert.True(t, end.Acted)
		assert.Equal(t, []string{"make"}, end.Done)
	})
}

func TestEachRefusalReadsDifferentlyAndIsRepeatedAtOnce(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(withRules(core.Rules{Deny: rules("Bash(git stash:*)")}))
		for want, answer := range map[string]core.RequestResult{
			"unattended, and no answer came within 30 minutes": {Outcome: core.Expired},
			"unattended, and nobody is there":                  {Outcome: core.Expired, Unattended: true},
			"the owner saw this request and said no":           {Outcome: core.Denied},
			"> not on a Friday":                                {Outcome: core.Denied, Note: "not on a Friday"},
			"a run above you":                                  {Outcome: core.Denied, ByParent: true},
		} {
			action := bash(fmt.Sprintf("make %x", want))
			first := h.askAndAnswer(action, answer)
			assert.False(t, first.Allowed)
			assert.Contains(t, first.Message, want)
			assert.Contains(t, first.Message, "same effect another way")

			second := h.permit(action)
			assert.False(t, second.Allowed)
			assert.Contains(t, second.Message, "already asked")
			assert.Contains(t, second.Message, want)
		}
		h.requireNoUpdates()

		for range 2 {
			assert.Regexp(t, `a rule forbids.*git stash:\*`, h.permit(bash("git stash")).Message)
		}
		assert.Equal(t, "git stash", h.next().Denied.Action)
		h.requireNoUpdates()
		assert.False(t, h.finish().Acted)
	})
}

func TestTwentyRefusalsEndTheRunAndAdviceDoesNotCount(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.write(".env", "KEY=1")
		h.begin()
		for range 30 {
			assert.Contains(t, h.permit(bash("grep -r KEY .")).Message, ".env")
		}
		h.askAndAnswer(bash("make"), core.RequestResult{Outcome: core.Denied})
		for range 18 {
			h.permit(bash("make"))
		}
		h.requireNoUpdates()
		require.NoError(t, h.agent.ctx.Err())
		h.permit(bash("make"))
		assert.Equal(t, "it was ended after 20 refused actions", inEnglish(h.end().Reason))
	})
}

func TestParallelAsksShareARequestUntilTheLastWithdraws(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		permissions := make(chan core.Permission, 2)
		ask := func(command string) context.CancelFunc {
			ctx, cancel := context.WithCancel(t.Context())
			go func() { permissions <- h.agent.supervisor.Permit(ctx, bash(command)) }()
			synctest.Wait()
			return cancel
		}
		first, second := ask("make"), ask("make")
		call := h.next().Request
		first()
		assert.False(t, (<-permissions).Allowed)
		h.requireNoUpdates()
		second()
		assert.False(t, (<-permissions).Allowed)
		assert.Equal(t, call.Call, h.next().Withdrawn)

		ask("make")
		ask("make")
		h.answer(*h.next().Request, core.RequestResult{Outcome: core.Denied})
		assert.Contains(t, (<-permissions).Message, "said no")
		assert.Contains(t, (<-permissions).Message, "said no")
		h.requireNoUpdates()
	})
}

func TestOneAllowReleasesOneOfSeveralIdenticalAsks(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		permissions := make(chan core.Permission, 4)
		for range cap(permissions) {
			go func() { permissions <- h.permit(bash("make")) }()
		}
		synctest.Wait()
		h.answer(*h.next().Request, core.RequestResult{Outcome: core.Allowed})
		synctest.Wait()
		require.Len(t, permissions, 1)

		again := h.next().Request
		h.runner.HandleOrder(core.Order{Run: theRun, Grants: &[]core.Grant{{Scope: *again.Grant}}})
		h.answer(*again, core.RequestResult{Outcome: core.AllowedAlways})
		for range cap(permissions) {
			assert.True(t, (<-permissions).Allowed)
		}
		h.requireNoUpdates()
	})
}

func TestAnAnswerThatCrossesAStopAllowsNothing(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		call, permission := h.ask(bash("make"))
		h.stop()
		h.answer(call, core.RequestResult{Outcome: core.Allowed})
		assert.False(t, (<-permission).Allowed)
		assert.False(t, h.end().Acted)
	})
}

func TestAChildGetsTheStrictestVerdictOfItsAncestors(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(withRules(
			core.Rules{
				Allow:   rules("Bash(make:*)", "Bash(git push --force)"),
				Ask:     rules("Bash(make asked)"),
				Serious: rules("Bash(make grave)"),
			},
			core.Rules{Allow: rules("Bash(make:*)", "Bash(npm:*)", "Bash(cargo:*)")},
			core.Rules{
				Allow: rules("Bash(make:*)", "Bash(npm:*)", "Bash(go:*)"),
				Deny:  rules("Bash(make clean)"),
				Ask:   rules("Bash(npm ci)"),
			},
		))
		assert.True(t, h.permit(bash("make")).Allowed)
		assert.False(t, h.permit(bash("make clean")).Allowed)
		require.NotNil(t, h.next().Denied)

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
			call, _ := h.ask(bash(command))
			got := request{call.Serious, call.Grant != nil, call.AncestorsMay[0], call.AncestorsMay[1]}
			assert.Equal(t, want, got, command)
		}
	})
}

func TestTheAgentsSettingsAndAWorkersRulesBindTheRun(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.config.Worker = &config.Worker{Dirs: []string{h.dir}, Agents: []string{theAgent}}
		h.config.Rules = core.Rules{Allow: rules("Bash(npm:*)"), Deny: rules("Bash(make clean)", "Read(payroll.csv)")}
		h.agent.setup.Rules.Deny = rules("Bash(make dist)")
		h.begin(withRules(core.Rules{Allow: rules("Bash(make:*)")}))
		h.ask(bash("npm test"))
		assert.True(t, h.permit(bash("make")).Allowed)
		for _, command := range []string{"make clean", "make dist", "cat " + h.config.Path} {
			assert.Contains(t, h.permit(bash(command)).Message, "a rule forbids", command)
		}
		assert.Contains(t, strings.Join(h.agent.work.NativeDeny, " "), "payroll.csv")
	})
}

func TestGrantsComeAndGoWhileTheRunLives(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(withRules(core.Rules{}, core.Rules{}))
		call, permission := h.ask(bash("make"))
		h.runner.HandleOrder(core.Order{Run: theRun, Grants: &[]core.Grant{{Scope: *call.Grant}}})
		h.answer(call, core.RequestResult{Outcome: core.AllowedAlways})
		assert.True(t, (<-permission).Allowed)
		assert.True(t, h.permit(bash("make")).Allowed)

		h.runner.HandleOrder(core.Order{Run: theRun, Grants: new([]core.Grant)})
		h.ask(bash("make"))
	})
}

func TestAllowedOncePassesOnceAndNeverWhenSerious(t *testing.T) {
	once := func(h *harness, command string) {
		h.begin(func(a *core.Assignment) {
			a.AllowedOnce = []core.Action{{Tool: core.ToolBash, Dir: h.dir, Command: command}}
		})
	}
	withFakeAgent(t, func(t *testing.T, h *harness) {
		once(h, "make")
		h.ask(bash("make all"))
		assert.True(t, h.permit(bash("make")).Allowed)
		h.ask(bash("make"))
	})
	withFakeAgent(t, func(t *testing.T, h *harness) {
		once(h, "git push --force")
		call, _ := h.ask(bash("git push --force"))
		assert.True(t, call.Serious)
	})
}

func TestAQuestionGoesOutEvenWhenItsToolIsAllowed(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(withRules(core.Rules{Allow: rules(core.ToolQuestion)}))
		question := func(text string) core.Action {
			return core.Action{Tool: core.ToolQuestion, Questions: []core.Question{{Text: text}}}
		}
		choice := core.RequestResult{Outcome: core.Answered, Choices: []string{"B"}}
		answered := h.askAndAnswer(question("Which?"), choice)
		assert.Equal(t, core.Permission{Allowed: true, Choices: []string{"B"}}, answered)
		expired := h.askAndAnswer(question("When?"), core.RequestResult{Outcome: core.Expired})
		assert.Contains(t, expired.Message, "put the question")
		assert.False(t, h.finish().Acted)
	})
}

func TestAnActionTooLargeToShowIsRefusedAndNotCut(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(withRules(core.Rules{Allow: rules("Edit(docs/**)")}))
		write := func(path string, size int) core.Action {
			return core.Action{Tool: core.ToolWrite, Paths: []string{path}, Diff: strings.Repeat("+", size)}
		}
		assert.Contains(t, h.permit(write("big", 1<<20)).Message, "Split it")
		assert.True(t, h.permit(write("docs/big", 1<<20)).Allowed)
		call, _ := h.ask(write("big", 1<<20-100))
		assert.Len(t, call.Action.Diff, 1<<20-100)
	})
}

func TestAnObservedAgentIsEndedForWhatItDoesUnasked(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(withRules(core.Rules{Allow: rules("Bash(make)")}))
		h.observe(core.AgentEvent{Unasked: new(bash("ls"))})
		h.observe(core.AgentEvent{Unasked: new(bash("make"))})
		require.NoError(t, h.agent.ctx.Err())
		h.observe(core.AgentEvent{Unasked: new(bash("touch x"))})
		end := h.end()
		assert.True(t, end.Breach)
		assert.Equal(t, core.RunFailed, end.Status)
		assert.Contains(t, inEnglish(end.Reason), "touch x")
		assert.Equal(t, []string{"make", "touch x"}, end.Done)
	})
}

func TestWhatTheAgentsProgramBlocksIsADenial(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		h.observe(core.AgentEvent{Blocked: &core.Action{Tool: core.ToolRead, Paths: []string{".env"}}})
		want := &core.Denial{Tool: core.ToolRead, Action: ".env", Why: core.Say("runner.blocked")}
		assert.Equal(t, want, h.next().Denied)
	})
}

func TestARequestDoesNotQuoteAFileThatMayNotBeRead(t *testing.T) {
	const diff = "--- a\n+++ b\n@@ -1,2 +1,2 @@ ONE=1\n TWO=2\n--- THREE=3\n+NEW=4\n"
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		call, _ := h.ask(core.Action{Tool: core.ToolEdit, Paths: []string{"main.go"}, Diff: diff})
		assert.Equal(t, diff, call.Action.Diff)
		call, _ = h.ask(core.Action{Tool: core.ToolEdit, Paths: []string{".env"}, Diff: diff})
		redacted := `^--- a\n\+\+\+ b\n@@ -1,2 \+1,2 @@\n \[not shown[^=]*\n-\[not shown[^=]*\n\+NEW=4\n$`
		assert.Regexp(t, redacted, call.Action.Diff)
	})
}
