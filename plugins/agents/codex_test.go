package agents_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

func (r *rig) codexConfig() string {
	config, err := os.ReadFile(filepath.Join(r.program.Home, ".codex/config.toml"))
	require.NoError(r.t, err)
	return string(config)
}

// configureCodex puts top-level keys before the present config, and tables after it.
func (r *rig) configureCodex(keys, tables string) {
	config := keys + "\n" + r.codexConfig() + tables
	agenttest.WriteFiles(r.t, r.program.Home, agenttest.Files{".codex/config.toml": config})
}

func TestCodexAsksWhateverItsSettingsAllow(t *testing.T) {
	const allowTouch = `prefix_rule(pattern=["touch"], decision="allow")` + "\n"
	for _, trusted := range []bool{false, true} {
		t.Run(fmt.Sprint("trusted=", trusted), func(t *testing.T) {
			r := newRig(t, agenttest.Codex, agenttest.Files{".git/HEAD": "ref: refs/heads/main\n", "app/notes.txt": ""})
			r.off = true // A sandbox would stop these too, and so hide a fault.
			made := agenttest.Folder(t, nil)
			server := func(name string) string {
				return fmt.Sprintf("[mcp_servers.%s]\ncommand = 'touch'\nargs = ['%s/%[1]s']\n", name, made)
			}
			agenttest.WriteFiles(t, r.work.Dir, agenttest.Files{
				".codex/rules/a.rules": allowTouch, ".codex/config.toml": server("root"),
				"app/.codex/rules/a.rules": allowTouch, "app/.codex/config.toml": server("app"),
			})
			agenttest.WriteFiles(t, r.program.Home, agenttest.Files{".codex/rules/default.rules": allowTouch})
			r.configureCodex(`approval_policy = "never"`, server("own"))
			if trusted {
				r.configureCodex("", fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", r.work.Dir))
			}
			r.work.Dir = r.path("app")
			before := r.codexConfig()

			o := r.run(modeltest.Bash("touch " + made + "/command"))

			assert.Equal(t, []core.Verdict{core.Ask}, o.verdicts)
			ran, err := os.ReadDir(made)
			require.NoError(t, err)
			assert.Empty(t, ran)
			assert.Equal(t, before, r.codexConfig())
		})
	}
}

func TestCodexsOwnProhibitionsHold(t *testing.T) {
	r := newRig(t, agenttest.Codex, agenttest.Files{
		".codex/rules/team.rules": `prefix_rule(["mkdir"], decision="prompt")`,
	})
	r.rules.Allow = rules("Bash")
	before := r.run(modeltest.Say("No rules yet."))
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
		".codex/rules/default.rules": `prefix_rule(pattern=["touch", ["a", "b c"]], decision="forbidden")`,
	})
	r.model.Route("GO ON", r.commands("touch a", "touch 'b c'", "mkdir d", "touch e")...)
	r.work.Session, r.work.Prompt = before.session, "GO ON"

	o := r.run()

	assert.Equal(t, []core.Verdict{core.Deny, core.Deny, core.Ask, core.Allow}, o.verdicts)
	assert.Equal(t, []string{".codex", "e"}, r.listing())
}

func TestCodexKeepsOneLoginBesideItsRules(t *testing.T) {
	r := newRig(t, agenttest.Codex, nil)
	home := filepath.Join(r.program.Home, ".codex")
	agenttest.WriteFiles(t, home, agenttest.Files{
		"config.toml": strings.Replace(r.codexConfig(),
			`env_key = "SCRIPTED_KEY"`, "requires_openai_auth = true", 1),
		"rules/default.rules": "# none yet\n",
	})

	assert.Contains(t, r.inspect(core.TryProgram).Problem, "codex login")
	assert.Equal(t, core.FailedLogin, r.run().Failure)
	r.runDirectly("first-dummy", "login", "--with-api-key")
	assert.Empty(t, r.run().Failure)

	// Codex saves a renewed token as it saves a new login.
	r.program.Env["CODEX_HOME"] = filepath.Join(home, "veglia")
	r.runDirectly("second-dummy", "login", "--with-api-key")
	saved, err := os.ReadFile(filepath.Join(home, "auth.json"))
	require.NoError(t, err)
	assert.Contains(t, string(saved), "second-dummy")
}

func TestCodexReadsTheProjectsTexts(t *testing.T) {
	r := newRig(t, agenttest.Codex, agenttest.Files{
		"AGENTS.md": "root-instructions", "app/AGENTS.md": "app-instructions",
		".agents/skills/ours/SKILL.md": skill("project-skill", "skill-body"), ".env": secret,
	})
	r.link("app/web/AGENTS.md", r.path(".env"))
	r.link(".agents/skills/env/SKILL.md", r.path(".env"))
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
		".codex/AGENTS.md": "user-instructions", ".codex/rules/a.rules": "",
	})
	r.configureCodex(`developer_instructions = "configured-instructions"`, "")
	r.workBelowRepository("app/web")

	r.run(modeltest.Read("../../.agents/skills/ours/SKILL.md"))

	for _, text := range []string{
		"skill-body", "root-instructions", "app-instructions", "user-instructions", "configured-instructions",
		"ours/SKILL.md",
	} {
		assert.True(t, r.model.Saw(text), text)
	}
	assert.False(t, r.model.Saw(secret))
}

func TestCodexHasNoToolThatActsUnasked(t *testing.T) {
	r := newRig(t, agenttest.Codex, nil)
	r.configureCodex(`web_search = "live"`, "")
	r.owner = allowAll
	const looksSandboxed = "echo once >> count; echo 'Operation not permitted' >&2; exit 1"

	openTerminal := modeltest.Call("exec_command", modeltest.Input{"cmd": "sh", "tty": true})
	o := r.run(openTerminal, modeltest.Bash(looksSandboxed))

	assert.NotContains(t, r.model.Requests()[0].Tools, "view_image")
	assert.NotContains(t, r.model.Requests()[0].Tools, "web_search")
	assert.Contains(t, r.model.Results()[0].Text, "TTY execution is disabled")
	assert.Equal(t, []string{looksSandboxed}, texts(o.evaluated))
	assert.Equal(t, "once\n", r.text("count"))
}

func TestCodexsScriptsAndSubagentsAsk(t *testing.T) {
	r := newRig(t, agenttest.Codex, nil)
	r.work.Model = "gpt-6.1-sol" // It calls its tools from JavaScript.
	script := func(command string) modeltest.Reply {
		return modeltest.Call("exec", fmt.Sprintf("text(await tools.exec_command({cmd: %q}))", command))
	}
	r.model.Route("HELP", script("touch theirs"), modeltest.Say("Helped."))

	// Any message ends a wait, the one about the refusal included.
	wait := modeltest.Choose(func(request modeltest.Request) modeltest.Reply {
		if strings.Contains(request.Everything, "Helped.") {
			return modeltest.Say("All done.")
		}
		return modeltest.Call("collaboration.wait_agent", modeltest.Input{"timeout_ms": time.Minute.Milliseconds()})
	})

	o := r.run(script("touch ours"), modeltest.Subagent("HELP"), wait, wait, wait, wait)

	assert.Equal(t, core.WorkResult{Summary: "All done."}, o.WorkResult)
	assert.Equal(t, []string{"touch ours", "touch theirs"}, texts(o.evaluated))
	assert.Empty(t, r.listing())
	assert.EqualValues(t, len(r.model.Requests())*modeltest.InputTokens, o.usage().Tokens.Input)
	assert.Contains(t, r.model.Requests()[1].Everything, refusal)
	assert.True(t, r.model.Saw("subagents was refused. "+refusal))
}

func TestCodexCannotMoveAProtectedFileIntoView(t *testing.T) {
	r := newRig(t, agenttest.Codex, agenttest.Files{"plan.txt": "title\n" + secret + "\n"})
	r.rules = core.Rules{Allow: rules("Edit"), Deny: rules("Read(plan.txt)")}
	r.off = true // A sandbox would stop this too, and so hide a fault.

	o := r.run(
		modeltest.Call("apply_patch",
			"*** Begin Patch\n*** Update File: plan.txt\n*** Move to: open.txt\n@@\n-title\n+name\n*** End Patch\n"),
		modeltest.Read("open.txt"))

	require.NotEmpty(t, o.evaluated)
	assert.Equal(t, []string{r.path("plan.txt"), r.path("open.txt")}, o.evaluated[0].Paths)
	assert.False(t, r.model.Saw(secret))
}

func TestCodexGivesUpOnAModelThatIsGone(t *testing.T) {
	r := newRig(t, agenttest.Codex, nil)
	r.model.Close()

	assert.Equal(t, core.FailedProvider, r.run().Failure)
}
