package runner_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestOnlyAPlainRequestThatMayAllowCoversIsForTheJudge(t *testing.T) {
	fetch := func(url string) core.Action { return core.Action{Tool: core.ToolWebFetch, URL: url} }
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(
			withRules(core.Rules{Ask: rules("WebFetch(domain:ask.example.org)"), Serious: rules("WebSearch")}),
			func(a *core.Assignment) {
				a.JudgeMayAllow = rules(
					"WebFetch(domain:*.example.org)", "WebFetch(domain:localhost)", "WebSearch", "Bash")
			})
		call, _ := h.ask(fetch("https://docs.example.org/a"))
		assert.True(t, call.ForJudge)

		for why, action := range map[string]core.Action{
			"not covered":       fetch("https://example.com/a"),
			"an ask rule":       fetch("https://ask.example.org/a"),
			"serious":           {Tool: core.ToolWebSearch, Input: "go"},
			"this machine":      fetch("http://localhost:8080/"),
			"with no sandbox":   bash("make"),
			"it holds a secret": fetch("https://docs.example.org/" + secret),
		} {
			call, _ := h.ask(action)
			assert.False(t, call.ForJudge, why)
		}
	})
}
