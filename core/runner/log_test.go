package runner_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestTheLogTellsTheRun(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		s.observe(core.AgentEvent{Said: "Let me look."})
		s.permit(bash("ls"))
		s.observe(core.AgentEvent{Output: "\x1b[31mred\x1b[0m\r\n00:00:00 allow   forged\x1b]0;title\a\n"})
		s.askAndAnswer(core.Action{Tool: core.ToolQuestion, Questions: []core.Question{{Text: "Go?"}}}, core.RequestResult{Outcome: core.Denied, Note: "later"})
		s.finish()
		assert.Equal(t, `00:00:00 start   2027-03-01: run 1 of "fixer" with agent "claude" in `+s.dir+`
00:00:00 says    Let me look.
00:00:00 allow   ls
00:00:00 output  red
                 00:00:00 allow   forged⟨U+001B⟩]0;title⟨U+0007⟩
00:00:00 ask     AskUserQuestion Go?
                 (the agent has a question)
00:00:00 refuse  AskUserQuestion Go?
                 (an owner said no: later)
00:00:01 end     done
`, s.log())
	})
}

func TestARunWithNoBriefLogsInTheOwnersZone(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.config.Preferences.Zone = time.FixedZone("west", -3600)
		s.begin(func(a *core.Assignment) { a.Brief = core.Brief{} })
		assert.Contains(t, s.log(), "23:00:00 start   1999-12-31: run 1")
	})
}

func TestALongLogKeepsItsHeadAndTail(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		for i := range 700 {
			s.observe(core.AgentEvent{Output: fmt.Sprintf("line %d %s\n", i, strings.Repeat("x", 8000))})
		}
		for range 10 {
			s.observe(core.AgentEvent{Output: strings.Repeat("no end of line ", 2000)})
		}
		s.finish()
		log := s.log()
		assert.Less(t, len(log), 2400<<10)
		assert.Equal(t, 1, strings.Count(log, "was left out"))
		for kept, want := range map[string]bool{"start": true, "line 0 ": true, "line 300 ": false, "line 699 ": true, "end     done": true} {
			assert.Equal(t, want, strings.Contains(log, kept), kept)
		}
	})
}

func TestARunOutlivesALogThatCannotBeWritten(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		require.NoError(t, os.WriteFile(s.config.DataDir, nil, 0o600))
		s.begin()
		assert.True(t, s.permit(bash("ls")).Allowed)
		assert.Equal(t, core.RunDone, s.finish().Status)
	})
}

func TestSecretsAreMaskedHoweverTheOutputIsCut(t *testing.T) {
	const key = "-----BEGIN\nqqqq\nzzzz\nEND-----"
	onStage(t, func(t *testing.T, s *stage) {
		s.config.Secrets = append(s.config.Secrets, key)
		s.begin()
		random := rand.New(rand.NewPCG(1, 2))
		const rounds = 60
		for round := range rounds {
			text := "a" + secret + key + s.credential() + secret + "\n"
			if round%10 == 0 {
				s.observe(core.AgentEvent{Output: strings.Repeat("x", 64<<10-random.IntN(len(text)))})
			}
			for text != "" {
				cut := 1 + random.IntN(min(len(text), 12))
				s.observe(core.AgentEvent{Output: text[:cut]})
				if text = text[cut:]; random.IntN(3) == 0 {
					s.permit(bash("ls"))
				}
			}
		}
		s.finish()
		log := s.log()
		assert.Empty(t, regexp.MustCompile(`123|chat|token|BEGIN|qq|zz|END`).FindAllString(log, 3))
		assert.GreaterOrEqual(t, strings.Count(log, "[secret]"), 3*rounds-6)
	})
}

func TestNothingReportedHoldsASecret(t *testing.T) {
	const added = "added-by-a-reload"
	onStage(t, func(t *testing.T, s *stage) {
		s.begin(under(core.Rules{Deny: rules("Bash(rm:*)")}), func(a *core.Assignment) { a.Brief.HandOff = secret })
		reloaded := *s.config
		reloaded.Secrets = []string{added}
		s.live.Replace(&reloaded)
		leak := secret + " " + added + " " + s.credential()

		call, permission := s.ask(bash("make " + leak))
		assert.Nil(t, call.Grant)
		s.answer(call, core.RequestResult{Outcome: core.Allowed})
		<-permission
		s.permit(bash("rm " + strings.Repeat(secret, 500)))
		denied := s.next()
		notes, _ := s.useTool(core.ToolCall{Notes: &core.NoteParts{Fixed: []core.Fix{{Cause: leak}}}})
		sent, _ := s.useTool(core.ToolCall{Notify: &core.NotifyCall{Path: s.write("out.txt", leak)}})
		s.agent.result <- core.WorkResult{Summary: leak, Failure: core.FailedOther, Detail: leak}

		for _, reported := range []any{call, denied, notes, string(sent.Notify.File.Data), s.end(), <-s.progress, s.log(), s.agent.work.Prompt} {
			text, err := json.Marshal(reported)
			require.NoError(t, err)
			assert.Contains(t, string(text), "[secret]")
			assert.NotRegexp(t, "chat-|"+added+"|"+s.credential(), string(text))
		}
	})
}
