package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestOnlyAPaidJobIsPausedUnlessItsKeySaysOtherwise(t *testing.T) {
	for keys, want := range map[string]int{
		"prompt: x": 5, "run: ls": 0, "run: ls, pause_after: 2": 2, "prompt: x, pause_after: off": 0,
	} {
		assert.Equal(t, want, mustLoad(t, "jobs: {a: {"+keys+"}}").Jobs[0].PauseAfter, keys)
	}
}

func TestAJudgeTakesTheJobsAgentAndItsSmallModel(t *testing.T) {
	judge := mustLoad(t, `jobs: {a: {prompt: x, judge: {may_allow: ["Bash(npm:*)"]}}}`).Jobs[0].Judge
	require.NotNil(t, judge)
	judge.MayAllow = nil
	assert.Equal(t, &core.Judge{Agent: "claude", Model: "haiku", MaxCost: 0.5}, judge)
	assert.Nil(t, mustLoad(t, "jobs: {a: {prompt: x, judge: off}}").Jobs[0].Judge)
}

func TestAJudgeOrARetryThatCannotWorkIsRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"prompt: x, retry: 21":                                        "20",
		"prompt: x, retries: 2":                                       "Did you mean retry?",
		"prompt: x, retry: twice":                                     "whole number",
		"prompt: x, judge: on":                                        "may_allow",
		"prompt: x, judge: {guidance: Be careful.}":                   "Add the key may_allow",
		"prompt: x, judge: {may_alow: [Edit], may_allow: [Edit]}":     "Unknown key",
		"prompt: x, judge: {may_allow: [Edit], agent: shell}":         "agent:",
		"prompt: x, judge: {may_allow: ['Outside(make:*)']}":          "Outside(make:*)",
		"prompt: x, judge: {may_allow: [mcp__db__query]}":             "mcp__db__query",
		"prompt: x, sandbox: off, judge: {may_allow: ['Bash(ls:*)']}": "Bash(ls:*)",
		"run: ls, judge: {may_allow: [Edit]}":                         "judge:",
	} {
		lines := problemsOf(t, "jobs: {a: {"+keys+"}}").Lines()
		require.Len(t, lines, 1, keys)
		assert.Contains(t, lines[0], want, keys)
	}
}
