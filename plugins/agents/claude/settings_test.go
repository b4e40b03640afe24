package claude

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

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

const projectSettings = "repo/app/.claude/settings.json"

func TestOddSettingsKeepTheirProhibitions(t *testing.T) {
	const deny = `"permissions": {"deny": ["Bash"]}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{" + deny + "}\r\n")
	require.NoError(t, err)
	for _, text := range []string{
		`{"hooks": {"_comment": "later", "Stop": [1, {"hooks": [null, "x"]}]}, ` + deny + `}`,
		`{"hooks": [], "env": "x", "enabledPlugins": ["a"], "apiKeyHelper": 5, ` + deny + `}`,
		`{"hooks": null, "env": {"A": 1, "B": null}, "enabledPlugins": {"a@m": null}, ` + deny + `}`,
		`{"permissions": {"ask": null, "allow": 7, "deny": [1, null, {}, "", true, " Bash "]}}`,
		`{"permissions": {"deny": "Bash", "ask": {}}}`,
		`{"permissions": {"deny": [["Bash"]]}}`,
		`{"permissions": {"deny": ["Bash"], "deny": []}, "permissions": null}`,
		`{"Permissions": {"DENY": ["B\u0061sh"]}, "permissions": [], "ApiKeyHelper": "never"}`,
		"// Mine\n" + `{"permissions": {"deny": ["Bash", /* "Read" */],},} // End`,
		"{\"name\": \"caf\xe9\", " + deny + "}",
		utf16,
	} {
		root := agenttest.Folder(t, agenttest.Files{"user/settings.json": text})

		setup, err := inspect(t, root)

		require.NoError(t, err, text)
		assert.Equal(t, []sdk.Rule{{Text: "Bash", Source: filepath.Join(root, "user/settings.json")}}, setup.Deny, text)
		assert.Empty(t, setup.Ask, text)
		assert.Empty(t, slices.Concat(setup.Hooks, setup.Helpers), text)
	}
	for _, text := range []string{"null", "[]", "// Nothing yet"} {
		_, err := inspect(t, agenttest.Folder(t, agenttest.Files{projectSettings: text}))
		assert.NoError(t, err, text)
	}
}

func TestBrokenSettingsAreNeverSkipped(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":                         "line 3 is not valid JSON",
		"{\r\n\"permissions\": {\r\n\r\n":                "line 2 is not valid JSON",
		"{\"env\": {\n\"KEY\": hunter2}}":                "line 2 is not valid JSON",
		"{\"permissions\": {\n\"deny\": {\"Bash\": 1}}}": "line 2: deny must be a list",
		`{"permissions": [{"deny": ["Bash"]}]}`:          "line 1: permissions must be an object",
		`[{"permissions": {"deny": ["Bash"]}}]`:          "line 1: the settings must be one object",
	} {
		root := agenttest.Folder(t, agenttest.Files{projectSettings: text})

		_, err := inspect(t, root)

		require.ErrorContains(t, err, filepath.Join(root, projectSettings)+": "+want)
		assert.ErrorContains(t, err, "correct the file")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestTheProjectsServersAreNamed(t *testing.T) {
	root := agenttest.Folder(t, agenttest.Files{
		"repo/.git/HEAD":     "",
		"repo/.mcp.json":     `{"mcpServers": {"web": {"url": "x"}, "_comment": "later", "db": {"args": 1}}}`,
		"repo/app/.mcp.json": `{"mcpServers": `,
	})

	setup, err := inspect(t, root)

	require.NoError(t, err)
	file := filepath.Join(root, "repo/.mcp.json")
	assert.Equal(t, []string{"db (" + file + ")", "web (" + file + ")"}, setup.ProjectServers)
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
