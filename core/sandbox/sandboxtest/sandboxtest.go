// Package sandboxtest opens real sandboxes for tests. It stands in for the agent: a command starts as a shell in the
// agent box, just as a real agent starts it.
package sandboxtest

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/sandbox"
	"github.com/veglia-bot/veglia/core/system/process"
)

// Machine is a made-up owner's computer: a home folder, a project in it, and a data folder.
type Machine struct {
	t testing.TB
	// Home, Project and Data are real paths.
	Home, Project, Data string
	// Environ is the daemon's environment. Change it before the first Open.
	Environ []string
	Doors   *Doors

	sandboxes func() *sandbox.Sandboxes
}

// New makes a machine. The test binary's TestMain must first call ServeIfAsked.
func New(t testing.TB) *Machine {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	m := &Machine{t: t, Home: filepath.Join(top, "home"), Doors: &Doors{}}
	m.Project, m.Data = filepath.Join(m.Home, "code", "app"), filepath.Join(m.Home, "data")
	m.Environ = []string{"HOME=" + m.Home, "PATH=/usr/local/bin:/usr/bin:/bin"}
	require.NoError(t, os.MkdirAll(m.Project, 0o700))
	require.NoError(t, os.MkdirAll(m.Data, 0o700))
	m.sandboxes = sync.OnceValue(func() *sandbox.Sandboxes {
		made := sandbox.New(config.NewLive(&config.Config{DataDir: m.Data}), process.NewTracker(m.Data), m.Environ)
		t.Cleanup(func() { require.NoError(t, made.Close()) })
		return made
	})
	return m
}

// Sandboxes are the machine's.
func (m *Machine) Sandboxes() *sandbox.Sandboxes { return m.sandboxes() }

// levelVariable names the level that this machine is known to have, so that CI cannot pass by skipping.
const levelVariable = "VEGLIA_TEST_LEVEL"

// support is found once for all of a binary's tests.
var support struct {
	sync.Once
	core.SandboxSupport
}

// Level gives this machine's level. It fails the test if another one is expected.
func Level(t testing.TB) core.SandboxLevel {
	support.Do(func() { support.SandboxSupport = New(t).Sandboxes().Support() })
	if expected := os.Getenv(levelVariable); expected != "" {
		require.EqualValues(t, expected, support.Level, "the sandbox's level: %v", support.Problem)
	}
	return support.Level
}

// NeedLevel skips the test unless this machine has one of the levels.
func (m *Machine) NeedLevel(levels ...core.SandboxLevel) {
	if !slices.Contains(levels, Level(m.t)) {
		m.t.Skipf("the sandbox's level here is %s: %v", support.Level, support.Problem)
	}
}

// NeedMounts skips the test unless a sandbox here has mounts and a network of its own, which macOS has at no level.
func (m *Machine) NeedMounts() {
	if m.NeedLevel(core.LevelFull); runtime.GOOS != "linux" {
		m.t.Skip("a sandbox has no mounts on this system")
	}
}

// Write makes a file, relative to the home folder, and gives its path.
func (m *Machine) Write(name, text string) string {
	path := filepath.Join(m.Home, name)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(m.t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

// Open opens a sandbox on the project. The spec's Dir and Doors have defaults.
func (m *Machine) Open(spec core.SandboxSpec) *Sandbox {
	if spec.Dir == "" {
		spec.Dir = m.Project
	}
	if spec.Doors == nil {
		spec.Doors = m.Doors
	}
	opened, err := m.Sandboxes().Open(m.t.Context(), spec)
	require.NoError(m.t, err)
	m.t.Cleanup(func() { require.NoError(m.t, opened.Close()) })
	return m.startAgent(opened, spec.Dir)
}
