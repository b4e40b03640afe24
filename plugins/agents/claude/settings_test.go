package claude

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc/proctest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func inspect(t *testing.T, root string) (sdk.Setup, error) {
	profile := sdk.Profile{Env: []string{"CLAUDE_CONFIG_DIR=" + filepath.Join(root, "user")}}
	claude := agent{managedDir: filepath.Join(root, "managed")}
	return claude.Inspect(t.Context(), profile, filepath.Join(root, "repo", "app"), sdk.ReadSettings)
}

func TestProhibitionsAndHooksComeWithTheirFiles(t *testing.T) {
	hook := func(command string) string {
		return fmt.Sprintf(`"hooks": {"Stop": [{"hooks": [{"type": "command", "command": %q}]}]}`, command)
	}
	root := agenttest.Folder(t, agenttest.Files{
		"user/settings.json": "\uFEFF" + `{"permissions": {"allow": ["Bash"], "deny": ["Read(/keys/**)"]},` + "\r\n" +
			`"enabledPlugins": {"on@m": true, "off@m": false}, ` + hook("notify --token secret") + `}`,
		"repo/.git/HEAD": "",
		"repo/.claude/settings.json": `{"permissions": {"deny": ["Edit(/docs/**)", "Read(//etc/x)"]}, ` +
			hook("KEY=secret lint") + `}`,
		"repo/.claude/settings.local.json":     " \n",
		"repo/app/.claude/settings.local.json": `{"permissions": {"ask": ["Bash(/bin/rm:*)"]}}`,
		"managed/managed-settings.json":        `{"permissions": {"deny": ["WebFetch"]}, ` + hook("audit") + `}`,
		"managed/managed-settings.d/10.json":   `{"permissions": {"ask": ["Edit"]}}`,
		"on/hooks/hooks.json":                  "{" + hook("format") + "}",
		"off/hooks/hooks.json":                 "{" + hook("unused") + "}",
	})
	at := func(name string) string { return filepath.Join(root, name) }
	agenttest.WriteFiles(t, root, agenttest.Files{"user/plugins/installed_plugins.json": fmt.Sprintf(
		`{"plugins": {"on@m": [{"installPath": %q}], "off@m": [{"installPath": %q}]}}`, at("on"), at("off"))})

	setup, err := inspect(t, root)

	require.NoError(t, err)
	assert.Equal(t, []sdk.Rule{
		{Text: "Read(/" + root + "/user/keys/**)", Source: at("user/settings.json")},
		{Text: "Edit(/" + root + "/repo/docs/**)", Source: at("repo/.claude/settings.json")},
		{Text: "Read(//etc/x)", Source: at("repo/.claude/settings.json")},
		{Text: "WebFetch", Source: at("managed/managed-settings.json")},
	}, setup.Deny)
	assert.Equal(t, []sdk.Rule{
		{Text: "Bash(/bin/rm:*)", Source: at("repo/app/.claude/settings.local.json")},
		{Text: "Edit", Source: at("managed/managed-settings.d/10.json")},
	}, setup.Ask)
	assert.Equal(t, []string{
		"Stop: notify (" + at("user/settings.json") + ")",
		"Stop: command (" + at("repo/.claude/settings.json") + ")",
		"Stop: format (" + at("on/hooks/hooks.json") + ")",
	}, setup.Hooks)
	assert.True(t, setup.EnforcesMaxCost)
	assert.True(t, setup.EnforcesNativeDeny)
	assert.Contains(t, setup.Private, at("user/.credentials.json"))
	assert.Subset(t, setup.Steering, []string{at("user"), at("repo/.claude"), at("repo/app/CLAUDE.md")})
}

func TestBrokenSettingsAreNeverSkipped(t *testing.T) {
	for _, text := range []string{`{"permissions": {"deny": ["Bash",]}}`, `{"permissions": {"deny": "Bash"}}`} {
		root := agenttest.Folder(t, agenttest.Files{"repo/app/.claude/settings.json": text})

		_, err := inspect(t, root)

		assert.ErrorContains(t, err, filepath.Join(root, "repo/app/.claude/settings.json"))
		assert.ErrorContains(t, err, "correct the file")
	}
}

func TestCheckRefusesWhatWouldLoosenSupervision(t *testing.T) {
	assert.NoError(t, New().Check(sdk.Profile{Args: []string{"--effort", "high"}}))
	assert.ErrorContains(t, New().Check(sdk.Profile{Args: []string{"--settings=x.json"}}), "remove --settings")
	assert.ErrorContains(t, New().Check(sdk.Profile{Settings: []byte(`{"shade": "red"}`)}), "shade")
}

func TestOnlyTheProjectsTextsAreCopied(t *testing.T) {
	root := agenttest.Folder(t, agenttest.Files{
		".git/HEAD": "", "CLAUDE.md": "", ".claude/commands/ship.md": "far", ".claude/agents/scout.md": "scout",
		"app/.claude/commands/ship.md": "near", "app/.claude/hooks/hooks.json": "{}", "app/.claude/skills/a/run.sh": "",
		"secret": "secret",
	})
	dir := filepath.Join(root, "app")
	link := filepath.Join(dir, ".claude/skills/a/SKILL.md")
	require.NoError(t, os.Symlink(filepath.Join(root, "secret"), link))
	s := &proctest.Supervisor{}

	prepared, err := prepareProject(sdk.Profile{}, sdk.Work{Dir: dir}, agentproc.NewCallTracker(t.Context(), s))

	require.NoError(t, err)
	assert.Equal(t, []sdk.Action{{Tool: sdk.ToolRead, Dir: dir, Paths: []string{link}}}, s.Asked)
	refused := sdk.Trouble{Kind: sdk.MissingInstructions, Subject: link, Detail: "reading it was refused"}
	assert.Equal(t, []sdk.Trouble{refused}, s.Troubles)
	assert.Equal(t, []string{dir, root}, prepared.folders[:2])
	files, err := fs.Glob(os.DirFS(prepared.plugin), "*/*")
	require.NoError(t, err)
	assert.Equal(t, []string{".claude-plugin/plugin.json", "agents/scout.md", "commands/ship.md"}, files)
	assert.Equal(t, "near", agentproc.TextOf(prepared.plugin, "commands/ship.md"))
	prepared.remove()
	assert.NoDirExists(t, prepared.plugin)
}
