package agents_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

func (r *rig) forgetInClaude(session string) {
	agent := r.launch(r.program.Profile(), nil)
	defer agent.Close()
	require.NoError(r.t, agent.Forget(r.t.Context(), []string{session}, time.Now().Add(time.Second)))
}

// claudesSessionFiles lists the projects' folders, and all in the home folder that is named after a session.
func (r *rig) claudesSessionFiles() (names []string) {
	ofSession := regexp.MustCompile(`^\.claude/projects/|[0-9a-f]{8}(-[0-9a-f]{4}){3}-`)
	require.NoError(r.t, fs.WalkDir(os.DirFS(r.program.Home), ".", func(name string, _ fs.DirEntry, err error) error {
		if ofSession.MatchString(name) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestClaudeForgetsOnlyOurConversation(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)
	r.runDirectly("The owner's own question.", "--print")
	owners := r.claudesSessionFiles()
	require.NotEmpty(t, owners)
	r.owner = allowAll
	r.model.Route("HELP", modeltest.Say("Helped."))
	o := r.run(modeltest.Write(r.path("new"), "text\n"), modeltest.Bash("seq 100000"), modeltest.Subagent("HELP"))
	for _, kind := range []string{"subagents", "tool-results"} {
		kept, err := filepath.Glob(r.inHome(".claude/projects/*/" + o.session + "/" + kind + "/*"))
		require.NoError(t, err)
		require.NotEmpty(t, kept, kind)
	}

	r.forgetInClaude(o.session)

	assert.Equal(t, owners, r.claudesSessionFiles())
}

func TestClaudeWithNoToolsIsBare(t *testing.T) {
	r := newRig(t, agenttest.Claude, agenttest.Files{"CLAUDE.md": secret})
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
		".claude/CLAUDE.md": secret, ".claude/rules/a.md": secret, ".claude/skills/a/SKILL.md": skill(secret, secret),
		".claude/settings.json": `{"language": "` + secret + `", "apiKeyHelper": "echo dummy",
			"hooks": {"_comment": "later"}, "env": {"ANTHROPIC_BASE_URL": "` + r.model.URL + `"}}`,
	})
	delete(r.program.Env, "ANTHROPIC_API_KEY")
	r.program.Env["ANTHROPIC_BASE_URL"] = modeltest.Start(t, modeltest.Say("The settings were ignored.")).URL
	r.work.NoTools = true

	o := r.run(modeltest.Say("Yes."))

	assert.Equal(t, "Yes.", o.Summary)
	require.Len(t, r.model.Requests(), 1)
	assert.NotContains(t, r.model.Requests()[0].Everything, secret)
	assert.Less(t, len(r.model.Requests()[0].Everything), 2000)
	assert.Empty(t, o.session)
	assert.Empty(t, r.claudesSessionFiles())
}
