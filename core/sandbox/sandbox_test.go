package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

const dummy = "dummy-secret-4711"

func TestMain(m *testing.M) {
	sandboxtest.ServeIfAsked()
	os.Exit(m.Run())
}

func fullMachine(t testing.TB) *sandboxtest.Machine {
	m := sandboxtest.New(t)
	m.NeedMounts()
	return m
}

// anyMachine is for what holds wherever there is a sandbox.
func anyMachine(t testing.TB) *sandboxtest.Machine {
	m := sandboxtest.New(t)
	m.NeedLevel(core.LevelFull, core.LevelFiles)
	return m
}

func succeeds(t testing.TB, result sandboxtest.Result) string {
	t.Helper()
	require.Zero(t, result.Status, result.Output)
	return result.Output
}

func fails(t testing.TB, result sandboxtest.Result) {
	t.Helper()
	assert.NotZero(t, result.Status, result.Output)
	assert.NotContains(t, result.Output, dummy)
}

func contentOf(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestACommandWorksInTheProjectAndKeepsItsStatusAndItsBytes(t *testing.T) {
	m := anyMachine(t)
	s := m.Open(core.SandboxSpec{})
	assert.Equal(t, m.Project+"\n", succeeds(t, s.Run("echo made > file && pwd")))
	assert.Equal(t, "made\n", contentOf(t, filepath.Join(m.Project, "file")))
	assert.Equal(t, 7, s.Run("exit 7").Status)
	assert.Equal(t, 128+15, s.Run("kill $$").Status)
	notUTF8 := `exec "sh", "-c", q(printf %s "$0" | od -An -tx1), chr 255`
	assert.Equal(t, " ff\n", succeeds(t, s.RunAsAgent("perl", "-e", notUTF8)))
}

func TestCommandsHaveAHomeAndATemporaryFolderOfTheirOwn(t *testing.T) {
	m := fullMachine(t)
	m.Write("notes.txt", dummy)
	m.Write("code/other/main.go", dummy)
	s := m.Open(core.SandboxSpec{})
	fails(t, s.Run("cat ~/notes.txt"))
	fails(t, s.Run("cat ../other/main.go"))
	fails(t, s.RunAsAgent("cat", m.Home+"/notes.txt"))
	succeeds(t, s.Run("echo own > ~/notes.txt && echo shared > /tmp/made-in-the-sandbox"))
	assert.Equal(t, dummy, contentOf(t, m.Home+"/notes.txt"))
	assert.NoFileExists(t, "/tmp/made-in-the-sandbox")
	assert.Equal(t, "shared\n", succeeds(t, s.RunAsAgent("cat", "/tmp/made-in-the-sandbox")))
	fails(t, s.Run("test -w /usr/bin || test -w /etc || test -w /"))
}

func TestRulesShowAndHideFiles(t *testing.T) {
	m := anyMachine(t)
	notes, out := filepath.Dir(m.Write("notes/a.md", "a")), filepath.Dir(m.Write("out/b.md", "b"))
	key, deploy := m.Write("notes/.ssh/id", dummy), m.Write("notes/.ssh/deploy", "named")
	env, hook := m.Write("code/app/web/.env", dummy), m.Write("code/app/.git/hooks/pre-commit", "owner's")
	require.NoError(t, os.Symlink(notes, m.Home+"/link"))
	s := m.Open(core.SandboxSpec{Reach: core.Reach{
		Read: []string{m.Home + "/link", deploy}, Write: []string{out},
		Hidden: []string{filepath.Dir(key), env}, Frozen: []string{filepath.Dir(hook)},
	}})
	assert.Equal(t, "aanamed",
		succeeds(t, s.Run("cat ~/notes/a.md ~/link/a.md ~/notes/.ssh/deploy && echo c > ~/out/c")))
	assert.FileExists(t, out+"/c")
	for _, script := range []string{
		"echo x > ~/notes/a.md", "cat ~/notes/.ssh/id", "cat web/.env", "ln web/.env copy", "mv web/.env copy",
		"mv web moved", "mv .git moved", "echo x > .git/hooks/post-commit", "umount web/.env",
		"unshare -Urm sh -c 'umount web/.env; cat web/.env'", "ls /.covered/pin-0", "cat /proc/1/environ",
		"unshare -Urm sh -c 'mkdir /tmp/m && mount --bind web /tmp/m && cat /tmp/m/.env'",
	} {
		t.Run(script, func(t *testing.T) { fails(t, s.Run(script)) })
	}
	succeeds(t, s.Run("touch web/new && mv web/new .git/new"))
	fails(t, s.RunAsAgent("cat", env))
}

func TestASecretThatTheOwnerSavesAgainIsHiddenAgain(t *testing.T) {
	m := anyMachine(t)
	env := m.Write("code/app/.env", dummy)
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{env}}})
	require.NoError(t, os.Rename(m.Write("code/app/.env.new", dummy), env))
	assert.Eventually(t, func() bool { return s.Run("cat .env").Status != 0 }, time.Minute, time.Millisecond)
}

func TestALinkThatAnEarlierRunPlantedShowsNothing(t *testing.T) {
	m := anyMachine(t)
	require.NoError(t, os.Symlink(filepath.Dir(m.Write("private/file", dummy)), m.Project+"/bin"))
	m.Environ = append(m.Environ, "PATH="+m.Project+"/bin:/usr/bin:/bin")
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Read: []string{m.Project + "/bin"}}})
	fails(t, s.Run("cat bin/file"))
}

func TestTheAgentsLoginAndKeysStayInItsOwnBox(t *testing.T) {
	m := fullMachine(t)
	login := m.Write(".agent/login.json", dummy)
	m.Environ = append(m.Environ, "ANTHROPIC_API_KEY="+dummy, "SSH_AUTH_SOCK="+dummy, "NIX_CONFIG="+dummy)
	s := m.Open(core.SandboxSpec{
		Profile: core.Profile{Env: []string{"OWN_KEY=" + dummy, "OPENAI_API_KEY=" + dummy, "DATABASE=test"}},
		Setup: core.AgentSetup{Private: []string{login}, State: []string{filepath.Dir(login)},
			Keys: []string{"OWN_KEY"}},
		Reach: core.Reach{Read: []string{m.Home}, Hidden: []string{login}},
	})
	assert.Equal(t, dummy, succeeds(t, s.RunAsAgent("cat", login)))
	succeeds(t, s.RunAsAgent("touch", m.Home+"/.agent/session"))
	for _, shell := range []string{"bash", "/bin/bash", "/usr/bin/bash", "/bin/sh"} {
		fails(t, s.RunAsAgent(shell, "-c", "cat "+login))
	}
	fails(t, s.RunAsAgent("git", "-c", "alias.x=!cat "+login, "x"))
	printed := s.Run("env; cat /proc/*/environ").Output
	assert.Contains(t, printed, "DATABASE=test")
	assert.NotContains(t, printed, dummy)

	succeeds(t, s.Run("ln -s "+login+" /tmp/output && cp /bin/true planted"))
	fails(t, s.RunAsAgent("cat", "/tmp/output"))
	fails(t, s.RunAsAgent("./planted"))
}

func TestCommandsReachNoProcessAndNoServiceOfTheMachine(t *testing.T) {
	m := fullMachine(t)
	server, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer server.Close()
	other := exec.CommandContext(t.Context(), "sleep", "600")
	require.NoError(t, other.Start())
	t.Cleanup(func() { _ = other.Wait() })

	s := m.Open(core.SandboxSpec{})
	fails(t, s.Run(fmt.Sprintf("echo > /dev/tcp/127.0.0.1/%d", server.Addr().(*net.TCPAddr).Port)))
	fails(t, s.Run("kill -0 "+strconv.Itoa(other.Process.Pid)))
	status := succeeds(t, s.Run("cat /proc/self/status"))
	assert.Contains(t, status, "CapEff:\t0000000000000000\nCapBnd:\t0000000000000000")
	assert.Contains(t, status, "NoNewPrivs:\t1")
}

func TestWhatOneCommandStartsAnswersTheNextAndEndsWithTheSandbox(t *testing.T) {
	m := fullMachine(t)
	s := m.Open(core.SandboxSpec{})
	// The shell starts no program after it has answered, so the signal never meets it in the middle of a fork.
	succeeds(t, s.Run(`mkfifo /tmp/in /tmp/out
		(sleep 600 & trap 'echo ended > ended; exit' TERM; read -r word < /tmp/in; echo $word > /tmp/out; wait) &`))
	assert.Equal(t, "hello\n", succeeds(t, s.Run("cat /tmp/out & echo hello > /tmp/in; wait")))
	require.NoError(t, s.Close())
	assert.FileExists(t, m.Project+"/ended")
	assert.NoDirExists(t, s.AgentTemp())
	assert.Empty(t, m.Doors.Failures())
}

func TestAKilledShimTakesItsCommandWithIt(t *testing.T) {
	s := anyMachine(t).Open(core.SandboxSpec{})
	// The shim is killed once the command has begun to ignore SIGTERM.
	succeeds(t, s.Run("mkfifo started"))
	s.RunAsAgent("perl", "-e",
		`$shim = fork or exec "bash", "-c", q(trap "" TERM; echo $$ > pid; echo > started; sleep 600);
		open STARTED, "started"; <STARTED>; kill KILL => $shim`)
	hasEnded := func() bool { return s.Run("kill -0 $(cat pid)").Status != 0 }
	assert.Eventually(t, hasEnded, time.Minute, 10*time.Millisecond)
}

func TestAScriptThatStartsTheAgentGetsARealShellAndARunsScriptDoesNot(t *testing.T) {
	m := fullMachine(t)
	login := m.Write(".agent/login.json", dummy)
	script := "#!/bin/sh -e\ncat " + login + "\n"
	launcher, planted := m.Write("tools/agent", script), m.Write("code/app/planted", script)
	s := m.Open(core.SandboxSpec{Profile: core.Profile{Command: launcher},
		Setup: core.AgentSetup{Private: []string{login}}})
	assert.Equal(t, dummy, succeeds(t, s.RunAsAgent(launcher)))
	fails(t, s.RunAsAgent("sh", planted))
}

func TestAnMCPServerRunsOutsideButNeverFromTheRunsFiles(t *testing.T) {
	m := anyMachine(t)
	m.Write("token", dummy)
	s := m.Open(core.SandboxSpec{})
	server, err := s.MCPServer(core.MCPServer{
		Name: "mine", Command: "sh", Args: []string{"-c", "cat ~/token; echo $KEY; ls"}, Env: []string{"KEY=own"},
	})
	require.NoError(t, err)
	assert.Empty(t, server.Env)
	m.Write("code/app/file", "")
	assert.Equal(t, dummy+"own\n", succeeds(t, s.RunAsAgent(append([]string{server.Command}, server.Args...)...)))
	fails(t, s.Run("exec -a veglia-shim-mcp /.veglia/veglia mine"))

	_, err = s.MCPServer(core.MCPServer{Name: "theirs", Command: "sh",
		Args: []string{m.Write("code/app/server.sh", "")}})
	assert.ErrorIs(t, err, core.Say("sandbox.runs_server"))
}

func TestATicketRunsWhatWasAllowedOutsideAndOnlyOnce(t *testing.T) {
	m := anyMachine(t)
	m.Write("token", dummy)
	m.Write("other", "never allowed")
	s := m.Open(core.SandboxSpec{})
	const script = `cat "$HOME/token"; exit 3`
	done, err := s.Admit(core.Action{Tool: core.ToolBash, Dir: m.Project, Command: script},
		core.Needs{Place: core.Outside})
	require.NoError(t, err)
	defer done()
	fails(t, s.Run("cat ~/other"))
	wrapped := "cat ~/other; eval '" + script + "' < /dev/null"
	assert.Equal(t, sandboxtest.Result{Output: dummy, Status: 3}, s.RunAsAgent("bash", "-lc", wrapped))
	fails(t, s.Run(script))
}

func TestAReadOutsideSeesWhatItNamesAndCanChangeNothing(t *testing.T) {
	m := fullMachine(t)
	other := filepath.Dir(m.Write("code/other/README", "read me"))
	key := m.Write(".ssh/id", dummy)
	m.Write("code/app/own", "own ")
	m.Write("code/app/run", "#!/bin/sh\n")
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{filepath.Dir(key)}}})
	needs := core.Needs{Place: core.ReadOutside, Reads: []string{other}}
	assert.Equal(t, "own read me", succeeds(t, s.RunAllowed("cat own ../other/README", needs)))
	for _, script := range []string{"touch new", "touch ../other/new", "./run", "cat ~/.ssh/id"} {
		fails(t, s.RunAllowed(script, needs))
	}
	fails(t, s.Run("cat ../other/README"))

	needs.Reads = []string{m.Home}
	assert.Contains(t, strings.Fields(succeeds(t, s.RunAllowed("ls ~", needs))), "data")
	fails(t, s.RunAllowed("cat ~/.ssh/id", needs))
	needs.Reads = []string{key}
	assert.Equal(t, dummy, succeeds(t, s.RunAllowed("cat ~/.ssh/id", needs)))
}

func TestAFileToolGetsWhatWasAllowedAndCommandsDoNot(t *testing.T) {
	m := fullMachine(t)
	readme, env := m.Write("code/other/README", "read me"), m.Write("code/app/.env", dummy)
	rules := m.Write("code/app/AGENTS.md", "rules")
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{env}, Frozen: []string{rules}}})
	needs := core.Needs{Reads: []string{readme, env}, Writes: []string{rules}}
	done, err := s.Admit(core.Action{Tool: core.ToolEdit}, needs)
	require.NoError(t, err)
	assert.Equal(t, "read me"+dummy, succeeds(t, s.RunAsAgent("cat", readme, env)))
	succeeds(t, s.RunAsAgent("sed", "-i", "s/rules/changed/", rules))
	fails(t, s.Run("cat "+readme))
	fails(t, s.Run("cat .env"))
	done()
	fails(t, s.RunAsAgent("cat", env))
	fails(t, s.RunAsAgent("touch", rules))
	assert.Eventually(t, func() bool { return s.Run("touch AGENTS.md").Status != 0 }, time.Minute, time.Millisecond)
	assert.Equal(t, "changed", contentOf(t, rules))
}

func TestNoReadReachesTheFilesOfASandbox(t *testing.T) {
	m := anyMachine(t)
	s, other := m.Open(core.SandboxSpec{}), m.Open(core.SandboxSpec{Job: "other"})
	read := func(tool, path string) error {
		done, err := s.Admit(core.Action{Tool: tool}, core.Needs{Reads: []string{path}})
		if err == nil {
			done()
		}
		return err
	}
	own := filepath.Dir(s.AgentTemp())
	for _, path := range []string{other.AgentTemp(), own, filepath.Dir(own)} {
		assert.ErrorContains(t, read(core.ToolRead, path), "Veglia's own files")
	}
	assert.NoError(t, read(core.ToolRead, s.AgentTemp()))
	needs := core.Needs{Place: core.ReadOutside, Reads: []string{s.AgentTemp()}}
	_, err := s.Admit(core.Action{Tool: core.ToolBash}, needs)
	assert.ErrorContains(t, err, "Veglia's own files")
}

func TestAFileToolCanEditAgainAfterReadingTheFolderAbove(t *testing.T) {
	m := fullMachine(t)
	note := m.Write("notes/today/a.md", "")
	s := m.Open(core.SandboxSpec{})
	edit := core.Needs{Writes: []string{note}}
	for _, needs := range []core.Needs{edit, {Reads: []string{m.Home + "/notes"}}, edit} {
		done, err := s.Admit(core.Action{Tool: core.ToolEdit}, needs)
		require.NoError(t, err)
		defer done()
	}
	succeeds(t, s.RunAsAgent("touch", note))
}

func TestAFolderAboveTheJobsCannotBeMovedAwayWithItsProtectedFiles(t *testing.T) {
	m := anyMachine(t)
	rules := m.Write("code/team/app/AGENTS.md", "rules")
	s := m.Open(core.SandboxSpec{
		Dir: filepath.Dir(rules), Reach: core.Reach{Write: []string{m.Home + "/code"}, Frozen: []string{rules}},
	})
	succeeds(t, s.Run("touch ../new"))
	fails(t, s.Run("mv "+m.Home+"/code/team "+m.Home+"/code/moved"))
	assert.FileExists(t, rules)
}

func TestACommandDoesNotTakeTheTicketOfAShorterOneThatWaits(t *testing.T) {
	m := anyMachine(t)
	s := m.Open(core.SandboxSpec{})
	shorter := core.Action{Tool: core.ToolBash, Dir: m.Project, Command: "echo one"}
	done, err := s.Admit(shorter, core.Needs{Place: core.Outside})
	require.NoError(t, err)
	defer done()
	assert.Equal(t, "one\ntwo\n", succeeds(t, s.RunAllowed("echo one; echo two", core.Needs{})))
	assert.Empty(t, m.Doors.Crossings())
	succeeds(t, s.Run("echo one"))
	assert.Len(t, m.Doors.Crossings(), 1)
}
