package policy

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// copied is a checkout at ~/code/app with a private copy. The data folder is in one that holds credentials.
type copied struct {
	scratch
	data  string
	place core.CopyPlace
}

var (
	withMounts    = core.SandboxView{Level: core.LevelFull, HoldsCommands: true, Temp: "/scratch", Home: "/nowhere"}
	withoutMounts = core.SandboxView{Level: core.LevelFiles}
)

func newCopied(t *testing.T) copied {
	c := copied{scratch: newScratch(t)}
	c.data = c.home + "/.aws/veglia"
	c.place = core.CopyPlace{Root: c.data + "/copies/a/work/app", Original: c.home + "/code/app"}
	c.prepare(t, `mkdir -p ~/code/lib ~/.aws/veglia/copies/{a/work,b}; cp -a . ~/code/app; cd ~/code/app
		git config user.name O; git config user.email o@example.org
		echo x | tee ../lib/x ~/.aws/veglia/{db,copies/a/index,copies/b/x} prompt.md config.yaml CLAUDE.md >src/a.sql
		git add prompt.md config.yaml CLAUDE.md; git commit -qm Files; ln -s code ~/linked; cp -a . `+c.place.Root)
	c.dir = c.place.Root
	return c
}

func (c copied) policy(t *testing.T, scope Scope) *Policy {
	scope.Copy = c.place
	scope.Protected = core.ProtectedPaths{
		Private: []string{c.data, c.place.Original + "/config.yaml"}, Named: []string{c.place.Original + "/prompt.md"},
	}
	return c.scratch.policy(t, scope)
}

func TestRulesMeanInACopyWhatTheyMeanInTheCheckout(t *testing.T) {
	t.Parallel()
	c := newCopied(t)
	checkout := copied{scratch: scratch{dir: c.place.Original, home: c.home}, data: c.data}
	checkout.place.Original = c.place.Original
	actions := func(dir string) []core.Action {
		return []core.Action{
			onPaths("Edit", "src/a.go"), onPaths("Edit", dir+"/README.md"), onPaths("Read", "src/a.sql"),
			onPaths("Read", ".env"), onPaths("Edit", "prompt.md"), onPaths("Read", "config.yaml"),
			onPaths("Write", "../lib/x"), onPaths("Write", "~/code/app/src/b.go"), onPaths("Read", "~/linked/app/.env"),
			bash("cat ~/code/app/src/a.sql"), bash("cd ~/code/app && echo x >src/c.go"), bash(dir + "/run.sh now"),
			bash("grep -r x src"), bash("cat ~/.aws/veglia/db"),
		}
	}
	for _, text := range []string{
		"Edit", "Edit(src/**)", "Edit(~/code/**)", "Edit(~/code/*/src/*.go)", "Edit(~/linked/app/src)", "Edit(../lib)",
		"Edit(../app/README.md)", "Edit(~/.aws/**)", "Read(~/code/app/.env)", "Read(.env)", "Read(*.sql)", "Edit(/src)",
		"Read(/" + c.place.Original + "/src/**)", "Read(~/**/a.sql)", "Read(work)",
		"Bash(" + c.place.Original + "/run.sh:*)",
	} {
		for _, all := range []core.Rules{{Allow: rules(text)}, {Deny: rules(text), Allow: rules("Edit")}} {
			scope := Scope{Rules: all, Sandbox: withMounts}
			there, here := checkout.policy(t, scope), c.policy(t, scope)
			for i, action := range actions(c.dir) {
				want, got := there.evaluate(actions(checkout.dir)[i]), here.evaluate(action)
				assert.Equal(t, []any{want.Verdict, want.Reason, want.Grant}, []any{got.Verdict, got.Reason, got.Grant},
					"%s under %v", action.Text(), all)
			}
		}
	}
}

func TestAGrantFromTheCheckoutHoldsInACopy(t *testing.T) {
	t.Parallel()
	c := newCopied(t)
	p := c.policy(t, Scope{Grants: []core.Grant{
		{Scope: core.GrantScope{Tool: core.ToolBash, Exact: "make", Dir: c.home + "/linked/app/src"}},
		{Scope: core.GrantScope{Tool: core.ToolEdit, Paths: []string{c.place.Original + "/src/a.go"}}},
	}})

	expect(t, p, core.Allow, core.Action{Tool: core.ToolBash, Command: "make", Dir: c.dir + "/src"},
		onPaths("Edit", "src/a.go"))
	expect(t, p, core.Ask, bash("make"), onPaths("Edit", "src/b.go"))
}

func TestNoRuleLetsARunInACopyChangeTheCheckout(t *testing.T) {
	t.Parallel()
	c := newCopied(t)
	const checkout = "~/code/app"
	allow := rules("Bash", "Edit(~/**)", "Edit(~/code/app/README.md)", "Bash(rm ~/code/app/README.md)",
		"Outside(touch ~/code/app/x)")
	actions := []core.Action{
		onPaths("Edit", checkout+"/README.md"), onPaths("Write", "~/linked/app/.git/x"),
		bash("echo x >" + checkout + "/x"), bash("rm " + checkout + "/README.md"),
		bash("git -C " + checkout + " commit"), bash("cd " + checkout + " && make"),
		bash("make -C " + checkout), bash("find " + checkout + " -delete"), bash("touch ~/code/app/x"),
		bash("git push " + checkout + " HEAD:topic"), bash("git push file://" + c.place.Original + " HEAD:topic"),
		bash("git --git-dir=" + c.place.Original + "/.git branch x"), bash("git worktree add " + checkout + "/tree"),
		bash("GIT_DIR=" + c.place.Original + "/.git git branch x"), bash("cp README.md " + checkout),
		bash("git --work-tree " + checkout + " checkout ."),
		bash("mv README.md " + checkout + "/"), bash("npm install --prefix=" + c.place.Original),
		bash("tar -xf a.tar -C " + checkout), bash("sed -i s/a/b/ " + checkout + "/*.md"),
	}
	refuses := func(view core.SandboxView, action core.Action) {
		got := c.policy(t, Scope{Rules: core.Rules{Allow: allow}, Sandbox: view}).evaluate(action)
		assert.Equal(t, []any{core.Deny, true}, []any{got.Verdict, strings.Contains(got.Advice, c.place.Root)},
			"%s at the level %q", action.Text(), view.Level)
	}
	for _, action := range actions {
		refuses(core.SandboxView{}, action)
		refuses(withoutMounts, action)
		if action.Route = core.ToOutside; action.Command != "" {
			refuses(withMounts, action)
		}
	}
	refuses(core.SandboxView{}, bash("rm -r ~/code"))
	refuses(withoutMounts, bash("cat "+checkout+"/README.md"))
	off := c.policy(t, Scope{})
	expect(t, c.policy(t, Scope{Rules: core.Rules{Allow: allow}}), core.Allow,
		bash("git --git-dir="+c.dir+"/.git branch x"), bash("GIT_DIR=.git git branch x"))
	expect(t, off, core.Allow, bash("cat "+checkout+"/README.md"), bash("git -C "+checkout+" status"))
	assert.Contains(t, off.evaluate(bash("cat ../lib/x")).Advice, c.home+"/code/lib/x")
}

func TestTheAgentsOwnProgramIsDeniedTheDataFolderButNotTheCopy(t *testing.T) {
	t.Parallel()
	c := newCopied(t)
	p := c.policy(t, Scope{Rules: core.Rules{Deny: rules("Read(~/code/*/src/*.sql)", "Read(docs/**)")}})
	isDenied := func(name string) bool {
		for _, text := range p.NativeDeny() {
			parsed, err := rule.Parse(core.Rule{Text: text})
			require.NoError(t, err)
			located := parsed.NarrowPath(rule.Anchors{Dir: c.dir, Home: c.home})
			if parsed.Tool == core.ToolRead && located.Matches(name) {
				return true
			}
		}
		return false
	}

	assert.False(t, isDenied(c.dir+"/src/a.go"))
	for _, name := range []string{
		"../../index", "../../../b/x", "../../../../db", ".env", "config.yaml", "src/a.sql", "docs/a",
	} {
		assert.True(t, isDenied(filepath.Join(c.dir, name)), name)
	}
	expect(t, p, core.Deny, bash("cat ../../index"), bash("grep -r x ../.."), onPaths("Grep", c.data))
}

func TestLocalInACopyLeavesToLandingWhatItHolds(t *testing.T) {
	t.Parallel()
	c := newCopied(t)
	c.prepare(t, "echo x >CLAUDE.local.md")
	p := c.policy(t, Scope{Rules: core.Rules{Allow: rules("Local")}, Sandbox: withMounts})

	expect(t, p, core.Allow, bash("git reset --hard HEAD~"), bash("git stash"), bash("git branch -D x"),
		bash("git checkout src/a.go"), bash("git clean -fdx"), onPaths("Edit", "CLAUDE.md"),
		onPaths("Edit", "prompt.md"))
	expect(t, p, core.Serious, bash("rm -rf .git"), onPaths("Edit", ".claude/CLAUDE.md"),
		onPaths("Edit", ".git/config"), onPaths("Edit", "CLAUDE.local.md"))
	expect(t, c.policy(t, Scope{Rules: core.Rules{Allow: rules("Edit")}}), core.Serious, onPaths("Edit", "CLAUDE.md"))
}

func TestAPushWithNoSandboxIsJudgedByWhatItPublishes(t *testing.T) {
	t.Parallel()
	c := newCopied(t)
	c.prepare(t, `for dir in ~/code/app .; do git -C $dir update-ref refs/remotes/origin/main HEAD~; done
		git branch private; git clean -fdxq; git checkout -qf -b work HEAD~
		echo y >new; git add new; git commit -qm Mine`)
	p := c.policy(t, Scope{Rules: core.Rules{Allow: rules("Bash", "Bash(git push origin private)")}})

	expect(t, p, core.Allow, bash("git push origin work"), bash("git add -A && git commit -m x && git push"),
		bash("git push -n origin private"))
	expect(t, p, core.Serious, bash("git push --all"), bash("git push elsewhere work"), bash(`git push origin "$X"`))
	got := p.evaluate(bash("git push origin private"))
	assert.Equal(t, "confine.publishes_owners", got.Reason.ID)
	assert.Contains(t, got.Reason.Error(), " Files")

	expect(t, p, core.Serious, bash("git merge private && git push"), bash("git checkout private && git push"))
	expect(t, p, core.Allow, bash("git checkout -b topic && git checkout no/such.go && git push origin topic"))

	c.prepare(t, "echo x >AGENTS.md")
	expect(t, p, core.Allow, bash("git push origin work"), bash("git status && git push && git log -1"))
	expect(t, p, core.Serious, bash("git add -A && git commit -m x && git push"))

	c.prepare(t, "git worktree add -q ~/tree private")
	expect(t, p, core.Serious, bash("cd ~/tree && git push"))
}

func TestAPushIsSeriousHoweverACredentialGetsIntoIt(t *testing.T) {
	t.Parallel()
	c := newCopied(t)
	c.prepare(t, "for dir in ~/code/app .; do git -C $dir update-ref refs/remotes/origin/main HEAD; done")
	p := c.policy(t, Scope{Rules: core.Rules{Allow: rules("Bash")}})
	start := "git reset -q --hard origin/main; git clean -fdxq\n" +
		"leak() { echo ghp_" + strings.Repeat("q7Zk", 9) + " >>$1; }\n"
	const merging = "git checkout -qB side; echo 1 >new; git add new; git commit -qm Side; git checkout -q -\n" +
		"git merge -q --no-ff --no-commit side; echo 2 >>new\n"

	for _, script := range []string{
		"leak README.md", "leak new; git add new", "leak README.md; git add -u; git restore -s HEAD README.md",
		"echo '*.md -diff' >.gitattributes; leak README.md; git add -A; git commit -qm x",
		merging + "leak new; git commit -qam Merge",
	} {
		c.prepare(t, start+script)
		action := bash("git commit -m x; git push")
		action.Listed = core.ListedPlain
		assert.Equal(t, "confine.publishes_sensitive", p.evaluate(action).Reason.ID, script)
	}
	// What a merge takes from the remote is published already.
	c.prepare(t, start+`git checkout -qB side; leak README.md; git commit -qam Theirs
		git update-ref refs/remotes/origin/side HEAD; git checkout -q -
		git merge -q --no-ff --no-commit side; echo 2 >>README.md; git commit -qam Merge`)
	expect(t, p, core.Allow, bash("git push"))
}

func TestTheOwnersCommitIsKnownAfterARunHasRewrittenIt(t *testing.T) {
	t.Parallel()
	c := newCopied(t)
	c.place.Base = "HEAD"
	c.prepare(t, `for dir in ~/code/app .; do git -C $dir update-ref refs/remotes/origin/main HEAD~; done
		git branch private; git clean -fdxq
		start() { git checkout -qf -b $1 origin/main; echo $1 >new; git add new; git commit -qm Mine; }
		start picked; git commit -q -C private --allow-empty
		start squashed; git merge -q --squash private; git commit -qm Squashed
		start own; echo other >config.txt; git add -A; git commit -qm Other`)
	p := c.policy(t, Scope{Rules: core.Rules{Allow: rules("Bash")}})

	for _, branch := range []string{"picked", "squashed"} {
		got := p.evaluate(bash("git push origin " + branch))
		assert.Regexp(t, `publishes_owners.*\w{7} Files`, got.Reason.Error(), branch)
	}
	expect(t, p, core.Allow, bash("git push origin own"))
}

func TestSensitiveFilesAreKnownByTheirPathsAndAddedLines(t *testing.T) {
	t.Parallel()
	c := newCopied(t)
	c.prepare(t, `cd ~/code/app; git config core.hooksPath tools/hooks; mkdir -p tools/hooks
		ln -s ../../scripts/check tools/hooks/pre-commit; ln -s docs/rules.md GEMINI.md`)
	random := strings.Repeat("q7Zk", 9)
	key := "-----BEGIN PRIVATE KEY-----\n" + random + random + "\n"
	// After a crash there may be no copy.
	c.dir, c.place.Root = c.place.Original+"/src", ""
	p := c.policy(t, Scope{
		Rules: core.Rules{
			Allow: rules("Edit", "Edit(AGENTS.md)", "Edit(../.circleci/**)", "Edit(../config.yaml)"),
			Ask:   rules("Edit", "Edit(migrations/**)"), Deny: rules("Edit(*.sql)"),
		},
		Grants: []core.Grant{{Scope: core.GrantScope{Tool: "Edit", Paths: []string{c.place.Original + "/.envrc"}}}},
		OwnersCommands: func() []core.Action {
			return []core.Action{{
				Dir: c.place.Original,
				Command: "grep -q x TODO.md && timeout 9 ./bin/due TODO.md; sh -e bin/sync.sh; " +
					"cd src; python3 -u due.py a.go",
			}}
		},
	})

	for want, files := range map[core.Sensitivity]map[string]string{
		core.RunsLater: {
			"web/claude.MD": "", "AGENTS.md": "", ".GitHub/workflows/ci.yml": "", ".circleci/config.yml": "",
			"a/.envrc": "", ".gitmodules": "", "tools/hooks/pre-push": "", "scripts/check": "", "docs/rules.md": "",
			"prompt.md": "", "config.yaml": "", "a/.claude/settings.json": "", "testdata/a.git/config": "",
			"bin/due": "", "bin/sync.sh": "", "src/due.py": "", ".github/instructions/go.instructions.md": "",
		},
		core.HoldsCredential: {
			"web/.env": "", "deploy/id_rsa": "", "server.pem": key, "main.go": `const apiKey = "` + random + `"`,
			"a_test.go": "ghp_" + random, "db.yaml": "url: postgres://app:" + random + "@db.internal/app", "a.txt": key,
		},
		core.NotAllowed: {"src/Migrations/1.txt": "", "db/a.sql": ""},
		"": {
			"src/AGENTS.md": "", ".envrc": "", "src/a.go": `token := os.Getenv("GITHUB_TOKEN")`, ".env.example": "KEY=",
			"testdata/key.pem": key, "cert.pem": "-----BEGIN CERTIFICATE-----", "migrations/1.txt": "",
			"package-lock.json": `"js-token": "` + random + `"`, "README.md": "AKIAIOSFODNN7EXAMPLE",
			"compose.yaml": "url: postgres://postgres:postgres@db/app\npassword: ${DATABASE_PASSWORD_FOR_APP}",
			"b.go":         `const tokenHeader, secret = "X-Token", "oauth2_client_secret_name"`, "src/config": "",
			"TODO.md": "",
		},
	} {
		for name, added := range files {
			assert.Equal(t, want, p.Sensitivity(name, func() []byte { return []byte(added) }), name)
		}
	}
}

func TestTheFilesThatACopyNeedsAreThoseOfExactRules(t *testing.T) {
	home := disk.Real(t.TempDir())
	require.NoError(t, errors.Join(os.MkdirAll(home+"/app/data", 0o700), os.Mkdir(home+"/app/reports", 0o700)))
	named := NamedFiles(core.Rules{Deny: rules("Read(x)"), Allow: rules(
		"Read(.env)", "Read(data)", "Edit(~/app/a/b)", "Edit", "Read(*.sql)", "Edit(docs/**)", "Edit(reports)",
	)}, home+"/app", home)
	assert.Equal(t, []string{home + "/app/.env", home + "/app/data", home + "/app/a/b"}, named)
}
