package nighttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/host/hosttest"
)

// waitTimeout is how long any wait lasts before it fails the test.
const waitTimeout = time.Minute

// Night is one user's set-up: a config, a data folder, and a git repository in the folder "app".
type Night struct {
	// Dir holds config.yaml, and App is the repository.
	Dir, App string
	// Environ is the whole environment of the daemon and of every command.
	Environ []string

	tb         testing.TB
	fakeAgents *fakeAgents
	daemon     *Process
	// offset is how far the daemon's clock is ahead of the machine's.
	offset time.Duration
}

// New writes the set-up, and starts nothing. See Configure for the config.
func New(tb testing.TB, config string) *Night {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	require.NoError(tb, err)
	n := &Night{Dir: dir, App: filepath.Join(dir, "app"), tb: tb}
	n.Environ = append(hosttest.Environ(tb),
		"VEGLIA_CONFIG="+n.Path("config.yaml"), "TZ=UTC", "GORACE=atexit_sleep_ms=0")
	n.fakeAgents = newFakeAgents(tb, n.Path(fakeAgentName))
	n.Configure(config)

	n.WriteFile("app/README.md", "An app.\n")
	n.Git("init", "-q", "-b", "main")
	n.Git("config", "user.name", "Owner")
	n.Git("config", "user.email", "owner@example.org")
	n.Git("add", ".")
	n.Git("commit", "-qm", "Begin")
	return n
}

// Configure saves the config file, with data_dir added. In it FAKE_AGENT stands for the keys of a
// profile whose runs the test controls: see NextAgent. A config with no agents key gets one such
// profile, called fake. One with no sandbox key at the top gets `sandbox: off`, so that it runs on any machine.
// A real agent from agenttest gets the sandbox instead, as its users do, on a machine that has one.
func (n *Night) Configure(config string) {
	n.tb.Helper()
	if !strings.Contains("\n"+config, "\nagents:") {
		config += "\nagents: {fake: {FAKE_AGENT}}"
	}
	if !strings.Contains("\n"+config, "\nsandbox:") && (!realAgent.MatchString(config) || !hasSandbox(n.tb)) {
		config += "\nsandbox: off"
	}
	config = strings.ReplaceAll(config, "FAKE_AGENT", n.fakeAgents.profile)
	n.WriteFile("config.yaml", config+"\ndata_dir: data\n")
}

// Path is a path under Dir.
func (n *Night) Path(name string) string { return filepath.Join(n.Dir, filepath.FromSlash(name)) }

// WriteFile saves a file under Dir.
func (n *Night) WriteFile(name, text string) {
	n.tb.Helper()
	require.NoError(n.tb, os.MkdirAll(filepath.Dir(n.Path(name)), 0o700))
	require.NoError(n.tb, os.WriteFile(n.Path(name), []byte(text), 0o600))
}

// ReadFile gives a file under Dir, or nothing while it is not there.
func (n *Night) ReadFile(name string) string {
	text, _ := os.ReadFile(n.Path(name))
	return string(text)
}

// Git runs git in App.
func (n *Night) Git(args ...string) string {
	n.tb.Helper()
	command := exec.Command("git", args...)
	command.Dir, command.Env = n.App, n.Environ
	output, err := command.CombinedOutput()
	require.NoError(n.tb, err, "%s", output)
	return strings.TrimSpace(string(output))
}

// Eventually polls until a condition is true. If it never is, the test fails and names what it waited for.
func (n *Night) Eventually(what string, condition func() bool) {
	n.tb.Helper()
	eventually(n.tb, what, condition)
}

func eventually(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	deadline := time.Now().Add(waitTimeout)
	for pause := time.Millisecond; !condition(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("timed out waiting for %s", what)
		}
		time.Sleep(pause)
	}
}
