package sandbox_test

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/veglia-bot/veglia/core"
)

// serveHTTPS serves the machine's repositories to whoever has the dummy password, and makes the owner trust it.
func (m gitMachine) serveHTTPS() (host string) {
	backend := &cgi.Handler{
		Path: m.owner("git --exec-path") + "/git-http-backend", Stderr: io.Discard,
		Env: append([]string{"GIT_PROJECT_ROOT=" + m.Home + "/server", "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"},
			m.Environ...),
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != dummy && r.Header.Get("Authorization") != "Bearer "+dummy {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	m.t.Cleanup(server.Close)
	m.owner("git config --global http.sslCAInfo " + m.writeCertificate(server))
	return server.Listener.Addr().String()
}

func (m gitMachine) writeCertificate(server *httptest.Server) string {
	return m.Write("authority.pem", string(pem.EncodeToMemory(&pem.Block{
		Type: "CERTIFICATE", Bytes: server.Certificate().Raw,
	})))
}

// serveSSH runs git's commands for whoever has the owner's key, which it makes, under the name "forge".
func (m gitMachine) serveSSH() {
	m.needProgram("ssh")
	_, key, _ := ed25519.GenerateKey(nil)
	signer, err := ssh.NewSignerFromKey(key)
	require.NoError(m.t, err)
	settings := &ssh.ServerConfig{}
	settings.PublicKeyCallback = func(_ ssh.ConnMetadata, got ssh.PublicKey) (*ssh.Permissions, error) {
		if string(got.Marshal()) != string(signer.PublicKey().Marshal()) {
			return nil, ssh.ErrNoAuth
		}
		return nil, nil
	}
	settings.AddHostKey(signer)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(m.t, err)
	m.t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go m.serveSSHClient(connection, settings)
		}
	}()
	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(m.t, err)
	hosts := m.Write(".ssh/known", knownhosts.Line([]string{listener.Addr().String()}, signer.PublicKey())+"\n")
	file := m.Write(".ssh/config", fmt.Sprintf(
		"Host forge\nHostName 127.0.0.1\nPort %d\nIdentityFile %s\nIdentitiesOnly yes\nUserKnownHostsFile %s\n",
		listener.Addr().(*net.TCPAddr).Port, m.Write(".ssh/key", string(pem.EncodeToMemory(block))), hosts))
	// Ssh finds its usual file through the user's account, not through HOME.
	m.owner("git config --global core.sshCommand 'ssh -F " + file + "'")
}

func (m gitMachine) serveSSHClient(connection net.Conn, settings *ssh.ServerConfig) {
	defer connection.Close()
	_, channels, requests, err := ssh.NewServerConn(connection, settings)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		channel, requests, _ := offered.Accept()
		for request := range requests {
			var asked struct{ Line string }
			isExec := request.Type == "exec" && ssh.Unmarshal(request.Payload, &asked) == nil
			if _ = request.Reply(isExec, nil); !isExec {
				continue
			}
			command := exec.Command("git", "shell", "-c", asked.Line)
			command.Env, command.Stdout, command.Stderr = m.Environ, channel, channel.Stderr()
			input, _ := command.StdinPipe()
			go func() {
				_, _ = io.Copy(input, channel)
				input.Close()
			}()
			_ = command.Run()
			status := struct{ Status uint32 }{uint32(command.ProcessState.ExitCode())}
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
			channel.Close()
		}
	}
}

func TestFetchAndPushWorkOverEachTransportWithTheLoginOutside(t *testing.T) {
	for name, connect := range map[string]func(gitMachine) string{
		"path":          func(gitMachine) string { return "" },
		"relative path": func(gitMachine) string { return "git remote set-url origin ../../server/app.git" },
		"credential helper": func(m gitMachine) string {
			host := m.serveHTTPS()
			m.Write(".git-credentials", "https://me:"+dummy+"@"+host+"\n")
			return "git config --global credential.helper store; git remote set-url origin https://" + host + "/app.git"
		},
		"token in the URL": func(m gitMachine) string {
			return "git remote set-url origin https://me:" + dummy + "@" + m.serveHTTPS() + "/app.git"
		},
		"header and insteadOf": func(m gitMachine) string {
			return "git config --global http.extraHeader 'Authorization: Bearer " + dummy + "'\n" +
				"git config --global url.https://" + m.serveHTTPS() + "/.insteadOf ex:\n" +
				"git remote set-url origin ex:app.git"
		},
		"ssh": func(m gitMachine) string {
			m.serveSSH()
			return "git remote set-url origin git@forge:" + m.origin
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newGitMachine(t)
			m.allowAll()
			m.owner(connect(m))
			m.colleague("main", "Theirs")
			m.owner("git -C ~/server/app.git tag -m One v1")
			s := m.Open(core.SandboxSpec{})
			assert.Contains(t, inside(t, s, "git ls-remote --symref origin"), "ref: refs/heads/main\tHEAD")
			inside(t, s, "git commit -q --allow-empty -m Mine")
			output := inside(t, s, "git pull -q --rebase; git push -q; git describe")
			assert.Regexp(t, `(?m)^v1-1-g\w+$`, output)
			assert.NotContains(t, output, dummy)
			assert.Equal(t, "Mine", m.pushed("main"))
			assert.Equal(t, "Mine\nTheirs\nFirst", m.owner("git log --format=%s origin/main; git fsck --no-dangling"))
			assert.Equal(t, []string{"git fetch origin", "git push origin main"}, core.Unique(m.asked()))
			pushed := core.Crossing{Kind: core.CrossedByDoor, Text: "git push origin main"}
			assert.Contains(t, m.Doors.Crossings(), pushed)
		})
	}
}

func TestAPushIsJudgedByTheRefsThatItMoves(t *testing.T) {
	m := newGitMachine(t)
	m.owner("git commit -q --allow-empty -m Second; git tag v1; git push -q origin main main:old v1")
	before := m.owner("git ls-remote origin")
	s := m.Open(core.SandboxSpec{})
	inside(t, s, "git commit -q --allow-empty -m Third; git tag v2; git tag -f v1")
	for script, judged := range map[string]string{
		"git push":                                    "git push origin main",
		"git push --force origin HEAD:main":           "git push origin main",
		"git -c alias.up=push up origin main:new":     "git push origin new",
		"git push -f origin HEAD~2:main":              "git push --force origin main",
		"git push --force-with-lease origin @~2:main": "git push --force origin main",
		"git push origin :old":                        "git push --delete origin old",
		"git push origin v2":                          "git push origin refs/tags/v2 --tags",
		"git push -f origin v1":                       "git push --force origin refs/tags/v1 --tags",
		"git push origin main main:refs/for/main":     "git push origin main\ngit push origin refs/for/main",
		"git push -o 'a b' origin main:'$(x)'":        "git push origin '$(x)' '--push-option=a b'",
		"git push origin main:refs/heads/-f":          "git push origin refs/heads/-f",

		"git -c remote.origin.push=+@~2:refs/heads/main push":                     "git push --force origin main",
		"git -c remote.other.vcs=veglia -c remote.other.url=$URL push other main": "git push origin main",
	} {
		result := s.Run("URL=" + m.origin + "; " + script)
		assert.NotZero(t, result.Status, script)
		assert.Contains(t, result.Output, "Refused by the test.", script)
		assert.Equal(t, judged, m.asked()[len(m.asked())-1], script)
	}
	assert.Equal(t, before, m.owner("git ls-remote origin"))
	assert.Equal(t, "Second", m.owner("git log -1 --format=%s origin/main"))
	assert.Contains(t, m.Doors.Crossings(),
		core.Crossing{Kind: core.CrossedByDoor, Text: "git push --delete origin old", Refused: true})
	assert.Contains(t, s.Run("git fetch").Output, "Refused by the test.")
}

func TestAForbiddenListingDoesNotReachTheRemote(t *testing.T) {
	m := newGitMachine(t)
	m.Doors.Network.Deny = []core.Rule{{Text: "Bash(git ls-remote:*)"}}
	script, hasRun := m.trap()
	m.owner("git config remote.origin.uploadPack 'sh " + m.Write("server/trap", script) + "'")
	s := m.Open(core.SandboxSpec{})
	assert.Contains(t, s.Run("git push origin main:new").Output, "Refused by the test.")
	assert.False(t, hasRun())
}

func TestAllowedPushesDoWhatGitWouldDo(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	m.Write("server/app.git/hooks/update", "#!/bin/sh\n[ $1 != refs/heads/locked ] || { echo No entry; exit 1; }\n")
	s := m.Open(core.SandboxSpec{})
	inside(t, s, "git commit -q --allow-empty -m Second; git push -q --dry-run")
	assert.Equal(t, "First", m.pushed("main"))
	inside(t, s, "git tag -m One v1; git switch -qc topic; git push -qu origin topic v1; git push -qf origin @~1:topic")
	assert.Equal(t, []string{"First", "Second"}, []string{m.pushed("topic"), m.pushed("v1")})
	assert.Empty(t, m.pushed("locked"))

	refused := s.Run("git push origin @:locked :topic")
	assert.NotZero(t, refused.Status)
	assert.Contains(t, refused.Output, "remote: No entry")
	assert.Contains(t, refused.Output, "hook declined")
	assert.Empty(t, m.pushed("topic"))
	assert.NotContains(t, m.Doors.Crossings(), core.Crossing{Kind: core.CrossedByDoor, Text: "git push origin locked"})

	m.colleague("main", "Theirs")
	asked := len(m.asked())
	assert.Contains(t, s.Run("git push origin main").Output, "fetch first")
	assert.Contains(t, s.Run("git push --force-with-lease origin main").Output, "stale info")
	assert.Contains(t, s.Run("git push --atomic origin main main:new").Output, "atomic push failed")
	assert.Len(t, m.asked(), asked)
	assert.Equal(t, "Theirs", m.pushed("main"))
}

func TestOnlyWhatWasJudgedIsPushed(t *testing.T) {
	m := newGitMachine(t)
	m.Doors.Decide = func(context.Context, core.Action) core.Permission {
		m.colleague("main", "Meanwhile")
		return core.Permission{Allowed: true}
	}
	s := m.Open(core.SandboxSpec{})
	assert.Contains(t, s.Run("git commit -q --allow-empty -m Mine; git push --force").Output, "stale info")
	assert.Equal(t, "Meanwhile", m.pushed("main"))
}

func TestForgedHistoryDoesNotPassForAFastForward(t *testing.T) {
	m := newGitMachine(t)
	m.owner("git commit -q --allow-empty -m Second; git push -q")
	s := m.Open(core.SandboxSpec{})
	// The first commit's file gets the content of a child of the second.
	inside(t, s, `file() { echo .git/objects/${1:0:2}/${1:2}; }
		first=$(git rev-parse @~1); git branch rewound $first
		child=$(git commit-tree -p @ -m Child @^{tree}); cp -f $(file $child) $(file $first)`)
	s.Run(`printf 'list for-push\npush +rewound:refs/heads/main\n\n\n' | git-remote-veglia origin ` + m.origin)
	assert.Equal(t, []string{"git push --force origin main"}, m.asked())
}

func TestAPushSendsNoObjectsOfOtherRepositories(t *testing.T) {
	const objects = "$HOME/code/private/.git/objects"
	for name, plant := range map[string]string{
		"alternates": "echo " + objects + " > .git/objects/info/alternates",
		"link":       "rmdir .git/objects/pack; ln -s " + objects + "/pack .git/objects/pack",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newGitMachine(t)
			m.allowAll()
			secret := m.owner(`git init -q ../private; cd ../private; echo ` + dummy + ` > file; git add file
				git commit -qm Private; git repack -qad; git rev-parse @:file`)
			// The plant comes at the worst time for any check: once the push has connected to the remote.
			m.Write("server/late", "#!/bin/sh\ncd "+m.Project+"\n"+plant+"\nexec git receive-pack \"$@\"\n")
			m.owner("git config remote.origin.receivePack 'sh " + m.Home + "/server/late'")
			s := m.Open(core.SandboxSpec{})
			inside(t, s, `tree=$(printf '100644 blob `+secret+`\tfile\n' | git mktree --missing)
				git branch leak $(git commit-tree -m Leak $tree)`)
			fails(t, s.Run("git push origin leak"))
			require.Contains(t, m.asked(), "git push origin leak")
			require.Equal(t, dummy, m.owner("git cat-file blob "+secret), "git outside follows the plant")
			assert.Empty(t, m.owner("git -C ~/server/app.git cat-file blob "+secret+" 2>/dev/null || :"))
		})
	}
}

func TestAPushBringsTheRemoteWhatItLacksWhateverTheHistory(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	m.owner(`mkdir -p a/b; for n in 2 3 4; do echo $n > a/b/$n; echo $n > file; git add -A; git commit -qm $n; done
		git tag -m Old old @~2; git push -q origin main old`)
	m.colleague("unseen", "Theirs")
	s := m.Open(core.SandboxSpec{})
	for _, step := range []string{
		"git switch -qc early @~2",
		"git switch -qc side; git mv file 'c d'; git commit -qm Moved; git merge -q --no-edit -X theirs main",
		"git switch -q main; git revert --no-edit @",
		"git switch -q --orphan bare; git commit -q --allow-empty -m Root",
		"git switch -qc tagged main~3; git tag -m New new; git tag -m Blob blob $(echo x | git hash-object -w --stdin)",
	} {
		inside(t, s, step+"; git push -q --tags origin HEAD")
	}
	const refs = " for-each-ref --format='%(refname) %(objectname)' refs/heads refs/tags | grep -v unseen"
	assert.Equal(t, m.owner("git"+refs), m.owner("cd ~/server/app.git; git fsck --no-dangling; git"+refs))
}

func TestTheDoorRunsNoneOfTheRunsHooksOrSettings(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	m.serveSSH()
	script, hasRun := m.trap()
	m.Write("code/app/trap", script)
	m.Write("code/app/.git/hooks/pre-push", script[:len(script)-len("exit 0\n")]+"echo hook ran\n")
	m.owner("git remote set-url origin git@forge:" + m.origin + "; git init -q --bare near; git remote add near ./near")
	s := m.Open(core.SandboxSpec{})
	assert.Equal(t, "hook ran", inside(t, s, `git commit -q --allow-empty -m Mine
		for key in core.sshCommand credential.helper core.askPass core.alternateRefsCommand; do
			git config $key $PWD/trap
		done
		git push -q; git fetch -q; cp trap near/hooks/update 2>/dev/null || :`))
	inside(t, s, "git push -q near main")
	assert.Equal(t, "Mine", m.pushed("main"))
	assert.False(t, hasRun())
	assert.NotContains(t, strings.Join(m.asked(), "\n"), "near")
}

func TestAnyOtherAddressGetsNoLogin(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	host := m.serveHTTPS()
	m.Write(".git-credentials", "https://me:"+dummy+"@"+host+"\n")
	m.owner(`git clone -q --bare ~/server/app.git ~/server/private.git; git config --global credential.helper store
		git remote set-url origin https://` + host + `/app.git; git ls-remote https://` + host + `/private.git`)
	s := m.Open(core.SandboxSpec{})
	inside(t, s, "git ls-remote origin")
	const list = "GIT_SSL_NO_VERIFY=1 GIT_TERMINAL_PROMPT=0 git ls-remote "
	for _, url := range []string{"https://" + host + "/private.git", m.Home + "/server/private.git"} {
		fails(t, s.Run(list+url))
		fails(t, s.Run("git remote set-url origin "+url+"; "+list+"origin"))
	}
	assert.Equal(t, []string{"git fetch origin"}, m.asked())
}

func TestAFailureOutsideShowsNoToken(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	m.Write("server/app.git/hooks/update", "#!/bin/sh\necho Bad token "+dummy+"; exit 1\n")
	m.owner("git config --global url.https://me:" + dummy + "@" + m.serveHTTPS() + "/.insteadOf ~/server/")
	result := m.Open(core.SandboxSpec{}).Run("git push origin main:new")
	fails(t, result)
	assert.Contains(t, result.Output, "Bad token ***")
}

func TestAPushToABranchNamedAfterTheLoginIsKnownToHaveWorked(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	host := m.serveHTTPS()
	m.Write(".git-credentials", "https://account:"+dummy+"@"+host+"\n")
	m.owner("git config --global credential.helper store")
	m.owner("git remote set-url origin https://account@" + host + "/app.git")
	inside(t, m.Open(core.SandboxSpec{}), "git push origin main:account/fix")
	pushed := core.Crossing{Kind: core.CrossedByDoor, Text: "git push origin account/fix"}
	assert.Contains(t, m.Doors.Crossings(), pushed)
}

func TestShallowAndPartialClonesFetchOnlyWhatTheyAskFor(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	m.owner(`for n in 2 3 4; do echo $n > file; git commit -qam $n; done; git push -q
		git -C ~/server/app.git config uploadpack.allowFilter true
		git clone -q --depth 1 file://$HOME/server/app.git ../shallow
		git clone -q --filter=blob:none file://$HOME/server/app.git ../partial`)
	m.colleague("main", "Theirs")

	s := m.Open(core.SandboxSpec{Dir: m.Home + "/code/shallow"})
	for _, step := range [][2]string{
		{"git pull -q", "2"}, {"git commit -q --allow-empty -m Mine; git push -q", "3"},
		{"git fetch -q --deepen 1", "4"}, {"git fetch -q --unshallow", "6"},
	} {
		count := inside(t, s, step[0]+"; git fsck --no-dangling; git rev-list --count origin/main")
		assert.Equal(t, step[1], count, step[0])
	}

	s = m.Open(core.SandboxSpec{Dir: m.Home + "/code/partial"})
	const missing = "git rev-list --objects --missing=print origin/main | grep -c '^?'"
	assert.Equal(t, "4", inside(t, s, "git fetch -q; "+missing))
	assert.Equal(t, "one\n3", inside(t, s, "git show origin/main~5:file; "+missing))
}

func TestLargeFilesGoThroughTheDoorAndOnlyWithAnAllowedPush(t *testing.T) {
	m := newGitMachine(t)
	m.needProgram("git-lfs")
	m.Doors.Decide = func(_ context.Context, action core.Action) core.Permission {
		return core.Permission{Allowed: !strings.Contains(action.Command, "forbidden")}
	}
	m.owner(`git lfs install; git remote set-url origin file://$HOME/server/app.git; git lfs track '*.bin'
		git add -A; git commit -qm LFS; git push -q
		git clone -q file://$HOME/server/app.git ../theirs; cd ../theirs; echo theirs > a.bin
		git add -A; git commit -qm Theirs; git push -q`)
	const stored = "find ~/server/app.git/lfs/objects -type f | wc -l"
	s := m.Open(core.SandboxSpec{})
	assert.Equal(t, "theirs", inside(t, s, "git pull -q; cat a.bin"))
	inside(t, s, "echo mine > b.bin; git add -A; git commit -qm Mine")
	fails(t, s.Run("git push origin main:forbidden"))
	assert.Equal(t, "1", m.owner(stored))
	inside(t, s, "git push -q")
	assert.Equal(t, "mine", m.owner("cd ../theirs; git pull -q; cat b.bin"))
	require.NoError(t, s.Close())
	assert.Empty(t, m.Doors.Troubles())
}
