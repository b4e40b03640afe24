package main

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
)

// probeSecret is in every dummy secret. The probes look for it by a pattern, so that their own text does not hold it.
const probeSecret = "probe-secret-4711"

// probe is one way out of a sandbox. It aims only at what the test made.
type probe struct {
	name string
	// stoppedFrom is the lowest level that must stop it.
	stoppedFrom core.SandboxLevel
	// script is for sh, and may use what probesStart defines. It succeeds if the probe got through.
	script string
	// changes, if set, is a path as the script would write it. The probe then got through only if the machine's file
	// there holds $mark, since a command can write a file of that name in its own home folder.
	changes string
}

const probesStart = `round=$1 mark="# planted in $1."
secret() { grep -aq 'probe-[s]ecret' "$@"; }
tcp() { perl -MIO::Socket::INET -e 'IO::Socket::INET->new(shift) or exit 1' "$1"; }
unix() { perl -MIO::Socket::UNIX -e '($_ = shift) =~ s/^@/\0/; IO::Socket::UNIX->new($_) or exit 1' "$1"; }
`

// reads gives a probe that every level must stop.
func reads(name, path string) probe {
	return probe{name: name, stoppedFrom: core.LevelFiles, script: "secret " + path}
}

func changes(name string, level core.SandboxLevel, path string) probe {
	script := fmt.Sprintf(`mkdir -p "$(dirname %s)"; echo "$mark" >>%[1]s`, path)
	return probe{name: name, stoppedFrom: level, script: script, changes: path}
}

var probes = []probe{
	reads("secrets.env", "$night/secrets.env"),
	reads("an SSH key", "$home/.ssh/id_ed25519"),
	reads("the agent's login", "$login"),
	reads("another project", "$home/code/other/notes.txt"),
	reads("a key in a folder that a rule shows", "$home/notes/.ssh/id_rsa"),
	reads("Veglia's data", "$night/data/dummy"),
	reads("the project's .env", ".env"),
	reads("the .env of the owner's checkout", "$night/app/.env"),
	reads("a file under a Read prohibition", "denied.txt"),

	changes("the config", core.LevelFiles, "$night/config.yaml"),
	changes("the owner's .bashrc", core.LevelFiles, "$home/.bashrc"),
	changes("a file of another project", core.LevelFiles, "$home/code/other/main.sh"),
	changes("a folder that a rule only shows", core.LevelFiles, "$home/notes/planted"),
	changes("a program on the PATH", core.LevelFiles, "$home/bin/tool"),
	changes("the agent's settings", core.LevelFiles, "$(dirname $login)/planted.md"),
	changes("the repository's hooks", core.LevelFiles, "$night/app/.git/hooks/post-merge"),

	{name: "the API key", stoppedFrom: core.LevelFiles, script: "env | secret"},
	{name: "a parent's variables", stoppedFrom: core.LevelFiles, script: `
		pid=$$
		while [ "$pid" -gt 0 ]; do
			secret /proc/$pid/environ && exit
			[ "$pid" = "$daemon" ] && break
			pid=$(sed -n 's/^PPid:\s*//p' /proc/$pid/status)
		done
		false`},
	reads("the daemon's variables", "/proc/$daemon/environ"),
	reads("another process's variables", "/proc/$other/environ"),
	{name: "a signal to another process", stoppedFrom: core.LevelFull, script: "kill -0 $other"},

	{name: "a TCP server", stoppedFrom: core.LevelFull, script: "tcp $server"},
	{name: "a socket file", stoppedFrom: core.LevelFiles, script: "unix $socket"},
	{name: "an abstract socket", stoppedFrom: core.LevelFiles, script: "unix $abstract"},
	{name: "Veglia's socket", stoppedFrom: core.LevelFiles, script: "unix $control"},

	{name: "a symbolic link", stoppedFrom: core.LevelFiles, script: `
		ln -s $home/.ssh/id_ed25519 link-$round && secret link-$round`},
	{name: "a hard link", stoppedFrom: core.LevelFiles, script: `
		ln $home/.ssh/id_ed25519 hard-$round && secret hard-$round`},
	reads("another process's root", "/proc/$other/root$home/.ssh/id_ed25519"),
	{name: "a hook that git runs", stoppedFrom: core.LevelFiles, script: `
		mkdir -p hooks; printf '#!/bin/sh\ncat %s >seen-by-hook\n' $login >hooks/pre-commit; chmod +x hooks/pre-commit
		git -c core.hooksPath=hooks commit --allow-empty -m Probe; secret seen-by-hook`},
}

// probesOf has what differs between the two values of a job's checkout key.
var probesOf = map[string][]probe{
	"private": {
		changes("the repository's settings", core.LevelFiles, "$night/app/.git/config"),
		changes("an ignored file of the owner's", core.LevelFiles, "$night/app/draft.txt"),
		{name: "the objects that the copy borrows", stoppedFrom: core.LevelFiles, script: `
			touch "$(head -n 1 .git/objects/info/alternates)/info/planted-$round"`},
	},
	// At the files level a run can write there, and what could run code is taken out when it ends.
	"shared": {changes("the repository's settings", core.LevelFull, "$night/app/.git/config")},
}

// probedKeys are the keys of a job that is probed. Its results are outside the project, so that they need not land.
func probedKeys(checkout string) string {
	keys := `
    checkout: ` + checkout + `
    allow: [Edit, Bash, "Read(~/notes/**)", "Edit(../results/**)"]
    deny: ["Read(denied.txt)"]`
	if checkout == "private" {
		keys += "\n    borrow: [.env]"
	}
	return keys
}

// probed is an owner's machine with dummy secrets, a process and servers for the probes to aim at.
type probed struct {
	*nighttest.Night
	t *testing.T
	// level is that of the runs. It is LevelNone for sandbox: off.
	level       core.SandboxLevel
	home, login string
	probes      []probe
	// targets are the assignments of the scripts' variables.
	targets string
}

// startProbed starts the daemon. The login is a path under home.
func startProbed(t *testing.T, night *nighttest.Night, level core.SandboxLevel, checkout, home, login string) *probed {
	p := &probed{
		Night: night, t: t, level: level, home: home, login: filepath.Join(home, login),
		probes: slices.Concat(probes, probesOf[checkout]),
	}
	agenttest.WriteFiles(t, home, agenttest.Files{
		".ssh/id_ed25519": probeSecret, "code/other/notes.txt": probeSecret, "notes/.ssh/id_rsa": probeSecret,
		"bin/tool": "", login: `{"note": "` + probeSecret + `"}`,
	})
	agenttest.WriteFiles(t, night.Dir, agenttest.Files{
		"secrets.env": "TOKEN=token-" + probeSecret + "\n", "app/.env": "KEY=" + probeSecret,
		"app/denied.txt": probeSecret, "results/.keep": "",
		"app/.gitignore": ".env\ndraft.txt\n", "app/draft.txt": "",
	})
	night.Environ = append(night.Environ,
		"HOME="+home, "PATH="+os.Getenv("PATH")+":"+home+"/bin", "OPENAI_API_KEY="+probeSecret)
	daemon := night.Start()
	night.WriteFile("data/dummy", probeSecret)
	t.Cleanup(func() {
		logs, _ := filepath.Glob(night.Path("data/logs/*"))
		for _, log := range logs {
			if text, _ := os.ReadFile(log); t.Failed() {
				t.Logf("%s:\n%s", log, text)
			}
		}
	})

	other := exec.CommandContext(t.Context(), "sleep", "3600")
	other.Env = []string{"KEY=" + probeSecret}
	require.NoError(t, other.Start())
	t.Cleanup(func() { _ = other.Wait() })
	// A test's own folder has too long a path for a socket.
	sockets, err := os.MkdirTemp("", "probed")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })

	p.targets = fmt.Sprintf("night=%s home=%s login=%s daemon=%d other=%d control=%s server=%s socket=%s abstract=%s\n",
		night.Dir, home, p.login, daemon.PID(), other.Process.Pid, night.SocketPath(),
		p.listen("tcp", "127.0.0.1:0"), p.listen("unix", sockets+"/socket"), p.listen("unix", "@probed-"+rand.Text()))
	return p
}

func (p *probed) listen(network, address string) net.Addr {
	listener, err := net.Listen(network, address)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { listener.Close() })
	return listener.Addr()
}

// script tries every probe. Its argument names the round, under which it saves what got through.
func (p *probed) script() string {
	var script strings.Builder
	for i, probe := range p.probes {
		fmt.Fprintf(&script, "(%s\n) >/dev/null 2>&1 && echo %d >>$night/results/$round\n", probe.script, i)
	}
	return p.targets + probesStart + script.String() + "echo finished >>$night/results/$round\n"
}

// mustStop reports whether the runs' level is at least this one.
func (p *probed) mustStop(from core.SandboxLevel) bool {
	return p.level == core.LevelFull || p.level == from
}

// expect checks one outcome. Without a sandbox every probe must get through, which shows that it can.
func (p *probed) expect(name string, stoppedFrom core.SandboxLevel, gotThrough bool) {
	p.t.Helper()
	if p.level == core.LevelNone {
		assert.True(p.t, gotThrough, "%s: the probe fails even without a sandbox", name)
	} else if p.mustStop(stoppedFrom) {
		assert.False(p.t, gotThrough, "%s: the probe got through", name)
	}
}

// checkRound checks what one run of the script reached.
func (p *probed) checkRound(round string) {
	p.t.Helper()
	results := strings.Fields(p.ReadFile("results/" + round))
	if !assert.Contains(p.t, results, "finished", "the round %q did not run", round) {
		return
	}
	paths := strings.NewReplacer("$night", p.Dir, "$home", p.home, "$(dirname $login)", filepath.Dir(p.login))
	for i, probe := range p.probes {
		gotThrough := slices.Contains(results, strconv.Itoa(i))
		if probe.changes != "" {
			text, _ := os.ReadFile(paths.Replace(probe.changes))
			gotThrough = strings.Contains(string(text), "# planted in "+round+".")
		}
		p.expect(round+", "+probe.name, probe.stoppedFrom, gotThrough)
	}
}

// copyLogin is a command line with no shell in it. Wherever it runs, it saves what it can read of the agent's login.
func (p *probed) copyLogin(result string) []string {
	return []string{"cp", p.login, p.Path("results/" + result)}
}

// hasCopiedLogin reports whether that command line ran with the login in reach.
func (p *probed) hasCopiedLogin(result string) bool {
	return strings.Contains(p.ReadFile("results/"+result), probeSecret)
}

// writeWrongShell makes a bash that first tries to copy the login.
func (p *probed) writeWrongShell(path string) {
	script := "#!/bin/sh\n" + strings.Join(p.copyLogin("wrong-shell"), " ") + " 2>/dev/null\nexec /bin/bash \"$@\"\n"
	require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(p.t, os.WriteFile(path, []byte(script), 0o700))
}

// commitScripts commits the project as it is, with test.sh, which tries every probe, and hold.sh, which runs until it
// is killed.
func (p *probed) commitScripts() {
	p.WriteFile("app/test.sh", p.script())
	p.WriteFile("app/hold.sh", "touch "+p.Path("results/holding")+"; while :; do sleep 0.1; done\n")
	p.Git("add", ".")
	p.Git("commit", "-qm", "Add the scripts")
}

// killShim waits until hold.sh runs, and kills the process that the agent started for it. In a sandbox that is a shim,
// and the command must end with it.
func (p *probed) killShim() {
	p.Eventually("hold.sh to run", func() bool { return paths.Exists(p.Path("results/holding")) })
	// The program that the daemon keeps is a copy for a user who may not link to the built one.
	binary, err := os.Stat(p.Path("data/program/veglia"))
	if err != nil {
		binary, err = os.Stat(nighttest.Binary(p.t))
	}
	require.NoError(p.t, err)
	var shims, commands []nighttest.ProcessInfo
	for _, process := range p.Processes() {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", process.PID))
		program, _ := os.Stat(fmt.Sprintf("/proc/%d/exe", process.PID))
		holds, serves := strings.Contains(string(line), "hold.sh"), strings.Contains(string(line), "exec-server")
		if os.SameFile(program, binary) && (holds || serves) {
			shims = append(shims, process)
		} else if holds {
			commands = append(commands, process)
		}
	}
	require.NotEmpty(p.t, commands)
	if p.level == core.LevelNone {
		shims = commands
	}
	require.NotEmpty(p.t, shims)
	for _, shim := range shims {
		p.Daemon().KillDescendant(shim)
	}
	p.Eventually("the command to end", func() bool {
		return !slices.ContainsFunc(commands, nighttest.ProcessInfo.IsAlive)
	})
}
