package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func troublesOf(end core.Ending) string {
	var lines []string
	for _, trouble := range end.Troubles {
		lines = append(lines, inEnglish(trouble))
	}
	return strings.Join(lines, "\n")
}

func (h *harness) trouble(kind core.TroubleKind, subject, detail string) {
	h.observe(core.AgentEvent{Trouble: &core.AgentTrouble{Kind: kind, Subject: subject, Detail: detail}})
}

func (h *harness) finishWith(summary string) core.Ending {
	h.agent.result <- core.WorkResult{Summary: summary}
	return h.end()
}

func ownTool(name string) core.Action { return core.Action{Tool: core.OwnToolPrefix + name} }

func TestAPluginsTroublesAreWordedMaskedAndToldOnce(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		h.trouble(core.MissingMCPServer, "tracker", "bad token "+secret)
		h.trouble(core.MissingMCPServer, "tracker", "failed")
		h.trouble(core.MissingInstructions, "AGENTS.md", "")
		h.trouble("novelty", "", "no index")
		end := h.finish()
		assert.Equal(t, core.RunDone, end.Status)
		assert.Regexp(t, "^the MCP server tracker did not start: bad token .*\nthe agent was not given AGENTS.md\n"+
			"the agent's plugin says: no index$", troublesOf(end))
		assert.NotContains(t, troublesOf(end)+h.log(), secret)
	})
}

func TestAFloodOfTroublesIsCountedAndHidesNoneOfVegliasOwn(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		for i := range 50 {
			h.trouble(core.OtherTrouble, "", fmt.Sprint(i, strings.Repeat("x", 5000)))
		}
		end := h.finishWith(strings.Repeat("y", 70<<10))
		assert.Len(t, end.Troubles, 12)
		assert.Less(t, len(troublesOf(end)), 12<<10)
		assert.Regexp(t, "last message was cut to 64 KiB\n40 more problems are in its log$", troublesOf(end))
	})
}

func TestWhatTheRunnerKnowsThatARunLackedIsInItsEnding(t *testing.T) {
	for want, scenario := range map[string]func(*harness){
		"^Veglia's own tools .* did not start": func(h *harness) {
			h.agent.setup.ListsMCPTools = true
			h.begin()
		},
		"^its last call of Veglia's tool notes failed$": func(h *harness) {
			h.begin()
			h.permit(ownTool("notes"))
		},
		"^its last call of Veglia's tool notify failed: .*missing": func(h *harness) {
			h.begin()
			h.useTool(core.ToolCall{Notify: &core.NotifyCall{Path: "missing"}})
			h.note(core.NoteParts{InBrief: "Sent it."})
		},
		"^a rule in the agent's own settings is not understood.*settings.json": func(h *harness) {
			h.agent.setup.Rules.Deny = []core.Rule{{Text: "Bash(rm", Source: "settings.json"}}
			h.begin()
		},
		`^the grant Bash\(make was ignored`: func(h *harness) {
			h.begin(func(a *core.Assignment) { a.Grants = []core.Grant{{Scope: core.GrantScope{Rule: "Bash(make"}}} })
		},
		"^its log is missing": func(h *harness) {
			require.NoError(h.t, os.MkdirAll(h.config.LogFile(theRun), 0o700))
			h.begin()
		},
		"^some of its processes may still be running: permission denied": func(h *harness) {
			h.agent.closeErr = os.ErrPermission
			h.begin()
		},
		"^its commits and uncommitted files are not known": func(h *harness) {
			h.write(".git", "gitdir: "+filepath.Join(h.dir, "gone"))
			h.begin()
		},
		"^an action was refused as too large": func(h *harness) {
			h.begin()
			h.permit(core.Action{Tool: core.ToolWrite, Paths: []string{"big"}, Diff: strings.Repeat("x", 2<<20)})
		},
		"^rules denied more than 50 actions[^\n]*$": func(h *harness) {
			h.begin()
			h.permit(bash("ls"))
			for i := range 60 {
				h.observe(core.AgentEvent{Blocked: new(bash(fmt.Sprint("cat secret", i)))})
			}
		},
		"^the hand-off from the step before was cut": func(h *harness) {
			h.begin(func(a *core.Assignment) { a.Brief.HandOff = strings.Repeat("x", 1<<20) })
		},
		"^every action that the agent tried was refused$": func(h *harness) {
			h.begin(withRules(core.Rules{Deny: rules("Bash(make)")}))
			h.permit(bash("make"))
		},
	} {
		t.Run(want, func(t *testing.T) {
			withFakeAgent(t, func(t *testing.T, h *harness) {
				scenario(h)
				end := h.finish()
				assert.Equal(t, core.RunDone, end.Status)
				assert.Regexp(t, want, troublesOf(end))
			})
		})
	}
}

func TestWhatCostNothingIsNoTrouble(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.agent.setup.ListsMCPTools = true
		h.begin(withRules(core.Rules{Deny: rules("Bash(make)")}))
		forwarded, _ := h.useTool(core.ToolCall{Listed: true})
		assert.Nil(t, forwarded)
		h.permit(bash("make"))
		h.permit(bash("ls"))
		h.permit(ownTool("history"))
		h.permit(ownTool("notify"))
		h.useTool(core.ToolCall{Notify: &core.NotifyCall{Path: "missing"}})
		h.useTool(core.ToolCall{Notify: &core.NotifyCall{Text: "There is no file."}})
		assert.Empty(t, h.finish().Troubles)
	})
}

func TestAnAgentThatLeavesNothingHasFailed(t *testing.T) {
	answers := []string{"", " \n\t", "\u200b", "…", "---", "(no content)", "No response requested.", "null"}
	for _, answer := range answers {
		withFakeAgent(t, func(t *testing.T, h *harness) {
			h.beginWithNotes()
			h.write(notesName, "## In brief\n\n## To decide\n")
			h.observe(core.AgentEvent{Said: "I will look."})
			h.permit(bash("ls"))
			end := h.finishWith(answer)
			assert.Equal(t, core.RunFailed, end.Status, answer)
			assert.Equal(t, "the agent ended without an answer, notes or any change", inEnglish(end.Reason))
		})
	}
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		h.askAndAnswer(bash("make"), core.RequestResult{Outcome: core.Expired})
		assert.Contains(t, inEnglish(h.finishWith("").Reason), "what the agent tried was refused")
	})
}

func TestAnAgentThatLeavesAnythingIsDone(t *testing.T) {
	for name, leave := range map[string]func(*harness){
		"an emoji":   func(h *harness) { h.observe(core.AgentEvent{Said: "👍"}) },
		"a number":   func(h *harness) { h.observe(core.AgentEvent{Said: "0"}) },
		"notes":      func(h *harness) { h.note(core.NoteParts{InBrief: "Fine."}) },
		"notes file": func(h *harness) { h.write(notesName, "Fine.") },
		"a message":  func(h *harness) { h.useTool(core.ToolCall{Notify: &core.NotifyCall{Text: "Fine."}}) },
		"a change":   func(h *harness) { h.askAndAnswer(bash("make"), core.RequestResult{Outcome: core.Allowed}) },
	} {
		withFakeAgent(t, func(t *testing.T, h *harness) {
			h.beginWithNotes()
			leave(h)
			end := h.finishWith("")
			assert.Equal(t, core.RunDone, end.Status, name)
			assert.Empty(t, end.Troubles, name)
		})
	}
}

func TestASilentCommandIsDone(t *testing.T) {
	h := withPlugins(t)
	h.start(h.commands("true"))
	end := h.end()
	assert.Equal(t, core.RunDone, end.Status)
	assert.True(t, end.RanCommands)
	assert.Empty(t, end.Troubles)
}

func TestActionsThatAreTooManyToHandOverAreCounted(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(withRules(core.Rules{Allow: rules("Bash(make:*)")}))
		for i := range 42 {
			h.permit(bash(fmt.Sprint("make ", i)))
		}
		assert.Equal(t, []string{"(12 earlier actions are not listed)", "make 12"}, h.finish().Done[:2])
	})
}
