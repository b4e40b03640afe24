package runner_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
			assert.True(t, call.Direct)
			h.answer(call, core.RequestResult{Outcome: core.Expired})
			<-permission
		}
	})
}

func TestARequestSaysWhetherItsTextTellsWhereItActs(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		other := t.TempDir()
		require.NoError(t, os.Symlink(other, filepath.Join(h.dir, "linked")))
		h.begin(withRules(core.Rules{}))
		write := func(dir, path string) core.Action {
			return core.Action{Tool: core.ToolWrite, Dir: dir, Paths: []string{path}}
		}
		for action, want := range map[*core.Action]bool{
			new(write("", "docs/a.md")):                        true,
			new(write(h.dir, filepath.Join(h.dir, "b.md"))):    true,
			new(write(other, filepath.Join(other, "c.md"))):    false,
			new(write("", "linked/d.md")):                      false,
			{Tool: core.ToolBash, Command: "make", Dir: other}: false,
		} {
			call, permission := h.ask(*action)
			require.NotNil(t, call.Grant, action.Text())
			assert.Equal(t, want, call.Direct, action.Text())
			h.answer(call, core.RequestResult{Outcome: core.Expired})
			<-permission
		}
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
