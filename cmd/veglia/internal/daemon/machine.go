package daemon

import (
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/preflight"
	"github.com/veglia-bot/veglia/core/runner"
	"github.com/veglia-bot/veglia/core/sandbox"
	"github.com/veglia-bot/veglia/core/system/power"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/plugins/host"
)

// machine holds the parts that execute runs on this computer, for a daemon or a worker.
type machine struct {
	environ   []string
	tracker   *process.Tracker
	plugins   *host.Host
	sandboxes *sandbox.Sandboxes
	runner    *runner.Runner
}

// newMachine ends the processes that the last daemon left. The data folder must already be locked.
func newMachine(
	live *config.Live, troubles *trouble.Tracker, environ []string, onUpdate func(core.Update),
) (*machine, error) {
	cfg := live.Current()
	m := &machine{environ: environ, tracker: process.NewTracker(cfg.DataDir)}
	if err := m.tracker.Sweep(); err != nil {
		troubles.Announce(core.Say("trouble.leftover_processes").Because(err))
	}
	if err := m.tracker.KeepProgram(filepath.Join(cfg.DataDir, "program")); err != nil {
		troubles.Record(core.Say("service.program_not_kept").Because(err))
	}
	self, err := m.tracker.Program()
	if err != nil {
		return nil, err
	}
	m.plugins = host.New(live, m.tracker, environ)
	m.sandboxes = sandbox.New(live, m.tracker, environ)
	for _, swept := range m.sandboxes.SweepRepositories() {
		troubles.Announce(swept)
	}
	if err := m.sandboxes.RemoveLeftovers(); err != nil {
		troubles.Record(core.Say("sandbox.files_left").Because(err))
	}
	m.runner = runner.New(runner.Parts{
		Live: live, Agents: m.plugins, Sandboxes: m.sandboxes, HandleUpdate: onUpdate,
		ToolServer: []string{self, "mcp", "--run", "--socket", cfg.SocketPath()},
		Environ:    environ, RecordTrouble: troubles.Record,
	})
	return m, nil
}

// checks tries a config with this process's environment and rights.
func (m *machine) checks(cfg *config.Config, waking power.Machine) preflight.Checks {
	return preflight.Checks{
		Config: cfg, Environ: m.environ, Agents: m.plugins, Sandboxes: m.sandboxes, Power: waking,
		Refused: map[string]core.ProfileState{},
	}
}

// removeIdleCopies removes the private copies that no run has used for two weeks. Their changes are kept.
func (m *machine) removeIdleCopies() error {
	const keptFor = 14 * 24 * time.Hour
	// Files are dated by the machine's clock, which differs from the daemon's in a demo or a test.
	return m.runner.RemoveIdleCopies(time.Now().Add(-keptFor))
}

// close ends every process that is left. Call it after the runner's Close.
func (m *machine) close() {
	m.plugins.Close()
	if err := m.sandboxes.Close(); err != nil {
		slog.Info("the next start removes what the sandboxes left", "error", err)
	}
	if err := m.tracker.RemoveKeptProgram(); err != nil {
		slog.Info("the next start replaces the kept program", "error", err)
	}
}

// leaveStartFolder moves this process to the root. The folder that it was started in may be removed, as by an upgrade,
// and git and other programs that inherit such a folder fail. Every path of a loaded config is absolute.
func leaveStartFolder() error { return os.Chdir(string(filepath.Separator)) }
