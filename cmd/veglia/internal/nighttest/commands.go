package nighttest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/control"
)

// Try runs a command of the built program, and returns all that it printed and its exit status.
func (n *Night) Try(args ...string) (output string, status int) {
	n.tb.Helper()
	command := n.Spawn(args...)
	command.Input.Close()
	status = command.Wait()
	return command.Output() + command.Errors(), status
}

// Veglia runs a command that must succeed, and returns all that it printed.
func (n *Night) Veglia(args ...string) string {
	n.tb.Helper()
	output, status := n.Try(args...)
	require.Zero(n.tb, status, "veglia %s: %s", args, output)
	return output
}

// JSON runs a command with --json, and decodes what it prints.
func JSON[T any](n *Night, args ...string) (value T) {
	n.tb.Helper()
	command := n.Spawn(append([]string{"--json"}, args...)...)
	require.Zero(n.tb, command.Wait(), "veglia %s: %s", args, command.Errors())
	require.NoError(n.tb, json.Unmarshal([]byte(command.Output()), &value), command.Output())
	return value
}

// SocketPath is where the daemon listens.
func (n *Night) SocketPath() string {
	n.tb.Helper()
	cfg, err := config.Parse(n.Path("config.yaml"), []byte("data_dir: data"), bundled.Types(), config.Options{})
	require.NoError(n.tb, err)
	return cfg.SocketPath()
}

// Client calls the daemon as the command line does, without starting a process.
func (n *Night) Client() *control.Client {
	n.tb.Helper()
	return control.NewClient(n.SocketPath())
}

// WaitUntroubled returns once the status shows no trouble. A chat shows a message before the daemon has heard that it
// arrived, so the trouble can outlast the first message that gets through.
func (n *Night) WaitUntroubled() {
	n.tb.Helper()
	n.Eventually("the status to show no trouble", func() bool { return len(n.Status().Troubles) == 0 })
}

// Status asks the daemon for its status.
func (n *Night) Status() api.Status {
	n.tb.Helper()
	status, err := control.Call(n.tb.Context(), n.Client(), api.GetStatus, api.None{})
	require.NoError(n.tb, err)
	return status
}

// Runs lists a job's runs, or all when job is empty, oldest first.
func (n *Night) Runs(job string) []api.Run {
	n.tb.Helper()
	runs, err := control.Call(n.tb.Context(), n.Client(), api.ListRuns, api.Listing{Job: job})
	require.NoError(n.tb, err)
	slices.Reverse(runs)
	return runs
}

// CopyOf is the folder in which a job's latest run works, as its log names it. That must be in a private copy.
func (n *Night) CopyOf(job string) string {
	n.tb.Helper()
	log := n.Veglia("logs", job)
	entry := regexp.MustCompile(`(?m)^\S+ copy +(.+)$`).FindStringSubmatch(log)
	require.NotNil(n.tb, entry, log)
	return entry[1]
}

// Statuses lists the statuses of a job's runs, oldest first.
func (n *Night) Statuses(job string) (statuses []core.RunStatus) {
	n.tb.Helper()
	for _, run := range n.Runs(job) {
		statuses = append(statuses, run.Status)
	}
	return statuses
}

// WaitRuns returns a job's runs once they have exactly these statuses, oldest first.
func (n *Night) WaitRuns(job string, statuses ...core.RunStatus) (runs []api.Run) {
	n.tb.Helper()
	met := false
	defer func() {
		if !met {
			n.tb.Logf("the runs were %+v", runs)
		}
	}()
	n.Eventually(fmt.Sprintf("the runs of %q to be %v", job, statuses), func() bool {
		runs = n.Runs(job)
		met = slices.EqualFunc(runs, statuses, func(run api.Run, status core.RunStatus) bool {
			return run.Status == status
		})
		return met
	})
	return runs
}

// WaitPending returns the open requests once there are exactly count of them.
func (n *Night) WaitPending(count int) (pending []api.Request) {
	n.tb.Helper()
	n.Eventually(fmt.Sprint(count, " open requests"), func() bool {
		var err error
		pending, err = control.Call(n.tb.Context(), n.Client(), api.ListPending, api.None{})
		require.NoError(n.tb, err)
		return len(pending) == count
	})
	return pending
}
