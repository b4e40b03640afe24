package runner_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestOnlyTheOwnersPromptStartsASkillAndOnlyOnce(t *testing.T) {
	skillOf := func(prompt string, change func(*core.Assignment)) (skill *core.SkillCall) {
		withFakeAgent(t, func(_ *testing.T, h *harness) {
			h.begin(func(a *core.Assignment) { a.Prompt = prompt }, change)
			skill = h.agent.work.Skill
		})
		return skill
	}
	asItIs := func(*core.Assignment) {}
	assert.Equal(t, &core.SkillCall{Name: "ship", Arguments: "to\nprod"}, skillOf("/ship to\nprod\n", asItIs))
	assert.Equal(t, &core.SkillCall{Name: "tmp"}, skillOf("/tmp:", asItIs))
	assert.Nil(t, skillOf("/var/log is full", asItIs))
	assert.Nil(t, skillOf("/ship prod", func(a *core.Assignment) { a.PromptIsAgents = true }))
	resumed := func(a *core.Assignment) { a.Session, a.Brief.Handover = "talk", &core.Handover{} }
	assert.Nil(t, skillOf("/ship prod", resumed))
}
