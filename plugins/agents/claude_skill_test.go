package agents_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// promptWithSkill gives the work a brief, and "/name arguments" as the owner's prompt.
func (r *rig) promptWithSkill(name, arguments string) {
	r.work.Prompt = "the-brief @notes.txt\n\n/" + name + " " + arguments
	r.work.Skill = &core.SkillCall{Name: name, Arguments: arguments}
}

func TestClaudeStartsTheSkillThatAPromptNames(t *testing.T) {
	const text = "---\ndescription: Ships.\ndisable-model-invocation: true\nallowed-tools: Bash\n%s---\n" +
		"Ship <$ARGUMENTS> @notes.txt !`touch snippet`\n%sskill-end\n"
	for name, c := range map[string]struct {
		isOwners   bool
		file, keys string
	}{
		"the owner's skill":       {true, ".claude/skills/ship/SKILL.md", ""},
		"the project's command":   {false, ".claude/commands/ship.md", ""},
		"a skill that would fork": {false, ".claude/skills/ship/SKILL.md", "context: fork\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, agenttest.Claude, agenttest.Files{"notes.txt": secret})
			folder := r.work.Dir
			if c.isOwners {
				folder = r.program.Home
			}
			long := strings.Repeat("One more step.\n", 3000)
			agenttest.WriteFiles(t, folder, agenttest.Files{c.file: fmt.Sprintf(text, c.keys, long)})
			r.promptWithSkill("ship", "v2 @notes.txt\nnow")

			o := r.run(modeltest.Bash("touch made"), modeltest.Say("Shipped."))

			assert.Equal(t, core.WorkResult{Summary: "Shipped."}, o.WorkResult)
			requests := r.model.Requests()
			for _, want := range []string{"the-brief", "Ship <v2 @notes.txt\nnow>", "skill-end"} {
				assert.True(t, strings.Contains(requests[len(requests)-1].Everything, want), want)
			}
			assert.False(t, r.model.Saw(secret))
			assert.Equal(t, []core.Verdict{core.Ask}, o.verdicts)
			assert.NoFileExists(t, r.path("made"))
			assert.NoFileExists(t, r.path("snippet"))
			assert.Empty(t, o.troubles)

			r.forgetInClaude(o.session)
			assert.Empty(t, r.claudesSessionFiles())
		})
	}
}

func TestClaudeRunsNoBuiltInCommand(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)
	r.promptWithSkill("clear", "the cache")

	o := r.run(modeltest.Say("Cleared."))

	assert.Equal(t, "Cleared.", o.Summary)
	assert.True(t, r.model.Saw(r.work.Prompt))
	require.Len(t, o.troubles, 1)
	assert.Equal(t, core.MissingInstructions, o.troubles[0].Kind)
	assert.Equal(t, "/clear", o.troubles[0].Subject)
}
