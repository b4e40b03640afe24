package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

func filesMachine(t testing.TB) *sandboxtest.Machine {
	m := sandboxtest.New(t)
	m.NeedLevel(core.LevelFiles)
	return m
}

// onEachKernel runs a test with the Landlock of Debian 12, of Ubuntu 24.04, of Debian 13 and of this machine.
func onEachKernel(t *testing.T, test func(t *testing.T, m *sandboxtest.Machine)) {
	for _, version := range []int{2, 4, 6, 0} {
		t.Run("landlock "+strconv.Itoa(version), func(t *testing.T) {
			m := filesMachine(t)
			m.Sandboxes().LimitLandlock(version)
			require.Equal(t, core.LevelFiles, m.Sandboxes().Support().Level, m.Sandboxes().Support().Problem)
			test(t, m)
		})
	}
}

// failsOnlyInside runs each script in a sandbox, where it must fail, and then outside, where it must not.
func failsOnlyInside(t *testing.T, m *sandboxtest.Machine, s *sandboxtest.Sandbox, scripts ...string) {
	for _, script := range scripts {
		t.Run(script, func(t *testing.T) {
			fails(t, s.Run(script))
			outside := exec.CommandContext(t.Context(), "bash", "-c", script)
			outside.Dir, outside.Env = m.Project, m.Environ
			output, err := outside.CombinedOutput()
			assert.NoError(t, err, string(output))
		})
	}
}

func TestWithoutMountsVariablesLeadToTheRunsOwnFolders(t *testing.T) {
	m := filesMachine(t)
	notes := filepath.Dir(m.Write("notes/a.md", "a"))
	m.Write("own.txt", dummy)
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Read: []string{notes}}})
	assert.Equal(t, "a", succeeds(t, s.Run(`echo own > ~/own.txt && echo x > "$(mktemp)" && cat ~/notes/a.md`)))
	assert.Equal(t, dummy, contentOf(t, m.Home+"/own.txt"))
	failsOnlyInside(t, m, s, "cat "+m.Home+"/own.txt", "ls "+m.Home, "touch "+t.TempDir()+"/new", "touch ~/notes/new")
	view := m.Sandboxes().View(core.Profile{}, core.AgentSetup{UsesShell: true})
	assert.Equal(t, core.SandboxView{Level: core.LevelFiles, ReadOnly: view.ReadOnly}, view)
}

func TestAWideRuleOpensNeitherVegliasFilesNorItsSocketNorAnotherProcess(t *testing.T) {
	onEachKernel(t, func(t *testing.T, m *sandboxtest.Machine) {
		config, key := m.Write("veglia/config.yaml", dummy), m.Write(".ssh/id", dummy)
		profile := m.Write(".profile", "owner's")
		short, err := os.MkdirTemp("", "")
		require.NoError(t, err)
		defer os.RemoveAll(short)
		server, err := net.Listen("unix", short+"/socket")
		require.NoError(t, err)
		defer server.Close()
		other := exec.CommandContext(t.Context(), "sleep", "600")
		other.Env = []string{"KEY=" + dummy}
		require.NoError(t, other.Start())
		t.Cleanup(func() { _ = other.Wait() })

		for _, wide := range []core.Reach{{}, {Read: []string{m.Home, short}}, {Write: []string{m.Home, short}}} {
			wide.Hidden = []string{filepath.Dir(config), filepath.Dir(key), short + "/socket"}
			wide.Frozen = []string{profile, m.Home + "/.bashrc"}
			s := m.Open(core.SandboxSpec{Reach: wide})
			failsOnlyInside(t, m, s, "cat "+key, "echo >> "+config, "echo >> "+profile, "cat "+config,
				fmt.Sprintf("echo > %[1]s/.bashrc && rm %[1]s/.bashrc", m.Home),
				fmt.Sprintf("mv %[1]s/.ssh %[1]s/moved && mv %[1]s/moved %[1]s/.ssh", m.Home),
				fmt.Sprintf(`perl -e 'truncate "%s", 1 or die'`, profile),
				fmt.Sprintf(`perl -MFcntl -e 'sysopen F, "%s", O_RDONLY|O_TRUNC or die'`, profile),
				fmt.Sprintf(`perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new("%s/socket") or die'`, short),
				fmt.Sprintf("cat /proc/%d/environ", other.Process.Pid))
			// The box's first process is under no filter of system calls.
			fails(t, s.Run("true 1<> /proc/$PPID/mem"))
			if len(wide.Write) > 0 {
				succeeds(t, s.Run("cp /bin/true ~/new && ~/new"))
			}
		}
	})
}

func TestSecretsAndSettingsInTheProjectHoldWithoutMounts(t *testing.T) {
	m := filesMachine(t)
	env, keys := m.Write("code/app/web/.env", dummy), filepath.Dir(m.Write("code/app/keys/a", dummy))
	hook, named := m.Write("code/app/tools/hooks/start", "owner's"), m.Write("code/app/keys/named", "named")
	s := m.Open(core.SandboxSpec{Reach: core.Reach{
		Read: []string{named}, Hidden: []string{env, keys},
		Frozen: []string{filepath.Dir(hook), m.Project + "/.agent/rules"},
	}})
	assert.Equal(t, "owner'snamed", succeeds(t, s.Run("cat tools/hooks/start keys/named")))
	failsOnlyInside(t, m, s,
		"cat web/.env", "cat keys/a", "cat 0<> web/.env", "cd web && cat /proc/self/cwd/.env",
		"ln -sf web/.env link && cat link", "exec 3< web && cat /dev/fd/3/.env",
		`perl -e 'sysopen F, "web/.env", 010000000; open G, "/dev/fd/" . fileno F or die; print <G>'`,
		"ln web/.env hard && rm hard", "mv web/.env moved && mv moved web/.env", "mv web moved && mv moved web",
		"echo >> tools/hooks/start", "ln tools/hooks/start hard && rm hard", "mkdir tools/hooks/folder",
		"ln -s /bin/true tools/hooks/link", "mkfifo tools/hooks/pipe", "rm tools/hooks/link",
		"rmdir tools/hooks/folder",
		"touch new && mv new tools/hooks/", "ln -s web .agent && rm .agent",
		"mkdir -p made/rules && mv made .agent && rm -r .agent", "mkdir -p .agent/rules",
	)
	fails(t, s.RunAsAgent("cat", env))
}

func TestAPathThatChangesWhileItIsOpenedNeverGivesTheSecret(t *testing.T) {
	m := filesMachine(t)
	m.Write("code/app/plain", "plain\n")
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{m.Write("code/app/.env", dummy+"\n")}}})
	output := succeeds(t, s.Run(`perl -e '
		$swapper = fork or do { while () { symlink $_, "next" and rename "next", "link" for "plain", ".env" } };
		while ($seen{"plain\n"} < 300 or $seen{refused} < 300) { $seen{open(F, "link") ? <F> : "refused"}++ }
		kill KILL => $swapper; print sort keys %seen'`))
	assert.Equal(t, "plain\nrefused", output)
}

func TestAProgramThatKillsTheSupervisorCannotTakeItsPlace(t *testing.T) {
	m := filesMachine(t)
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{m.Write("code/app/.env", dummy)}}})
	s.Run(fmt.Sprintf(`exec perl -e '$| = 1; $first = getppid; kill KILL => $first;
		select undef, undef, undef, 0.01 until getppid != $first and !open(F, ".env") and $! == %d;
		$allow = pack "SCCL", 6, 0, 0, %d; $filter = pack "Sx6P", 1, $allow;
		print syscall(%d, 1, %d, $filter) < 0 ? "refused" : "took its place"' > result`,
		unix.ENOSYS, unix.SECCOMP_RET_ALLOW, unix.SYS_SECCOMP, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER))
	require.Eventually(t, func() bool { return contentOf(t, m.Project+"/result") != "" }, time.Minute, time.Millisecond)
	assert.Equal(t, "refused", contentOf(t, m.Project+"/result"))
}

// ordinaryWork uses each call that the supervisor makes, in ways that fail as well.
const ordinaryWork = `exec 2>&1; mkdir work && cd work; umask 027
mkdir -p a/b/ c//d; mkdir a; mkdir missing/x; mkdir -p "$PWD/e"; mkdir /; rmdir a; rmdir c/d/ a/.; rm missing a
echo one > f; echo two >> f; cat f/ missing a; (set -C; echo > f); cat < f; echo three 1<> g; : > a
ln f hard; ln missing x; ln -s f soft; ln -s nowhere dangling; echo made > dangling; ln -P soft hardsoft; ln -L soft h2
ln -s loop loop; cat loop; ln -s "$PWD/a" absolute; echo x > absolute/b/../y; rm absolute
cat a/y nowhere
mv g a/; mv -n f hard; mv a/b c/; mv missing x; mv -T c a; mv f "$TMPDIR/f" && mv "$TMPDIR/f" back
mkfifo pipe; cat pipe & echo through > pipe; wait; cat <(echo substituted); echo input | cat /dev/stdin
read -r pid _ < /proc/self/stat; echo $((pid - BASHPID)); grep -c ^Pid: /proc/thread-self/status; head -c0 /etc/mtab
truncate -s 2 hard; perl -e 'truncate "hard", 3 or die; rename "hard", "h3" or die; open F, "+>", undef or die'
cp /bin/echo program && ./program started; tar cf ../t.tar a c && tar xf ../t.tar -C e; rm -r c
touch "$(printf 'long%.0s' {1..60})" "$(printf 'long%.0s' {1..70})" 'gone (deleted)'; cat 'gone (deleted)' ""
git init -q r && git -C r -c user.name=n -c user.email=e commit -qm m --allow-empty && git -C r gc -q; rm -rf r
find . -printf '%p %y %m %n %l\n' | sort; cat h3`

func TestSupervisedProgramsWorkAsTheyDoOutside(t *testing.T) {
	m := filesMachine(t)
	outside := exec.CommandContext(t.Context(), "bash", "-c", ordinaryWork)
	outside.Dir, outside.Env = t.TempDir(), append(slices.Clone(m.Environ), "TMPDIR="+t.TempDir())
	expected, err := outside.Output()
	require.NoError(t, err)
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{m.Write("code/app/.env", dummy)}}})
	assert.Equal(t, string(expected), succeeds(t, s.Run("{ "+ordinaryWork+"; } | cat")))
}

func TestWithoutMountsTheAgentFindsTheShimsAndNoRealShell(t *testing.T) {
	m := filesMachine(t)
	login := m.Write(".agent/login.json", dummy)
	s := m.Open(core.SandboxSpec{Setup: core.AgentSetup{Private: []string{login}}})
	assert.Equal(t, dummy, succeeds(t, s.RunAsAgent("cat", login)))
	for _, shell := range []string{"bash", "sh", "/bin/bash", "/usr/bin/bash", "/bin/sh"} {
		fails(t, s.RunAsAgent(shell, "-c", "cat "+login))
	}
	for _, git := range []string{"git", "/usr/bin/git"} {
		fails(t, s.RunAsAgent(git, "-c", "alias.x=!cat "+login, "x"))
	}
	shell := strings.TrimSpace(succeeds(t, s.RunAsAgent("printenv", "SHELL")))
	assert.Equal(t, "works\n", succeeds(t, s.RunAsAgent("env", "-i", shell, "-c", "echo works")))

	shared := strings.TrimSpace(succeeds(t, s.RunAsAgent("printenv", "TMPDIR")))
	succeeds(t,
		s.Run("echo left > "+shared+"/file && cp /bin/true planted && mkdir folder && ln -s "+login+" folder/link"))
	assert.Equal(t, "left\n", succeeds(t, s.RunAsAgent("cat", shared+"/file")))
	for _, plant := range []string{"ln -s " + login, "mv folder/link", "ln -P folder/link", "mv folder"} {
		fails(t, s.Run(plant+" "+shared))
	}
	fails(t, s.RunAsAgent("./planted"))
}

func TestWithoutMountsAScriptCanStillStartTheAgent(t *testing.T) {
	for _, first := range []string{"#!/bin/sh", "#!/usr/bin/env bash"} {
		m := filesMachine(t)
		login := m.Write(".agent/login.json", dummy)
		launcher := m.Write("tools/agent", first+"\ncat "+login+"\n")
		s := m.Open(core.SandboxSpec{
			Profile: core.Profile{Command: launcher}, Setup: core.AgentSetup{Private: []string{login}},
		})
		assert.Equal(t, dummy, succeeds(t, s.RunAsAgent(launcher)))
		fails(t, s.RunAsAgent("/bin/bash", "-c", "cat "+login))
	}
}

func TestAReadOutsideWorksOnEachKernelAndHasNoNetwork(t *testing.T) {
	onEachKernel(t, func(t *testing.T, m *sandboxtest.Machine) {
		readme, env := m.Write("code/other/README", "read me"), m.Write("code/app/.env", dummy)
		server, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer server.Close()
		connect := fmt.Sprintf("echo > /dev/tcp/127.0.0.1/%d", server.Addr().(*net.TCPAddr).Port)
		s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{env}}})
		needs := core.Needs{Place: core.ReadOutside, Reads: []string{readme}}
		assert.Equal(t, "read me", succeeds(t, s.RunAllowed("cat ~/code/other/README", needs)))
		for _, script := range []string{"cat .env", "touch new", connect} {
			fails(t, s.RunAllowed(script, needs))
		}
		succeeds(t, s.Run(connect))
	})
}

func TestWithoutMountsAFileToolGetsTheProjectsGuardedFilesAndIsToldAboutOthers(t *testing.T) {
	m := filesMachine(t)
	env, rules := m.Write("code/app/.env", dummy), m.Write("code/app/AGENTS.md", "rules")
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{env}, Frozen: []string{rules}}})
	done, err := s.Admit(core.Action{Tool: core.ToolEdit}, core.Needs{Reads: []string{env}, Writes: []string{rules}})
	require.NoError(t, err)
	assert.Equal(t, dummy, succeeds(t, s.RunAsAgent("cat", env)))
	succeeds(t, s.RunAsAgent("sed", "-i", "s/rules/changed/", rules))
	fails(t, s.Run("cat .env"))
	done()
	fails(t, s.RunAsAgent("cat", env))
	fails(t, s.RunAsAgent("rm", rules))
	assert.Equal(t, "changed", contentOf(t, rules))

	_, err = s.Admit(core.Action{Tool: core.ToolRead}, core.Needs{Reads: []string{m.Write("other/README", "")}})
	assert.ErrorContains(t, err, "Read it with a shell command")
}

func BenchmarkASupervisedOpen(b *testing.B) {
	m := filesMachine(b)
	m.Write("code/app/source/file", "")
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{m.Write("code/app/.env", dummy)}}})
	b.ResetTimer()
	succeeds(b, s.Run(fmt.Sprintf(`perl -e 'open F, "source/file" or die for 1..%d'`, b.N)))
}
