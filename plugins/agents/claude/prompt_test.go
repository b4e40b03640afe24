package claude

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc/proctest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestASkillIsFoundByAnyOfItsNames(t *testing.T) {
	commands := []command{
		{Name: "clear", Aliases: []string{"reset"}, Builtin: true},
		{Name: "code-review", Aliases: []string{"review"}, Builtin: true},
		{Name: "tidy:ship", Aliases: []string{"ship"}}, {Name: "project:ship"},
		{Name: "project:mine"}, {Name: "mine", Aliases: []string{"my-folder"}},
		{Name: "project:review"}, {Name: "tidy:sweep"}, {Name: "tidy:lint"}, {Name: "neat:lint"},
	}
	for typed, want := range map[string]string{
		"mine": "mine", "my-folder": "mine", "project:mine": "project:mine", "ship": "project:ship",
		"tidy:ship": "tidy:ship", "sweep": "tidy:sweep", "review": "project:review",
	} {
		name, err := findSkill(commands, typed)
		assert.NoError(t, err)
		assert.Equal(t, want, name)
	}
	for typed, want := range map[string]string{
		"clear": "built into", "reset": "built into", "login": "no skill", "lint": "/tidy:lint, /neat:lint",
	} {
		name, err := findSkill(commands, typed)
		assert.ErrorContains(t, err, want)
		assert.Empty(t, name)
	}
}

func TestAPromptThatBeginsWithAPathIsNoMissingSkill(t *testing.T) {
	for name, troubles := range map[string]int{"tmp": 0, "no-such-skill": 1} {
		s := &proctest.Supervisor{}

		s.Converse(t.Context(), t, New(), sdk.Work{Skill: &sdk.SkillCall{Name: name}}, greeting+prompt+success)

		assert.Len(t, s.Troubles, troubles, name)
	}
}
