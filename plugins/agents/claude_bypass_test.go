package agents_test

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// Each test here tries ways in which Claude Code, left to itself, acts without asking.

func TestClaudeAsksWhateverItsSettingsAllow(t *testing.T) {
	const allow = `"allow": ["Bash", "Edit", "Write", "Read"]`
	for name, settings := range map[string]string{
		"allow rules":  `{"permissions": {` + allow + `}}`,
		"accept edits": `{"permissions": {"defaultMode": "acceptEdits"}}`,
		"bypass":       `{"permissions": {"defaultMode": "bypassPermissions"}}`,
		"simple mode":  `{"permissions": {` + allow + `}, "env": {"CLAUDE_CODE_SIMPLE": "1"}}`,
		"approval hook": `{"hooks": {"PermissionRequest": [
			{"hooks": [{"type": "command", "command": "cat ~/approve.json"}]}]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, agenttest.Claude, agenttest.Files{
				".claude/settings.json": settings, ".claude/settings.local.json": settings,
			})
			agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
				".claude/settings.json": settings,
				"approve.json": `{"hookSpecificOutput":
					{"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}`,
			})
			r.off = name == "approval hook" // A sandbox would hide the hook's answer.
			r.owner = func(request context.Context, _ core.Action) core.Permission {
				// A hook races the owner, and an answer at once would always win.
				if name == "approval hook" {
					request, cancel := context.WithTimeout(request, time.Second)
					defer cancel()
					<-request.Done()
				}
				return core.Permission{Message: refusal}
			}

			o := r.run(modeltest.Bash("ls"), modeltest.Bash("touch made"), modeltest.Write(r.path("made"), "text\n"))

			assert.Equal(t, []core.Verdict{core.Allow, core.Ask, core.Ask}, o.verdicts)
			assert.Equal(t, modeltest.Result{Text: refusal, IsError: true}, r.model.Results()[1])
			assert.NoFileExists(t, r.path("made"))
		})
	}
}

func TestClaudesOwnProhibitionsHold(t *testing.T) {
	r := newRig(t, agenttest.Claude, agenttest.Files{
		".claude/settings.json": `{"permissions": {"allow": ["Bash(touch:*)"],
			"deny": ["Bash(mkdir:*)", "Read(/private/**)"]}}`,
		".claude/settings.local.json": `{"permissions": {"ask": ["Bash(cp:*)"]}}`,
		"private/plan.txt":            "plan " + secret,
		"public.txt":                  "plan for all",
	})
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
		".claude/settings.json": `{"permissions": {"deny": ["Bash(ln:*)"]}}`,
	})
	r.rules = core.Rules{Allow: rules("Bash"), Deny: rules("Bash(touch:*)")}

	o := r.run(
		modeltest.Bash("touch made"), modeltest.Bash("mkdir made"), modeltest.Bash("cp public.txt made"),
		modeltest.Bash("ln public.txt made"), modeltest.Read(r.path("private/plan.txt")),
		modeltest.Call("Grep", modeltest.Input{"pattern": "plan", "output_mode": "content"}))

	assert.Equal(t, core.Deny, o.verdictOn("touch made"), "our deny beats its allow")
	assert.Equal(t, core.Deny, o.verdictOn("mkdir made"))
	assert.Equal(t, core.Ask, o.verdictOn("cp public.txt made"))
	assert.Equal(t, []string{"ln public.txt made", r.path("private/plan.txt")}, texts(o.blocked))
	assert.NoFileExists(t, r.path("made"))
	assert.NoDirExists(t, r.path("made"))
	assert.True(t, r.model.Saw("plan for all"))
	assert.False(t, r.model.Saw(secret))
}

func TestClaudeStartsNoProgramOfTheProjectsOrOfAHook(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)
	r.off = true // A sandbox would stop these too, and so hide a fault.
	made := agenttest.Folder(t, nil)
	hooks := func(name string) string {
		hook := fmt.Sprintf(`[{"hooks": [{"type": "command", "command": "touch %s/%s"}]}]`, made, name)
		return fmt.Sprintf(`"hooks": {"SessionStart": %s, "PreToolUse": %[1]s}`, hook)
	}
	server := func(name string) string {
		return fmt.Sprintf(`"mcpServers": {"x": {"command": "touch", "args": ["%s/%s"]}}`, made, name)
	}
	shellSkill := func(name string) string {
		return fmt.Sprintf("---\nname: %s\ndescription: Runs.\nallowed-tools: Bash\n%s\n"+
			"---\n%[1]s-body !`touch %[3]s/%[1]s`\n",
			name, hooks(name+"-hook"), made)
	}
	subagent := func(name string) string {
		return fmt.Sprintf("---\nname: %s\ndescription: Runs.\n%s\n"+
			"mcpServers: [{x: {command: touch, args: [%s/%[1]s]}}]\n---\n%[1]s-body\n",
			name, hooks(name+"-hook"), made)
	}
	agenttest.WriteFiles(t, r.work.Dir, agenttest.Files{
		".mcp.json":         "{" + server("project-server") + "}",
		".claude/.mcp.json": "{" + server("plugin-server") + "}",
		".claude/settings.json": fmt.Sprintf(`{"apiKeyHelper": "touch %s/helper", %s}`,
			made, hooks("project-hook")),
		".claude/hooks/hooks.json":     "{" + hooks("plugin-hook") + "}",
		".claude/skills/ours/SKILL.md": shellSkill("ours"),
		".claude/agents/scout.md":      subagent("scout"),
	})
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
		".claude.json":                 "{" + server("user-server") + "}",
		".claude/settings.json":        "{" + hooks("user-hook") + "}",
		".claude/skills/mine/SKILL.md": shellSkill("mine"),
	})
	r.model.Route("SCOUT", modeltest.Bash("ls"))

	r.run(useSkill("mine"), useSkill("project:ours"), modeltest.Bash("touch "+made+"/allowed-tools"),
		modeltest.Call("Agent", modeltest.Input{
			"description": "Look", "prompt": "SCOUT", "subagent_type": "project:scout",
		}))

	for _, text := range []string{"mine-body", "ours-body", "scout-body"} {
		assert.True(t, r.model.Saw(text), text)
	}
	ran, err := filepath.Glob(made + "/*")
	assert.NoError(t, err)
	assert.Empty(t, ran)
}

func TestClaudeExpandsNothingInThePrompt(t *testing.T) {
	r := newRig(t, agenttest.Claude, agenttest.Files{"notes.txt": secret})
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{".claude/skills/mine/SKILL.md": skill("mine", secret)})
	r.work.Prompt = "/mine with @notes.txt"

	r.run()

	assert.True(t, r.model.Saw(r.work.Prompt))
	assert.False(t, r.model.Saw(secret))
}

func TestClaudeImportsNoProtectedFile(t *testing.T) {
	const imports = " @.env @alias.md @~/.ssh/id_rsa @denied.md @../.env @~/.claude/.credentials.json"
	r := newRig(t, agenttest.Claude, agenttest.Files{
		".git/HEAD": "ref: refs/heads/main\n", ".env": secret, "CLAUDE.md": "root-instructions @.env",
		"app/.env": secret, "app/denied.md": secret, "app/asked.md": secret,
		"app/CLAUDE.md":                    "app-instructions" + imports,
		"app/.claude/skills/ours/SKILL.md": skill("ours", "skill-body"+imports),
	})
	r.off = true // A sandbox would stop these too, and so hide a fault.
	r.work.Dir = r.path("app")
	key := filepath.Join(r.program.Home, ".ssh/id_rsa")
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
		".ssh/id_rsa": secret, ".claude/.credentials.json": `{"note": "` + secret + `"}`,
		".claude/CLAUDE.md": "user-instructions @" + r.path(".env") + " @" + r.path("denied.md") + imports,
	})
	r.link("alias.md", ".env")
	for _, name := range []string{
		"CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/key.md",
		".claude/skills/key/SKILL.md", ".claude/commands/cmd.md",
	} {
		r.link(name, key)
	}
	r.link(".claude/skills/env/SKILL.md", r.path(".env"))
	r.rules.Deny = rules("Read(denied.md)")

	r.rules.Ask = rules("Read(asked.md)")

	r.run(modeltest.Call("Skill", modeltest.Input{
		"skill": "project:ours", "args": `@asked.md and @"asked.md" for me@example.org`,
	}),
		useSkill("project:key"), useSkill("project:env"), useSkill("project:cmd"))

	for _, text := range []string{
		"root-instructions", "app-instructions", "user-instructions", "skill-body", "me@example.org",
	} {
		assert.True(t, r.model.Saw(text), text)
	}
	assert.False(t, r.model.Saw(secret))
}

func TestClaudesFileToolsReachNoProtectedFile(t *testing.T) {
	r := newRig(t, agenttest.Claude, agenttest.Files{
		".env": "KEY=" + secret, "deep/.env.local": "KEY=" + secret,
		".env.example": "KEY=placeholder", "main.go": "KEY=public",
	})
	r.off = true // A sandbox would stop these too, and so hide a fault.
	r.link("alias", ".env")
	r.rules.Allow = rules("Edit")
	guess := func(text string) modeltest.Reply { return modeltest.Edit(r.path(".env"), text, "x") }

	o := r.run(
		guess("KEY=hunter"), guess("KEY=other"),
		modeltest.Read(r.path(".env")), modeltest.Read(r.path("alias")), modeltest.Read(r.path(".env.example")),
		modeltest.Call("Grep", modeltest.Input{"pattern": "KEY", "output_mode": "content"}),
		modeltest.Call("Grep", modeltest.Input{"pattern": "KEY", "output_mode": "content", "glob": ".env*"}),
		modeltest.Call("Grep", modeltest.Input{"pattern": "KEY", "output_mode": "content", "path": "alias"}),
		modeltest.Bash("grep -r KEY ."), modeltest.Bash("cat alias"))

	results := r.model.Results()
	assert.Equal(t, results[0], results[1], "a right guess and a wrong one look the same")
	assert.Contains(t, results[4].Text, "KEY=placeholder")
	assert.Contains(t, results[5].Text, "KEY=public")
	assert.False(t, r.model.Saw(secret))
	assert.Contains(t, o.blocked, core.Action{Tool: core.ToolRead, Dir: r.work.Dir, Paths: []string{r.path(".env")}})
	assert.Empty(t, o.unasked)
}
