package policy

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/shell"
)

func onPaths(tool string, paths ...string) core.Action { return core.Action{Tool: tool, Paths: paths} }

func listedCommand(kind core.ListedCommand, command string) core.Action {
	return core.Action{Tool: core.ToolBash, Command: command, Listed: kind}
}

func expect(t *testing.T, p *Policy, want core.Verdict, actions ...core.Action) {
	t.Helper()
	for _, action := range actions {
		got := p.evaluate(action)
		assert.Equal(t, want, got.Verdict, "%s %s: %v", action.Tool, action.Text(), got.Reason)
	}
}

func TestFileToolsAreEvaluatedWhereTheirPathsLead(t *testing.T) {
	s := newScratch(t)
	s.prepare(t, `ln -s ../../home app/out; ln -s ../.git/hooks/new app/dangling; mkdir docs`)
	p := s.policy(t, Scope{Rules: core.Rules{Allow: rules("Edit"), Deny: rules("Edit(docs/**)", "Read(*.txt)")}})

	expect(t, p, core.Allow, onPaths("Read", "README.md"), onPaths("Read", s.dir+"/.env.example"), onPaths("Glob", "."),
		onPaths("Write", "src/new/b.go"), onPaths("NotebookEdit", "a.ipynb"), onPaths("Edit", "src/a.go", "app/x"))
	expect(t, p, core.Ask, onPaths("Write", "../x"), onPaths("Write", "app/out/x"), onPaths("Write", "app/out/../x"),
		onPaths("Edit", "src/a.go", s.dir+"-other/x"), onPaths("Edit"), onPaths("Read"))
	expect(t, p, core.Serious,
		onPaths("Read", "link"), onPaths("Write", ".env.production"), onPaths("Write", "app/dangling"),
		onPaths("Edit", "src/a.go", "app/CLAUDE.md"), onPaths("Write", ".claude/skills/x/SKILL.md"),
		onPaths("Read", "~/.ssh/key"))
	expect(t, p, core.Deny, onPaths("Write", "docs/a/b.md"), onPaths("Read", "notes.txt"), onPaths("Edit", "notes.txt"))
}

func TestOtherToolsNeedARuleUnlessTheyOnlyOrganiseWork(t *testing.T) {
	fetch := func(url string) core.Action { return core.Action{Tool: core.ToolWebFetch, URL: url} }
	p := newScratch(t).policy(t, Scope{Rules: core.Rules{
		Allow: rules("WebFetch(domain:go.dev)", "mcp__github__*", "mcp__docs"),
		Deny:  rules("mcp__github__delete_repo", "WebFetch(domain:bad.example)", "Agent(Plan)"),
	}})

	expect(t, p, core.Allow,
		fetch("https://GO.dev:443/doc"), core.Action{Tool: "mcp__github__get_issue"},
		core.Action{Tool: "mcp__docs__find"}, core.Action{Tool: "mcp__veglia__note"}, core.Action{Tool: "TodoWrite"},
		core.Action{Tool: "Task", Input: `{"subagent_type":"Explore"}`})
	expect(t, p, core.Ask,
		fetch("https://go.dev.evil.example"), fetch("https://go.dev@evil.example"), core.Action{Tool: "WebSearch"},
		core.Action{Tool: "mcp__docsy__find"}, core.Action{Tool: "Monitor", Command: "ls"}, core.Action{})
	expect(t, p, core.Deny,
		core.Action{Tool: "mcp__github__delete_repo"}, fetch("http://www.bad.example."),
		fetch(`http://bad.example\@go.dev`), core.Action{Tool: "Agent", Input: `{"subagent_type":"Plan"}`},
		core.Action{Tool: "Agent", Input: `{"subagent_type":"project:Plan"}`})
}

func TestVegliasOwnFilesAreDeniedWhateverIsAllowed(t *testing.T) {
	s := newScratch(t)
	s.prepare(t, `mkdir -p ops/data; echo token >ops/config.yaml; echo x >ops/data/db
		echo go >ops/prompt.md; ln -s ops alias; git add ops`)
	p := s.policy(t, Scope{
		Rules: core.Rules{Allow: rules("Bash", "Edit", "Read(ops/config.yaml)", "Bash(cat ops/config.yaml)")},
		Protected: core.ProtectedPaths{
			Private: []string{s.dir + "/alias/config.yaml", s.dir + "/ops/data"},
			Named:   []string{s.dir + "/ops/prompt.md"},
		},
	})

	expect(t, p, core.Deny,
		bash("cat ops/config.yaml"), bash("cat alias/c*"), bash("rg token"), bash("git diff --cached"),
		bash("curl --unix-socket ops/data/veglia.sock http://x"), bash("socat - UNIX-CONNECT:ops/data/veglia.sock"),
		bash("cp -r ops /tmp/x"), onPaths("Read", "ops/data/db"), onPaths("Write", "ops/config.yaml"),
		onPaths("Grep", "ops"), listedCommand(core.ListedPlain, "cat ops/config.yaml"))
	expect(t, p, core.Serious, onPaths("Edit", "ops/prompt.md"), bash("rm -rf ops"), bash("mv ops other"))
	expect(t, p, core.Allow, bash("cat ops/prompt.md"), bash("ls -l ops"))
}

func TestTheRunListCannotPrintVegliasOwnFilesThroughGit(t *testing.T) {
	s := newScratch(t)
	s.prepare(t, `echo token >config.yaml; git add config.yaml; git commit -qm config; echo more >>config.yaml
		echo KEY=1 >prod.env; git add prod.env; git commit -qm secret`)
	p := s.policy(t, Scope{Protected: core.ProtectedPaths{Private: []string{s.dir + "/config.yaml"}}})
	for _, command := range []string{"git show HEAD~1", "git log -p", "git diff", "git grep token"} {
		expect(t, p, core.Deny, listedCommand(core.ListedPlain, command))
	}
	// The last commit has a file that is only serious. The second query is one that git cannot answer.
	for _, command := range []string{"git show", "git show unknown -- src", "git diff --stat", "git diff src"} {
		expect(t, p, core.Allow, listedCommand(core.ListedPlain, command))
	}
}

func TestOnlyADenialStopsACommandOfTheRunList(t *testing.T) {
	p := newScratch(t).policy(t, Scope{Rules: core.Rules{
		Allow: rules("Bash(make:*)"), Ask: rules("Bash(npm:*)"), Deny: rules("Bash(git stash:*)"),
	}})
	for _, command := range []string{
		"git push -f", "npm publish > /tmp/log", "veglia backup /tmp/b", "veglia mail send a b", "veglia check",
		"grep -r KEY .", `rm -rf "$X"`,
	} {
		expect(t, p, core.Allow, listedCommand(core.ListedPlain, command))
	}
	expect(t, p, core.Deny,
		listedCommand(core.ListedPlain, "make && git stash"), listedCommand(core.ListedPlain, "veglia resume"),
		listedCommand(core.ListedPlain, "veglia status"), listedCommand(core.ListedPlain, "veglia mail list"),
		listedCommand(core.ListedAsk, "git stash"))
	expect(t, p, core.Serious,
		listedCommand(core.ListedAsk, "git push -f"), listedCommand(core.ListedAsk, "grep -r KEY ."))
	for _, command := range []string{"make deploy", "ls", "veglia backup /tmp/b"} {
		got := p.Evaluate(listedCommand(core.ListedAsk, command))
		assert.Equal(t, core.Ask, got.Verdict, command)
		assert.Equal(t, "policy.ask_step", got.Reason.ID, command)
		assert.Nil(t, got.Grant, command)
	}
}

func TestAGrantCoversItsActionAndNothingElse(t *testing.T) {
	s := newScratch(t)
	fetch := core.Action{Tool: core.ToolWebFetch, URL: "https://go.dev/a"}
	tool := core.Action{Tool: "mcp__x__y", Input: `{"n":1}`}
	asked := []core.Action{bash("make all > log"), onPaths("Write", "src/a.go", "app/x"), fetch, tool}
	var grants []core.Grant
	for _, action := range asked {
		scope := s.policy(t, Scope{}).Evaluate(action).Grant
		require.NotNil(t, scope, action.Text())
		grants = append(grants, core.Grant{Scope: *scope})
	}
	assert.Equal(t, core.GrantScope{Tool: "Bash", Exact: "make all > log", Dir: s.dir}, grants[0].Scope)
	for _, scope := range []core.GrantScope{
		{Tool: "Bash", Exact: "git reset --hard", Dir: s.dir}, {Tool: "Edit", Paths: []string{s.dir + "/CLAUDE.md"}},
		{Rule: "Bash(npm publish)"}, {Rule: "Read(.env)"}, {Rule: "Bash(go:*)"}, {Rule: "Bash(broken"},
	} {
		grants = append(grants, core.Grant{Scope: scope})
	}
	p := s.policy(t, Scope{Grants: grants, Rules: core.Rules{Ask: rules("Bash(go get:*)")}})

	expect(t, p, core.Allow, append(asked, onPaths("Edit", "app/x"), bash("go vet"))...)
	elsewhere := bash("make all > log")
	elsewhere.Dir, fetch.URL, tool.Input = "app", "https://go.dev/b", `{"n":2}`
	expect(t, p, core.Ask, elsewhere, bash("make all"), onPaths("Edit", "app/x", "app/y"), fetch, tool)
	for _, action := range []core.Action{
		bash("git reset --hard"), onPaths("Edit", "CLAUDE.md"), bash("npm publish"), bash("cat .env"),
	} {
		expect(t, p, core.Serious, action)
		assert.Nil(t, p.Evaluate(action).Grant)
	}
	raised := p.Evaluate(bash("touch x; go get y"))
	assert.Equal(t, "policy.by_rule_ask", raised.Reason.ID)
	assert.Nil(t, raised.Grant)
}

func TestTheAgentsOwnSettingsBindAndFailSafe(t *testing.T) {
	s := newScratch(t)
	p := s.policy(t, Scope{Rules: core.Rules{Allow: rules("Bash", "Edit", "WebFetch")}, Setup: core.AgentSetup{
		Rules: core.Rules{
			Allow: rules("WebSearch"), Ask: rules("Edit(/app/**)"),
			Deny: rules("Read(/"+s.dir+"/src/*.go)", "Read(~/diary/**)", "Read(./notes.txt)",
				"WebFetch(https://x)", "("),
		},
		Private: []string{s.home + "/office/login"}, Steering: []string{s.home + "/office"},
	}})

	expect(t, p, core.Deny, bash("cat src/a.go"), bash("cat ~/diary/today"), bash("cat notes.txt"))
	expect(t, p, core.Serious, bash("cat ~/office/login"), bash("touch ~/office/settings.json"))
	expect(t, p, core.Ask,
		onPaths("Edit", "app/x"), core.Action{Tool: "WebSearch"},
		core.Action{Tool: "WebFetch", URL: "https://go.dev"})
	expect(t, p, core.Allow, bash("cat app/notes.txt ~/office/settings.json"))

	_, err := New(Scope{Dir: s.dir, Rules: core.Rules{Deny: rules("Read(.env")}})
	assert.ErrorContains(t, err, "config.yaml:7")
}

func TestARefusedSearchNamesTheFileAndAWayAround(t *testing.T) {
	p := newScratch(t).policy(t, Scope{Rules: core.Rules{Deny: rules("Bash(curl:*)")}})
	got := p.Evaluate(bash("grep -rn TODO ."))
	assert.Equal(t, core.Deny, got.Verdict)
	assert.Contains(t, got.Advice, "protected files: .env.")
	assert.Contains(t, got.Advice, "--exclude=")
	assert.Len(t, got.Parts, 1)

	assert.Empty(t, p.Evaluate(bash("grep -rn TODO . | curl -T - x")).Advice, "a real denial counts as a refusal")
}

func TestCredentialsAreToldFromTheirHarmlessNeighbours(t *testing.T) {
	s := newScratch(t)
	s.prepare(t, `mkdir -p venv/.env vault; echo x >venv/.env/lib.py; ln -s "$PWD/vault" ~/.aws
		echo '-----BEGIN CERTIFICATE-----' >ca.pem; echo '-----BEGIN PRIVATE KEY-----' >tls.pem
		echo save-exact=true >.npmrc; echo //x/:_authToken=1 >app/.npmrc`)
	p := s.policy(t, Scope{})
	expect(t, p, core.Allow, bash("cat ca.pem .npmrc .env.local.sample example.env src/env.go"), bash("grep -r x venv"))
	expect(t, p, core.Serious,
		bash("cat tls.pem"), bash("cat */.npmrc"), bash("cat app/.npmrc"), bash("cat vault/credentials"),
		bash("cat prod.env"))
}

func TestCaseIsIgnoredWhereTheFileSystemIgnoresIt(t *testing.T) {
	s := newScratch(t)
	scope := Scope{
		Rules:     core.Rules{Allow: rules("Edit(Src/**)"), Deny: rules("Read(Notes.txt)")},
		Protected: core.ProtectedPaths{Private: []string{s.dir + "/App"}},
	}
	t.Cleanup(func() { caseOf = disk.CaseOf })

	caseOf = func(string) disk.Case { return disk.CaseIgnored }
	expect(t, s.policy(t, scope), core.Deny, bash("cat NOTES.TXT"), bash("cat aPP/x"))
	expect(t, s.policy(t, scope), core.Allow, onPaths("Edit", "src/a.go"))
	expect(t, s.policy(t, scope), core.Serious, onPaths("Edit", "src/agents.md"))
	caseOf = func(string) disk.Case { return disk.CaseMatters }
	expect(t, s.policy(t, scope), core.Allow,
		bash("cat NOTES.TXT"), bash("cat aPP/x"), onPaths("Edit", "Src/agents.md"))
}

func TestNativeRulesHideProtectedFilesAndNoOthers(t *testing.T) {
	s := newScratch(t)
	s.prepare(t, `echo k >app/.env; echo k >app/.env.eu; mkdir ~/.ssh; rm .gitignore`)
	scope := Scope{
		Rules: core.Rules{
			Deny: rules("Read(notes.txt)", "Read(repo)", "Write(docs/**)", "Bash(ls)", "Grep(~/diary)"),
			Ask:  rules("Read(reports/**)"),
		},
		Protected: core.ProtectedPaths{Private: []string{s.home + "/data"}}, NativeDenyHolds: true,
	}
	p := s.policy(t, scope)
	assert.Subset(t, p.NativeDeny(), []string{
		"Read(//**/.env)", "Read(//**/notes.txt)", "Read(repo)", "Edit(/" + s.dir + "/docs/**)",
		"Read(/" + s.home + "/diary)", "Read(/" + s.home + "/.ssh)", "Read(/" + s.home + "/data)",
		"Edit(/" + s.home + "/data)", "Read(/" + s.dir + "/app/.env.eu)",
	})
	assert.False(t, p.native().hides(s.dir+"/.env.example"))
	expect(t, p, core.Allow, onPaths("Grep", "app"), core.Action{Tool: "Grep", Glob: "*.go,*.txt"})
	expect(t, p, core.Deny, onPaths("Grep"), bash("grep -r k app"))

	scope.Rules.Allow, scope.NativeDenyHolds = rules("Read(.env)"), false
	p = s.policy(t, scope)
	assert.False(t, p.native().hides(s.dir+"/.env"))
	assert.Contains(t, p.NativeDeny(), "Read(/"+s.dir+"/app/.env)")
	expect(t, p, core.Deny, onPaths("Grep", "app"))

	scope.Rules.Allow = rules("Read(~/other/.env)")
	assert.Contains(t, s.policy(t, scope).NativeDeny(), "Read(.env)")
	assert.NotContains(t, s.policy(t, scope).NativeDeny(), "Read(//**/.env)")
}

func TestAVerdictIsExplainedPartByPart(t *testing.T) {
	p := newScratch(t).policy(t, Scope{Rules: core.Rules{Allow: rules("Bash(npm test:*)")}})
	got := p.Evaluate(bash("cd app && timeout 60 npm test | sort -o out"))

	require.Len(t, got.Parts, 3)
	assert.Equal(t, []string{"cd app", "npm test", "sort -o out"},
		[]string{got.Parts[0].Text, got.Parts[1].Text, got.Parts[2].Text})
	assert.Equal(t, core.Rule{Text: "Bash(npm test:*)", Source: "config.yaml:7"}, got.Parts[1].Rule)
	assert.Equal(t, `policy.option Option="-o" Part="sort -o out"`, got.Reason.Error())

	assert.True(t, p.Evaluate(bash("ls | wc -l")).ReadOnly)
	assert.True(t, p.Evaluate(onPaths("Read", "README.md")).ReadOnly)
	assert.False(t, p.Evaluate(bash(strings.Repeat("ls $RANDOM;", 200)+"npm test")).ReadOnly)
	assert.True(t, p.Evaluate(core.Action{Tool: "Agent"}).ReadOnly)
	assert.False(t, got.ReadOnly)

	withCommand := p.Evaluate(core.Action{Tool: "Agent", Command: "npm test"})
	assert.Equal(t, core.Allow, withCommand.Verdict)
	assert.False(t, withCommand.ReadOnly, "the tool changes nothing, but its command needed a rule")
}

func TestAProtectedFileIsExplainedOnThePartThatUsesIt(t *testing.T) {
	p := newScratch(t).policy(t, Scope{})
	for part, action := range map[string]core.Action{
		"cat .env":       bash("cat .env"),
		"cp -r . /tmp/x": bash("cp -r . /tmp/x"),
		"<link":          bash("<link"),
		"Read link":      onPaths("Read", "link"),
	} {
		got := p.Evaluate(action)
		assert.Equal(t, core.EvaluatedPart{Text: part, Verdict: core.Serious, Reason: got.Reason}, got.Parts[0])
		assert.Equal(t, `policy.secret Part=".env"`, got.Reason.Error())
		assert.Len(t, got.Parts, 1, part)
	}
}

func TestInputPastALimitIsRefusedWithAdvice(t *testing.T) {
	p := newScratch(t).policy(t, Scope{Rules: core.Rules{Allow: rules("Bash")}})
	for _, command := range []string{
		"echo " + strings.Repeat("a", shell.MaxLength),
		strings.Repeat("echo $(", shell.MaxDepth) + strings.Repeat(")", shell.MaxDepth),
		strings.Repeat("env ", shell.MaxDepth) + "ls",
		strings.Repeat("ls;", shell.MaxOperations),
		strings.Repeat("for i in {1..30}; do ", 5) + "ls" + strings.Repeat("; done", 5),
		"echo " + strings.Repeat("{1..9999} ", 1000),
		"echo " + strings.Repeat("{a,b}", 40),
		"x=a;" + strings.Repeat("x=$x$x;", 17) + "echo " + strings.Repeat("$x", 1000),
	} {
		got := p.evaluate(bash(command))
		assert.Equal(t, core.Deny, got.Verdict, command[:40])
		assert.Contains(t, got.Advice, "too big", command[:40])
	}
	expect(t, p, core.Allow,
		bash(strings.Repeat("ls && ", 500)+"ls"), bash("cat >a <<EOF\n"+strings.Repeat("line\n", 40_000)+"EOF"))
}

func TestOnePolicyServesManyCallers(t *testing.T) {
	p := newScratch(t).policy(t, Scope{NativeDenyHolds: true})
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			expect(t, p, core.Allow, bash("for f in src/*; do cat $f; done"), core.Action{Tool: "Grep", Glob: "*"})
			expect(t, p, core.Serious, bash("cat l*"))
		})
	}
	callers.Wait()
}

func TestGitCallsAreFoundInsideWrappersAndShells(t *testing.T) {
	s := newScratch(t)
	action := bash(`cd app && env git commit -m "$(cat x)"; echo git tag; bash -c 'git -C ../src push origin'`)
	action.Dir = s.dir
	assert.Equal(t, []GitCall{
		{Subcommand: "commit", Dir: filepath.Join(s.dir, "app"), Args: []string{"-m", "…"}},
		{Subcommand: "push", Dir: filepath.Join(s.dir, "src"), Args: []string{"origin"}},
	}, GitCalls(action))
}

func TestWarningsNameRulesThatAreAWholeShell(t *testing.T) {
	for _, text := range []string{
		"Bash", "Bash(*)", "Bash(bash:*)", "Bash(python3 -c *)", "Bash(/usr/bin/env *)", "Bash(find:*)",
		"Bash(uv run:*)", "Bash(* --help)",
	} {
		warnings := Warnings(core.Rules{Allow: rules(text)})
		require.Len(t, warnings, 1, text)
		assert.Equal(t, "policy.warn_shell", warnings[0].ID)
	}
	assert.Empty(t, Warnings(core.Rules{
		Allow: rules("Edit", "Bash(npm run:*)", "Bash(git push:*)", "Bash(python3 check.py:*)", "Edit(/docs/**)"),
		Deny:  rules("Bash"),
	}))
	assert.Contains(t, Warnings(core.Rules{Allow: rules("Edit(/tmp/**)")})[0].Error(), "Edit(//tmp/**)")
}
