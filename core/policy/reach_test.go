package policy

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func (s scratch) reach(t testing.TB, scope Scope) core.Reach {
	reach, troubles := s.sandboxed(t, scope).Reach()
	assert.Empty(t, troubles)
	return reach
}

// expectAccess checks paths that start at the job's folder, or with ~.
func (s scratch) expectAccess(t *testing.T, reach core.Reach, want core.Access, names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(s.dir, name)
		if rest, ok := strings.CutPrefix(name, "~"); ok {
			path = s.home + rest
		}
		assert.Equal(t, want, reach.Access(s.dir, path), name)
	}
}

func TestTheReachShowsWhatRulesAndGrantsName(t *testing.T) {
	s := inSandbox(t)
	s.prepare(t, `mkdir ~/out ~/granted; touch ~/notes/b.txt ~/one ~/two; ln -s ~/other ~/out/latest; ln -s ~/other up`)
	scope := allowing("Read(~/notes/*.md)", "Edit(~/out/**)", "Read(~/out/latest/**)", "Read(up/**)", "Read", "Edit")
	scope.Grants = []core.Grant{
		{Scope: core.GrantScope{Rule: "Read(~/granted/**)"}},
		{Scope: core.GrantScope{Tool: core.ToolEdit, Paths: []string{s.home + "/one"}}},
	}
	reach := s.reach(t, scope)
	s.expectAccess(t, reach, core.Writable, "README.md", ".git/index", "~/out/new", "~/one")
	s.expectAccess(t, reach, core.Readable, "~/notes/a.md", "~/granted/x", "CLAUDE.md")
	s.expectAccess(t, reach, core.NotShown, "~/notes/b.txt", "~/two", "~/other/sub/b.txt")
	s.expectAccess(t, reach, core.Hidden, ".env", "~/.ssh/id_rsa", "~/data/db")
}

func TestNoRuleIsWideEnoughForCredentials(t *testing.T) {
	s := inSandbox(t)
	s.prepare(t, `mkdir -p ~/.aws/sso ~/.agent ~/vault; touch ~/.aws/config ~/.aws/credentials ~/.agent/login ~/data/db
		touch ~/.bashrc ~/vault/plain ~/other/CLAUDE.md; ln -s ~/vault/plain app/.env
		mkdir -p ~/other/target/classes; touch ~/other/target/classes/credentials.json`)
	t.Chdir(s.home)
	socket, err := net.Listen("unix", "notes/s")
	require.NoError(t, err)
	defer socket.Close()
	scope := allowing("Edit(~/**)", "Read(~/.aws/config)", "Read(~/.aws/sso/**)", "Read(~/.ssh)", "Read(~/data/db)",
		"Read(~/.agent/login)", "Read(.env)")
	scope.Setup.Private = []string{s.home + "/.agent/login"}
	scope.Grants = []core.Grant{{Scope: core.GrantScope{Rule: "Read(~/.aws/credentials)"}}}
	reach := s.reach(t, scope)

	s.expectAccess(t, reach, core.Hidden, "~/.aws/credentials", "~/.aws/sso/x", "~/.ssh/id_rsa", "~/other/.env",
		"~/data/db", "~/.agent/login", "~/notes/s", "~/vault/plain", "~/other/target/classes/credentials.json")
	s.expectAccess(t, reach, core.Readable, "~/.aws/config", "~/.bashrc", "~/other/CLAUDE.md", "~/other/.git/config",
		"~/other/.git/hooks/pre-commit")
	s.expectAccess(t, reach, core.Writable, "~/notes/a.md", "~/other/.git/index", ".env")
}

func TestWhatCannotBeSearchedIsHiddenAndTheOwnerIsTold(t *testing.T) {
	s := inSandbox(t)
	defer func(before int) { maxReachEntries = before }(maxReachEntries)
	maxReachEntries = 0
	reach, troubles := s.sandboxed(t, allowing("Read(~/other/**)")).Reach()
	s.expectAccess(t, reach, core.Hidden, "~/other/sub/b.txt", "~/other/.env")
	s.expectAccess(t, reach, core.Writable, "src/a.go")
	require.Len(t, troubles, 1)
	assert.Equal(t, "policy.too_wide", troubles[0].ID)
}

func TestProhibitedFilesAreHiddenOrFrozen(t *testing.T) {
	s := inSandbox(t)
	s.prepare(t, `mkdir -p private node_modules/p/.claude; touch private/x node_modules/p/{a.sql,test.key,CLAUDE.md}`)
	reach := s.reach(t, Scope{Rules: core.Rules{
		Allow: rules("Local", "Read(~/notes/**)"), Ask: rules("Edit(app/**)", "Edit(migrations/**)"),
		Serious: rules("Read(private/**)"), Deny: rules("Read(*.sql)", "Read(reports/**)", "Read(~/notes/a.md)"),
	}})
	s.expectAccess(t, reach, core.Hidden, "private/x", "node_modules/p/a.sql", "~/notes/a.md",
		"reports/night/2027-01-01/r.md")
	assert.NotContains(t, reach.Hidden, s.dir+"/reports", "git would take its tracked files for deleted")
	s.expectAccess(t, reach, core.Readable, "app/x", "app/new", "migrations/1")
	s.expectAccess(t, reach, core.Writable, "src/a.go", "node_modules/p/test.key", "node_modules/p/CLAUDE.md")
}

func TestOnlyWhatGitLacksOfATrackedSecretIsHidden(t *testing.T) {
	s := inSandbox(t)
	s.prepare(t, `echo sample | tee app/test.key >app/.env.local; git add app; git commit -qm keys
		echo dummy >app/.env.local`)
	reach := s.reach(t, allowing("Local"))
	s.expectAccess(t, reach, core.Writable, "app/test.key")
	s.expectAccess(t, reach, core.Hidden, "app/.env.local")
	assert.Equal(t, map[string][]byte{s.dir + "/app/.env.local": []byte("sample\n")}, reach.StandIns)
}

func TestAJobThatMayNotEditWritesOnlyWhatItsCommandsNeed(t *testing.T) {
	s := inSandbox(t)
	s.prepare(t, "mkdir -p app/build; echo build >>.gitignore")
	denying := func(allow ...string) core.Reach {
		return s.reach(t, Scope{Rules: core.Rules{Allow: rules(allow...), Deny: rules("Edit")}})
	}
	reviewer, local, tester := denying("Edit(~/notes/**)"), denying("Local"), denying("Bash(make test)")
	s.expectAccess(t, reviewer, core.Readable, "README.md", "new", "app/build/x", "~/notes/a.md")
	s.expectAccess(t, local, core.Readable, "README.md", "new", "app/x")
	s.expectAccess(t, local, core.Writable, "app/build/x", ".git/index")
	s.expectAccess(t, tester, core.Readable, "README.md", "src/new", "app/x")
	s.expectAccess(t, tester, core.Writable, "app/build/x", "coverage/x")

	asking := s.reach(t, Scope{Rules: core.Rules{Ask: rules("*")}})
	s.expectAccess(t, asking, core.Writable, "README.md")
	s.expectAccess(t, asking, core.Hidden, ".env")
}

func TestAChildReachesNothingThatItsParentCannot(t *testing.T) {
	s := inSandbox(t)
	child := s.reach(t, allowing("Read(~/.ssh/id_rsa)", "Edit(~/notes/**)", "Read(.env)", "Edit(CLAUDE.md)"))
	s.expectAccess(t, child, core.Readable, "~/.ssh/id_rsa")
	parent := s.reach(t, allowing("Read(~/**)"))
	for _, both := range []core.Reach{child.Narrowed(s.dir, parent), parent.Narrowed(s.dir, child)} {
		s.expectAccess(t, both, core.Hidden, "~/.ssh/id_rsa", ".env")
		s.expectAccess(t, both, core.Readable, "~/notes/a.md", "CLAUDE.md")
		s.expectAccess(t, both, core.NotShown, "~/other/sub/b.txt")
	}
}

func TestWhatOnlyRootMayReadInTheSystemsSettingsIsHidden(t *testing.T) {
	s := inSandbox(t)
	s.prepare(t, `mkdir -p ~/etc/vpn; touch ~/etc/{hosts,sudoers,ssh_host_rsa_key,named,vpn/conf}
		chmod -R a+rX ~/etc; chmod o= ~/etc/{sudoers,named,vpn}`)
	defer func(before map[string]int) { settingsFolders = before }(settingsFolders)
	settingsFolders = map[string]int{s.home + "/etc": 0}
	scope := allowing("Read(~/etc/named)")
	scope.Sandbox = core.SandboxView{Level: core.LevelFull, ReadOnly: []string{s.home + "/etc"}}
	reach, _ := s.policy(t, scope).Reach()
	s.expectAccess(t, reach, core.Hidden, "~/etc/sudoers", "~/etc/ssh_host_rsa_key", "~/etc/vpn/conf")
	s.expectAccess(t, reach, core.NotShown, "~/etc/hosts")
	s.expectAccess(t, reach, core.Readable, "~/etc/named")

	scope.Rules.Allow = rules("Read(~/etc/named)", "Bash(head ~/etc/sudoers)")
	p := s.policy(t, scope)
	expect(t, p, core.Serious, bash("cat ~/etc/vpn/conf"), bash("grep x ~/etc/sudoers"), bash("grep -r x ~/etc/vpn"),
		onPaths("Read", "~/etc/vpn/conf"), onPaths("Grep", "~/etc/vpn"))
	expect(t, p, core.Allow, bash("cat ~/etc/hosts ~/etc/named"), bash("head ~/etc/sudoers"))
	assert.Empty(t, p.evaluate(bash("find ~/etc/vpn -type f | xargs cat")).Needs.Reads)

	scope.Rules.Allow, scope.Sandbox.HoldsCommands = rules("Local"), true
	local := s.policy(t, scope).evaluate(bash("cat ~/etc/vpn/conf"))
	assert.Equal(t, core.Allow, local.Verdict)
	assert.Empty(t, local.Needs.Reads)
	assert.Contains(t, local.Needs.Hint, "The sandbox hides")
}

func TestAToolsSettingsAreSecretIfTheyHoldACredential(t *testing.T) {
	s := inSandbox(t)
	s.prepare(t, `mkdir -p ~/.cargo ~/.config/{go,pip,uv} ~/.pip; ln -s notes/bun ~/.bunfig.toml
		printf 'retry = 3\ntoken = "dummy"\n' | tee ~/.yarnrc{,.yml} ~/notes/bun ~/.cargo/config.toml >~/other/uv.toml
		echo url=https://me:dummy@example.org | tee ~/.config/{go/env,pip/pip.conf} >~/.config/uv/uv.toml
		echo url=https://example.org >~/.pip/pip.conf`)
	secret := []string{
		"~/.yarnrc", "~/.yarnrc.yml", "~/notes/bun", "~/.cargo/config.toml", "~/other/uv.toml", "~/.config/go/env",
		"~/.config/pip/pip.conf", "~/.config/uv/uv.toml",
	}
	for _, wide := range []string{"Read(~/**)", "Edit(~/**)"} {
		reach := s.reach(t, allowing(wide))
		s.expectAccess(t, reach, core.Hidden, secret...)
		assert.NotContains(t, reach.Hidden, s.home+"/.pip/pip.conf")
		assert.Equal(t, "retry = 3\n", string(reach.StandIns[s.home+"/notes/bun"]))
	}
	assert.NotContains(t, s.reach(t, allowing("Read(~/.yarn*)")).Read, s.home+"/.yarnrc")
	s.expectAccess(t, s.reach(t, allowing("Read(~/.yarnrc)")), core.Readable, "~/.yarnrc")
	p := s.sandboxed(t, Scope{})
	for _, name := range secret {
		expect(t, p, core.Serious, bash("cat "+name), onPaths("Read", name))
	}
	expect(t, p, core.Allow, bash("cat ~/.pip/pip.conf"))
}

func TestAWideRuleShowsNoTokenInAnotherRepositorysSettings(t *testing.T) {
	s := inSandbox(t)
	s.prepare(t, `git -C ~/other remote add origin https://me:dummy@forge.example/a; git init -q ~/header
		git -C ~/header config http.extraheader 'Authorization: dummy'
		git init -q ~/plain; git -C ~/plain remote add origin ssh://git@forge.example/a`)
	reach := s.reach(t, allowing("Read(~/**)"))
	s.expectAccess(t, reach, core.Hidden, "~/other/.git/config", "~/header/.git/config")
	s.expectAccess(t, reach, core.Readable, "~/plain/.git/config", "~/other/.git/HEAD")
}

// BenchmarkReach has 15,000 tracked files, and 22,500 in node_modules.
func BenchmarkReach(b *testing.B) {
	s := inSandbox(b)
	for top, folders := range map[string]int{"src": 1000, "node_modules": 1500} {
		for i := range folders {
			folder := fmt.Sprintf("%s/%s/p%d/q%d", s.dir, top, i/30, i)
			require.NoError(b, os.MkdirAll(folder, 0o700))
			for j := range 15 {
				require.NoError(b, os.WriteFile(fmt.Sprintf("%s/f%d.js", folder, j), nil, 0o600))
			}
		}
	}
	s.prepare(b, "git add src")
	for name, deny := range map[string][]string{"plain": nil, "prohibitions": {"Read(*.sql)", "Edit(docs/**)"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.reach(b, Scope{Rules: core.Rules{Allow: rules("Local"), Deny: rules(deny...)}})
			}
		})
	}
}
