//go:build unix

package cli

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// expire stores the expired requests of a failed run of the job build, by their ids.
func (h *home) expire(requests map[core.RequestID]core.Request) {
	storagetest.Write(h.T, h.store, func(tx *core.Tx) {
		run := tx.AddRun(core.Run{Job: "build", Agent: "shell", Status: core.RunFailed})
		for id, request := range requests {
			request.ID, request.Run, request.Job, request.Outcome = id, run.ID, run.Job, core.Expired
			tx.Requests().Put(request)
		}
	})
}

func TestRunsShowSaysWhereTheTimeWent(t *testing.T) {
	h := newHome(t, `jobs: {build: {run: [echo built]}}`)
	h.serve()
	h.ok("run", "build")
	h.await("runs", "status", "done")
	assert.Positive(t, decoded[record](h, "runs", "show", "1")["time"].(map[string]any)["work"])

	storagetest.Write(t, h.store, func(tx *core.Tx) {
		run, _ := tx.Runs().Get(1)
		run.Time.Spent = core.Durations{Queued: 2 * time.Minute, Work: 40 * time.Second}
		tx.Runs().Put(run)
	})
	assert.Regexp(t, `(?s)^#1 · build · done.*\nqueued 2 min · work 40 s\n.*│ built\n$`, h.ok("runs", "show", "build"))
	assert.Contains(t, h.fails("runs", "show", "9"), "9")
	assert.Contains(t, h.typed("", "runs", "show").err, "veglia runs show RUN")
}

func TestJobsNamedShowAndSuggestedAreListed(t *testing.T) {
	h := newHome(t, `jobs: {show: {run: [make]}, suggested: {run: [make]}}`)
	h.serve()
	assert.Equal(t, "[]\n", h.ok("runs", "show", "--json"))
	assert.Equal(t, "[]\n", h.ok("grants", "suggested", "--json"))
}

func TestTheSuggestedRuleIsGrantedByTheCommandThatPendingPrints(t *testing.T) {
	h := newHome(t, `jobs: {build: {run: [make]}}`)
	h.serve()
	script := func(name string) core.Request {
		line := "npm run " + name
		return core.Request{
			Action: core.Action{Tool: core.ToolBash, Command: line},
			Grant:  &core.GrantScope{Tool: core.ToolBash, Exact: line},
			Rules:  []string{"Bash(" + line + ":*)", "Bash(npm run test:*)"},
		}
	}
	h.expire(map[core.RequestID]core.Request{"a": script("test:unit"), "b": script("test:cart")})
	assert.Regexp(t, `(?s)│ Bash\(npm run test:\*\).*veglia grants suggested a 2\n`, h.ok("pending", "a"))
	for _, number := range []string{"0", "3", "two"} {
		assert.Contains(t, h.fails("grants", "suggested", "a", number), "has no such rule")
	}
	assert.Empty(t, decoded[[]record](h, "grants"))

	for range 2 {
		assert.Contains(t, h.ok("grants", "suggested", "a", "2"), "Bash(npm run test:*)")
	}
	assert.Len(t, decoded[[]record](h, "grants"), 1)
	assert.NotContains(t, h.ok("pending", "b"), "veglia grants")
}

func TestSeveralExpiredRequestsAreContinuedInOneRun(t *testing.T) {
	h := newHome(t, `jobs: {build: {run: [touch before, ask: touch a, ask: touch b]}}`)
	h.serve()
	listed := func(line string) core.Request {
		return core.Request{
			Action: core.Action{Tool: core.ToolBash, Command: line, Dir: h.folder, Listed: core.ListedAsk},
		}
	}
	h.expire(map[core.RequestID]core.Request{"a": listed("touch a"), "b": listed("touch b")})
	assert.Contains(t, h.typed("", "approve", "a", "b").err, "Only --continue takes several")
	assert.Contains(t, h.fails("approve", "--continue", "a", "typo"), "typo")
	assert.Len(t, decoded[[]record](h, "runs"), 1)

	assert.Equal(t, "2", decoded[record](h, "approve", "--continue", "b", "a")["id"])
	h.await("runs", "status", "done")
	assert.Len(t, decoded[[]record](h, "runs"), 2)
	assert.NoFileExists(t, filepath.Join(h.folder, "before"))
	assert.FileExists(t, filepath.Join(h.folder, "a"))
	assert.FileExists(t, filepath.Join(h.folder, "b"))
}
