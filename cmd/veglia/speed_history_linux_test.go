package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/core/runindex"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func jobName(job int) string { return fmt.Sprintf("job-%05d", job) }

func manyJobs(count int, command string, schedule func(job int) string) string {
	var config strings.Builder
	config.WriteString("jobs:\n")
	for job := range count {
		fmt.Fprintf(&config, "  %s:\n    schedule: %s\n    dir: app\n    run: [%s]\n",
			jobName(job), schedule(job), command)
	}
	return config.String()
}

// writeHistory spreads runs over the last year, each with its events, notes and cost, a mail for
// one in 5, a ticket for one in 500, and a report each day.
func writeHistory(b *testing.B, night *nighttest.Night, jobs, runs int) {
	const days = 360
	store, err := storage.Open(night.Path("data/store"))
	require.NoError(b, err)
	for written, day := 0, 1; day <= days && runs > 0; day++ {
		at := time.Now().UTC().AddDate(0, 0, day-days).Add(-time.Hour)
		for written < runs*day/days {
			storagetest.Write(b, store, func(tx *core.Tx) {
				for batch := min(written+50, runs*day/days); written < batch; written++ {
					storagetest.AddFinishedRun(tx, jobName(written%jobs), storagetest.UsualSummary, at)
				}
			})
		}
		storagetest.Write(b, store, func(tx *core.Tx) {
			addMailAndTicket(tx, at, day == 1)
			digest.Build(tx, digest.Input{
				Now: at, Preferences: core.Preferences{Zone: time.UTC},
				RunsCommands: func(agent string) bool { return agent == "shell" },
				TakesTickets: func(string) bool { return true },
			}).Commit(tx)
		})
		if day%30 == 0 {
			require.NoError(b, store.Compact())
		}
	}
	require.NoError(b, runindex.Refresh(store, time.Time{}))
	require.NoError(b, store.Close())
}

// addMailAndTicket adds a day's mail for one mailbox, and a ticket of the owner's with its comments.
func addMailAndTicket(tx *core.Tx, at time.Time, staysOpen bool) {
	const text = "Looked at it again, and the cart is still empty after logging in."
	job := jobName(1)
	task := core.Task{Kind: core.TicketTask, Job: job, For: job, Title: text, Opened: at}
	task.Ticket = core.Ticket{Author: core.OwnerAuthor, Body: text, Comments: 20}
	if !staysOpen {
		task.Closed = at
	}
	task = tx.AddTask(task)
	for range task.Comments {
		tx.AddComment(core.Comment{Task: task.ID, At: at, Action: core.TicketCommented, Job: job, Text: text})
		tx.AddMail(core.Mail{From: job, To: "desk", Text: text, Sent: at, Taken: at})
		tx.AddMail(core.Mail{From: "desk", To: job, Text: text, Sent: at, Taken: at})
	}
}

// listingsAlone gives the listings of a year without the minutes that the daemon's other figures take.
func (t *speedTable) listingsAlone(b *testing.B) {
	const jobs, runs = 10_000, 100_000
	chat := telegramtest.New(b)
	night := nighttest.New(b, chat.YAML()+manyJobs(jobs, "make", func(int) string { return `"2099-03-01 02:00"` }))
	writeHistory(b, night, jobs, runs)
	night.Start()
	chat.WaitListening()
	t.listings(b, "year of history, just started", night, chat)
}

// listings times every listing through each interface, with no delay on the network.
func (t *speedTable) listings(b *testing.B, name string, night *nighttest.Night, chat *telegramtest.Server) {
	each := func(way string, samples int, names []string, sample func(name string) time.Duration) {
		var results []string
		for _, listing := range names {
			took := medianOf(samples, func() time.Duration { return sample(listing) })
			results = append(results, "`"+listing+"` "+milliseconds(took))
		}
		t.add(way+", "+name, strings.Join(results, ", "))
	}

	commands := []string{
		"version", "status", "today", "jobs", "runs", "pending", "tasks", "diary", "cost", "grants", "report",
		"journal", "journal --owners", "search bugs", "search zebra", "calendar job-00000",
		"tasks show 1", "notes " + jobName(1), "mail show desk", "cost --all", "cost --json",
		"jobs show " + jobName(1), "jobs edits", "runs --failed", "runs show 5",
	}
	each("Command line, from start to exit", 15, commands, func(command string) time.Duration {
		return timed(func() { night.Try(strings.Fields(command)...) })
	})

	inChat := []string{
		"/today", "/status", "/jobs", "/runs", "/pending", "/tasks", "/diary", "/cost", "/report",
		"/ticket 1", "/notes " + jobName(1), "/mail desk", "/job " + jobName(1), "/runs failed", "/help",
	}
	each("Chat", 3, inChat,
		func(command string) time.Duration {
			time.Sleep(3 * chatInterval / 2)
			earlier := len(chat.Messages())
			typed := chat.Owner().Type(command)
			night.Eventually("the answer to "+command, func() bool { return len(chat.Messages()) > earlier })
			return chat.Messages()[earlier].At.Sub(typed.At)
		})

	server := exec.Command(nighttest.Binary(b), "mcp")
	server.Env = night.Environ
	client := mcp.NewClient(&mcp.Implementation{Name: "benchmark"}, nil)
	assistant, err := client.Connect(b.Context(), &mcp.CommandTransport{Command: server}, nil)
	require.NoError(b, err)
	defer assistant.Close()
	tools := []string{"list_jobs", "list_runs", "list_tasks", "list_requests", "tasks_report"}
	each("MCP", 15, tools, func(tool string) time.Duration {
		return timed(func() {
			_, err := assistant.CallTool(b.Context(), &mcp.CallToolParams{Name: tool})
			require.NoError(b, err)
		})
	})
}
