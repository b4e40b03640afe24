package nighttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Fleet is a real NATS server, set up by veglia nats, and the machines that use it.
type Fleet struct {
	tb testing.TB
	// home is the set-up in which the server runs.
	home    *Night
	program string
	server  *Process
	// proxy gives the server an address that stays the same when it restarts on another port.
	proxy *Link
}

// Machine is the set-up of a daemon or a worker, with a link to the server that a test can cut.
type Machine struct {
	*Night
	Link *Link

	worker *Process
}

// buildServer builds the NATS server, unless VEGLIA_TEST_NATS_SERVER names it.
var buildServer = sync.OnceValues(func() (string, error) {
	if built := os.Getenv("VEGLIA_TEST_NATS_SERVER"); built != "" {
		return built, nil
	}
	program := filepath.Join(binaryDir, "nats-server.exe")
	command := exec.Command("go", "build", "-buildvcs=false", "-o", program, "github.com/nats-io/nats-server/v2")
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building nats-server: %w\n%s", err, output)
	}
	return program, nil
})

// NewFleet starts a server that knows some workers.
func NewFleet(tb testing.TB, workers ...string) *Fleet {
	tb.Helper()
	program, err := buildServer()
	require.NoError(tb, err)
	return newFleet(tb, program, workers)
}

// NewOldestFleet is NewFleet on the oldest server that Veglia supports, which VEGLIA_TEST_OLDEST_NATS names. Without
// one it fails in CI, and elsewhere uses the current server.
func NewOldestFleet(tb testing.TB, workers ...string) *Fleet {
	tb.Helper()
	program := os.Getenv("VEGLIA_TEST_OLDEST_NATS")
	if program == "" {
		require.NotEqual(tb, "true", os.Getenv("CI"), "set VEGLIA_TEST_OLDEST_NATS: see .ci/install-nats")
		return NewFleet(tb, workers...)
	}
	f := newFleet(tb, program, workers)
	require.Regexp(tb, `Version: +2\.9\.10\s`, f.server.Errors())
	return f
}

func newFleet(tb testing.TB, program string, workers []string) *Fleet {
	tb.Helper()
	f := &Fleet{tb: tb, program: program, home: New(tb, ""), proxy: newLink(tb, "")}
	f.home.Veglia(append([]string{"nats", "--address", f.proxy.address()}, workers...)...)
	f.StartServer()
	return f
}

// StartServer returns once the server takes connections.
func (f *Fleet) StartServer() {
	f.tb.Helper()
	const anyPort = "-1"
	f.server = f.home.spawn(f.program, "-c", f.home.Path("data/nats/nats-server.conf"), "-p", anyPort)
	f.home.Eventually("the NATS server", func() bool {
		require.False(f.tb, f.server.HasExited(), f.server.Errors())
		return strings.Contains(f.server.Errors(), "Server is ready")
	})
	f.proxy.setTarget(regexp.MustCompile(`client connections on (\S+)`).FindStringSubmatch(f.server.Errors())[1])
}

// KillServer is kill -9.
func (f *Fleet) KillServer() {
	f.proxy.setTarget("")
	f.server.Kill()
}

// Daemon sets up the daemon's machine, and starts nothing.
func (f *Fleet) Daemon(lease, config string) *Machine {
	f.tb.Helper()
	return f.machine("daemon", "lease: "+lease, config)
}

// Worker sets up a worker's machine and starts it. Its config allows the folder app and the agents
// fake and shell, unless it has a worker key.
func (f *Fleet) Worker(name, config string) *Machine {
	f.tb.Helper()
	if !strings.Contains("\n"+config, "\nworker:") {
		config += "\nworker: {dirs: [app], agents: [fake, shell]}"
	}
	m := f.machine(name, "", config)
	m.StartWorker()
	return m
}

func (f *Fleet) machine(name, keys, config string) *Machine {
	f.tb.Helper()
	link := newLink(f.tb, f.proxy.address())
	night := New(f.tb, fmt.Sprintf("%s\nnats: {join: machine.join, url: 'tls://%s', %s}", config, link.address(), keys))
	night.WriteFile("machine.join", f.home.ReadFile("data/nats/"+name+".join"))
	return &Machine{Night: night, Link: link}
}

// StartWorker returns once the worker serves its socket, whether or not it is linked.
func (m *Machine) StartWorker() {
	m.tb.Helper()
	m.worker = m.Spawn("worker")
	m.WaitLog("msg=working")
}

// Worker returns the worker process that was started last.
func (m *Machine) Worker() *Process { return m.worker }

// WaitLog returns once the worker has logged a text.
func (m *Machine) WaitLog(text string) {
	m.tb.Helper()
	m.Eventually("the worker to log "+text, func() bool {
		require.False(m.tb, m.worker.HasExited(), m.worker.Errors())
		return strings.Contains(m.worker.Errors(), text)
	})
}

// Home is the machine's home folder.
func (m *Machine) Home() (home string) {
	for _, variable := range m.Environ {
		if value, found := strings.CutPrefix(variable, "HOME="); found {
			home = value
		}
	}
	return home
}
