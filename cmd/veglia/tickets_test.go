package main

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// fileInTicket reads the one file that an agent's brief lists.
func fileInTicket(t *testing.T, prompt string) string {
	t.Helper()
	_, path, _ := strings.Cut(prompt, "until this run ends:\n- ")
	path, _, _ = strings.Cut(path, "\n")
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestATicketsFileOutlastsABackupAndReachesAWorker(t *testing.T) {
	t.Parallel()
	fleet := nighttest.NewFleet(t, "office")
	home := fleet.Daemon(longLease, "jobs: {fixer: {agent: fake, dir: app, prompt: Fix., host: office}}")
	daemon := home.Start()
	home.WriteFile("trace.txt", "a trace")
	output, status := home.Try("tasks", "add", "fixr", "Mend the cart")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "fixer")
	assert.Contains(t, home.Veglia("tasks", "add", "fixer", "Mend", "the cart", "--file", home.Path("trace.txt")),
		"Ticket 1 is open for fixer.")
	home.Veglia("tasks", "label", "1", "ui")
	assert.Empty(t, nighttest.JSON[[]api.Task](home.Night, "tasks", "--label", "docs"))
	assert.Len(t, nighttest.JSON[[]api.Task](home.Night, "tasks", "--label", "UI"), 1)

	home.Veglia("backup", home.Path("saved.zip"))
	daemon.Stop()
	require.NoError(t, errors.Join(os.RemoveAll(home.Path("data/tickets")), os.Remove(home.Path("trace.txt"))))
	home.Veglia("restore", home.Path("saved.zip"))
	home.Start()
	office := fleet.Worker("office", "")
	office.WaitLog("linked to the daemon")

	home.Veglia("run", "fixer")
	agent := office.NextAgent("## Ticket 1: Mend the cart")
	assert.Equal(t, "a trace", fileInTicket(t, agent.Prompt))
	agent.Use(core.ToolCall{Ticket: &core.TicketCall{Close: 1, Note: "Mended."}})
	agent.Use(core.ToolCall{Notes: &core.NoteParts{Details: "Read cart.go."}})
	agent.Done("Done.")
	home.WaitRuns("fixer", core.RunDone)
	assert.Regexp(t, `Job fixer closed it as done.*\n  Mended\.`, home.Veglia("tasks", "show", "1"))
	assert.Contains(t, home.Veglia("notes", "fixer"), "Read cart.go.")
}
