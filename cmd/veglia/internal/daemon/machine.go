package daemon

import (
	"os"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/runner"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/plugins/host"
)

// machine holds the parts that execute runs on this computer, for a daemon or a worker.
type machine struct {
	tracker *process.Tracker
	plugins *host.Host
	runner  *runner.Runner
}

// newMachine ends the processes that the last daemon left. The data folder must already be locked.
func newMachine(
	live *config.Live, troubles *trouble.Tracker, environ []string, onUpdate func(core.Update),
) (*machine, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cfg := live.Current()
	m := &machine{tracker: process.NewTracker(cfg.DataDir)}
	if err := m.tracker.Sweep(); err != nil {
		troubles.Announce(core.Say("trouble.leftover_processes").Because(err))
	}
	m.plugins = host.New(live, m.tracker, environ)
	m.runner = runner.New(runner.Parts{
		Live: live, Agents: m.plugins, HandleUpdate: onUpdate,
		ToolServer: []string{self, "mcp", "--run", "--socket", cfg.SocketPath()},
	})
	return m, nil
}
