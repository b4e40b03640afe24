package runner_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestTheLogTellsTheRun(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		h.observe(core.AgentEvent{Said: "Let me look."})
		h.permit(bash("ls"))
		h.observe(core.AgentEvent{Output: "\x1b[31mred\x1b[0m\r\n00:00:00 allow   forged\x1b]0;title\a\n"})
		question := core.Action{Tool: core.ToolQuestion, Questions: []core.Question{{Text: "Go?"}}}
		h.askAndAnswer(question, core.RequestResult{Outcome: core.Denied, Note: "later"})
		h.finish()
		assert.Equal(t, `00:00:00 start   2027-03-01: run 1 of "fixer" with agent "claude" in `+h.dir+`
         date    2000-01-01 +00:00
00:00:00 says    Let me look.
00:00:00 allow   ls
00:00:00 output  red
                 00:00:00 allow   forged⟨U+001B⟩]0;title⟨U+0007⟩
00:00:00 ask     AskUserQuestion Go?
         request 1
         why     the agent has a question
00:00:00 refuse  AskUserQuestion Go?
         request 1
         why     an owner said no: later
00:00:01 end     done
`, h.log())
	})
}

func TestTheLogSaysWhoAllowedAnActionAndWhatTheChildrenDid(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(withRules(core.Rules{Allow: rules("Bash(make:*)")}))
		h.permit(bash("make a && make b"))
		h.askAndAnswer(bash("npm test"), core.RequestResult{Outcome: core.Allowed, ByParent: true})
		go func() {
			call := core.ToolCall{StartChild: &core.ChildCall{Name: "helper", Prompt: "Help."}}
			_, err := h.runner.CallTool(t.Context(), h.credential(), call)
			assert.NoError(t, err)
		}()
		h.runner.HandleOrder(core.Order{Run: theRun, ToolResult: &core.ToolResult{Call: h.next().Tool.Call, Child: 7}})
		synctest.Wait()
		h.useTool(core.ToolCall{WaitChildren: &core.WaitCall{}})
		assert.Contains(t, h.log(), "make a && make b\n         rule    Bash(make:*)\n00:00:00 ask ")
		assert.Contains(t, h.log(), `allow   npm test
         request 1
         by      parent
00:00:00 child   helper
         run     7
00:00:00 wait    for its children
`)
	})
}

func TestAColourCodeCannotMakeACommandPassForAnotherToolInTheLog(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		h.observe(core.AgentEvent{Blocked: new(bash("\x1b[0mRead notes.txt; make"))})
		assert.Contains(t, h.log(), "blocked Read notes.txt; make\n         tool    Bash\n")
	})
}

func TestARunWithNoBriefLogsInTheOwnersZone(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.config.Preferences.Zone = time.FixedZone("west", -3600)
		h.begin(func(a *core.Assignment) { a.Brief = core.Brief{} })
		assert.Contains(t, h.log(), "23:00:00 start   1999-12-31: run 1")
	})
}

func TestALongLogKeepsItsHeadAndTail(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		for i := range 700 {
			h.observe(core.AgentEvent{Output: fmt.Sprintf("line %d %s\n", i, strings.Repeat("x", 8000))})
		}
		for range 10 {
			h.observe(core.AgentEvent{Output: strings.Repeat("no end of line ", 2000)})
		}
		h.finish()
		log := h.log()
		assert.Less(t, len(log), 2400<<10)
		assert.Equal(t, 1, strings.Count(log, "were left out"))
		for kept, want := range map[string]bool{
			"start": true, "line 0 ": true, "line 300 ": false, "line 699 ": true, "end     done": true,
		} {
			assert.Equal(t, want, strings.Contains(log, kept), kept)
		}
	})
}

func TestARunOutlivesALogThatCannotBeWritten(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		require.NoError(t, os.WriteFile(h.config.DataDir, nil, 0o600))
		h.begin()
		assert.True(t, h.permit(bash("ls")).Allowed)
		assert.Equal(t, core.RunDone, h.finish().Status)
	})
}

func TestSecretsAreMaskedHoweverTheOutputIsCut(t *testing.T) {
	const key = "-----BEGIN\nqqqq\nzzzz\nEND-----"
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.config.Secrets = append(h.config.Secrets, key)
		h.begin()
		random := rand.New(rand.NewPCG(1, 2))
		const rounds = 60
		for round := range rounds {
			text := "a" + secret + key + h.credential() + secret + "\n"
			if round%10 == 0 {
				h.observe(core.AgentEvent{Output: strings.Repeat("x", 64<<10-random.IntN(len(text)))})
			}
			for text != "" {
				cut := 1 + random.IntN(min(len(text), 12))
				h.observe(core.AgentEvent{Output: text[:cut]})
				text = text[cut:]
				if random.IntN(3) == 0 {
					h.permit(bash("ls"))
				}
			}
		}
		h.finish()
		log := h.log()
		assert.Empty(t, regexp.MustCompile(`123|chat|token|BEGIN|qq|zz|END`).FindAllString(log, 3))
		assert.GreaterOrEqual(t, strings.Count(log, "[secret]"), 3*rounds-6)
	})
}

func TestNothingThatLeavesTheRunnerHoldsASecret(t *testing.T) {
	const added = "added-by-a-reload"
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(withRules(core.Rules{Deny: rules("Bash(rm:*)")}), func(a *core.Assignment) { a.Brief.HandOff = secret })
		<-h.progress
		reloaded := *h.config
		reloaded.Secrets = []string{added}
		h.live.Replace(&reloaded)
		leak := secret + " " + added + " " + h.credential()

		call, permission := h.ask(bash("make " + leak))
		assert.Nil(t, call.Grant)
		h.answer(call, core.RequestResult{Outcome: core.Allowed})
		<-permission
		h.permit(bash("rm " + strings.Repeat(secret, 500)))
		denied := h.next()
		notes, _ := h.useTool(core.ToolCall{Notes: &core.NoteParts{Fixed: []core.Fix{{Cause: leak}}}})
		sent, _ := h.useTool(core.ToolCall{Notify: &core.NotifyCall{Path: h.write("out.txt", leak)}})
		h.agent.result <- core.WorkResult{Summary: leak, Failure: core.FailedOther, Detail: leak}

		file := string(sent.Notify.File.Data)
		for _, record := range []any{call, denied, notes, file, h.end(), <-h.progress, h.log(), h.agent.work.Prompt} {
			text, err := json.Marshal(record)
			require.NoError(t, err)
			assert.Contains(t, string(text), "[secret]")
			assert.NotRegexp(t, "chat-|"+added+"|"+h.credential(), string(text))
		}
	})
}
