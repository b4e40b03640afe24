package runner_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestARequestCarriesOnlyTheRulesThatWouldHaveAllowedIt(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(withRules(core.Rules{Ask: rules("Bash(npm run test:live)")}))
		for command, want := range map[string][]string{
			"npm run test:unit | tail":      {"Bash(npm run test:unit:*)", "Bash(npm run test:*)"},
			"npm run test:a; npm run test":  {"Bash(npm run test:*)"},
			"npm run test && npm run build": {},
			"npm run test > out.txt":        {},
			"npm run test:live":             nil,
			"npm run test; sudo ls":         nil,
		} {
			call, permission := h.ask(bash(command))
			assert.ElementsMatch(t, want, call.Rules, command)
			assert.False(t, call.Elsewhere)
			h.answer(call, core.RequestResult{Outcome: core.Expired})
			<-permission
		}
		call, _ := h.ask(core.Action{Tool: core.ToolBash, Command: "make", Dir: filepath.Dir(h.dir)})
		assert.True(t, call.Elsewhere)
	})
}

func TestEachActionThatWasAllowedLatePassesOnce(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(func(a *core.Assignment) {
			for _, command := range []string{"make a", "make b"} {
				a.AllowedOnce = append(a.AllowedOnce, core.Action{Tool: core.ToolBash, Dir: h.dir, Command: command})
			}
		})
		assert.True(t, h.permit(bash("make b")).Allowed)
		assert.False(t, h.askAndAnswer(bash("make b"), core.RequestResult{Outcome: core.Denied}).Allowed)
		assert.True(t, h.permit(bash("make a")).Allowed)
	})
}
