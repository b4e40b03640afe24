//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestEmptyListsAreEmptyInJSONAndSaySoInWords(t *testing.T) {
	h := newHome(t, "")
	h.serve()
	for listing := range strings.FieldsSeq("jobs runs changes pending tasks diary cost grants owners") {
		assert.Equal(t, "[]\n", h.ok(listing, "--json"), listing)
		assert.Regexp(t, `^[A-Z].*\.\n$`, h.ok(listing), listing)
	}
	assert.Subset(t, decoded[record](h, "status"), record{
		"paused": false, "quiet": false, "running": 0.0, "pending": 0.0, "outbox": 0.0,
		"mail": []any{}, "troubles": []any{},
	})
	assert.Contains(t, h.fails("report"), "veglia report --now")
	assert.Contains(t, h.fails("pair"), "No chat is set up")
}

func TestARunFromStartToReport(t *testing.T) {
	h := newHome(t, `jobs: {release: {run: ["printf 'built\\n'", ask: touch deployed, ask: touch announced]}}`)
	h.serve()
	assert.Equal(t, "1", decoded[record](h, "run", "release")["id"])

	request := h.await("pending", "action", "touch deployed")
	assert.Subset(t, request, record{"job": "release", "run": "1", "tool": "Bash", "serious": false})
	assert.Contains(t, h.ok("pending"), "│ touch deployed")
	id := request["id"].(string)
	assert.Equal(t, "Allowed for release: touch deployed\n", h.ok("approve", id))
	h.fails("deny", id)

	h.ok("deny", h.await("pending", "action", "touch announced")["id"].(string), "not", "tonight")
	run := h.await("runs", "status", "failed")
	assert.Subset(t, run, record{"id": "1", "job": "release", "cost": 0.0})
	assert.Contains(t, run, "summary")
	assert.FileExists(t, filepath.Join(h.folder, "deployed"))
	assert.NoFileExists(t, filepath.Join(h.folder, "announced"))
	assert.Contains(t, h.ok("logs", "release"), "built\n")
	assert.Regexp(t, `release +shell +on request +failed`, h.ok("jobs"))

	report := h.ok("report", "--now")
	assert.Contains(t, report, "release")
	assert.Equal(t, report, h.ok("report"))
	assert.Len(t, decoded[[]record](h, "diary"), 1)
	h.ok("tasks", "close", h.await("tasks", "kind", "failure")["id"].(string))
	assert.Empty(t, decoded[[]record](h, "tasks"))
}

func TestStoppingWorksWhileTheConfigIsBroken(t *testing.T) {
	h := newHome(t, "jobs: {long: {run: [echo begun, sleep 600]}}")
	stop := h.serve()
	h.write("config.yaml", "data_dir: data\njobs: {long: [oops\n")

	h.ok("run", "long")
	h.await("runs", "status", "running")
	followed := make(chan result)
	go func() { followed <- h.typed("", "logs", "-f", "1") }()
	assert.Equal(t, "Stopped 1 run.\n", h.ok("stop", "long"))
	assert.Equal(t, h.ok("logs", "1"), (<-followed).out)

	h.ok("run", "long")
	h.await("runs", "status", "running")
	assert.Equal(t, record{"stopped": 1.0, "unconfirmed": []any{}}, decoded[record](h, "stopall"))
	assert.Subset(t, decoded[record](h, "status"), record{"paused": true, "running": 0.0})
	assert.Contains(t, h.fails("resume", "long"), "paused")
	h.ok("pause", "long")
	assert.Equal(t, "Resumed.\nPaused jobs: long\n", h.ok("resume"))

	log := h.ok("logs", "1")
	stop()
	assert.Equal(t, log, h.ok("logs", "1"))
}

func TestAStepsOwnProcessesAreKnownToTheSocket(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	h := newHome(t, "jobs: {nightly: {run: [sh nightly.sh]}}")
	script := "veglia() { %q %s --config config.yaml \"$@\"; }\nveglia pause\nveglia mail send bob built\n"
	h.write("nightly.sh", fmt.Sprintf(script, self, asCommand))
	h.serve()
	h.ok("run", "nightly")
	h.await("runs", "status", "done")
	assert.Contains(t, h.ok("logs", "1"), "only the owner may do this")
	assert.Equal(t, false, decoded[record](h, "status")["paused"])
	assert.Equal(t, "#1 nightly: built\n", h.ok("mail", "read", "bob"))
}

func TestAnAgentsTextCannotDriveTheTerminal(t *testing.T) {
	const text = "a\x1b[2Jb\u009b1mc\u202ed\re\nf"
	h := newHome(t, "")
	h.serve()
	h.write("data/logs/1.log", text)
	storagetest.Write(t, h.store, func(tx *core.Tx) {
		tx.AddRun(core.Run{Job: "a", Name: text, Status: core.RunDone, Summary: text})
		tx.AddTask(core.Task{Job: "a", Kind: core.TicketTask, Title: text})
		tx.AddGrant(core.Grant{Job: "a", Scope: core.GrantScope{Tool: text, Exact: text, Dir: text}})
		tx.Requests().Put(core.Request{
			ID: "x", Run: 1, Job: "a", Action: core.Action{Tool: text, Command: text, Dir: text, Diff: text},
		})
	})
	h.ok("mail", "send", "bob", text)
	for _, args := range [][]string{
		{"runs"}, {"logs", "1"}, {"tasks"}, {"grants"}, {"pending"}, {"mail", "read", "bob", "--again"},
	} {
		for _, printed := range []string{h.ok(args...), h.ok(append(args, "--json")...)} {
			assert.Contains(t, printed, "[2Jb", args)
			assert.NotRegexp(t, "[\x1b\u009b\u202e\r]", printed, args)
		}
	}
	assert.Equal(t, text, decoded[[]record](h, "runs")[0]["summary"])
}

func TestQuestionsDecisionsOwnersAndCost(t *testing.T) {
	h := newHome(t, "timezone: UTC\ntelegram: {token: x, owners: [1], api_url: 'http://127.0.0.1:1'}\n"+
		"jobs: {a: {prompt: x}}")
	h.serve()
	storagetest.Write(t, h.store, func(tx *core.Tx) {
		run := tx.AddRun(core.Run{Job: "a", Status: core.RunRunning})
		questions := []core.Question{{Text: "Which?", Options: []core.Option{{Label: "This"}}}, {Text: "When?"}}
		tx.Requests().Put(core.Request{
			ID: "q", Run: run.ID, Job: "a", Action: core.Action{Tool: core.ToolQuestion, Questions: questions},
		})
		tx.AddTask(core.Task{Job: "a", Kind: core.DecisionTask, Title: "Drop Go 1.20?"})
		tx.PairedOwners().Put(core.Owner{Service: "telegram", User: "2", Name: "Second", Paired: time.Now()})
		for day, job := range []string{"a", "gone"} {
			at := time.Date(2027, 1, 1+day, 0, 0, 0, 0, time.UTC)
			tx.Charge(core.LedgerEntry{At: at, Job: job, Cost: core.Cost{Dollars: 1.25}})
		}
	})
	assert.Contains(t, h.ok("pending"), "│ - This\n  Question 1 of 2. Answer with: veglia answer -q 1 q TEXT")
	assert.Contains(t, h.ok("answer", "q", "This"), "│ When?")
	assert.Equal(t, []any{"This", "At dawn"}, decoded[record](h, "answer", "-q", "2", "q", "At", "dawn")["choices"])

	assert.Equal(t, "Left for later: Drop Go 1.20?\n", h.ok("tasks", "decide", "1", "later"))
	assert.Equal(t, "no", decoded[record](h, "tasks", "decide", "1", "No", "too", "soon")["choice"])

	assert.Equal(t, "Second is no longer an owner.\n", h.ok("owners", "remove", "telegram:2"))
	assert.Regexp(t, `telegram:1 +in the config\n$`, h.ok("owners"))

	costs := "DAY         JOB   RUNS  COST\n2027-01-02  gone  1     $1.25\n2027-01-01  a     1     $1.25\n"
	assert.Equal(t, costs+"Total: $2.50\n", h.ok("cost"))
	assert.Len(t, decoded[[]record](h, "cost", "a"), 1)

	h.ok("grants", "revoke", decoded[record](h, "grants", "add", "a", "Edit")["id"].(string))
	assert.Empty(t, decoded[[]record](h, "grants", "a"))
}

func TestOutputFollowsTheSettingsInForce(t *testing.T) {
	h := newHome(t, "timezone: UTC\njobs: {a: {run: 'true'}}")
	h.serve()
	now := time.Now().UTC()
	h.ok("settings", "--quiet", now.Add(-time.Hour).Format("15:04")+"-"+now.Add(time.Hour).Format("15:04"))
	assert.Contains(t, h.ok("run", "a"), "Quiet hours hold its requests")
	h.ok("settings", "--language", "fr")
	assert.Contains(t, h.ok("status"), "Heures calmes jusqu'à")
}
