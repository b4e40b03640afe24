package engine_test

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// queueLoad is a night on which many runs are queued at once.
type queueLoad struct {
	// top is added to the config, and keys gives the keys of each of the jobs that work.
	top  string
	keys func(i int) string
	// waiting, if set, is the keys of as many other jobs, which wait all night. prepare is called for each of them.
	waiting string
	prepare func(*txn.Tx, *core.Job)
}

const atEight = "schedule: daily 20:00, "

func sameKeys(keys string) func(int) string { return func(int) string { return keys } }

var quickJob = sameKeys(atEight + "run: [x]")

var queueLoads = map[string]queueLoad{
	"nothing": {keys: quickJob},
	"lock":    {keys: sameKeys(atEight + "run: [x], lock: repo")},
	"locks":   {keys: func(i int) string { return fmt.Sprintf("%srun: [x], lock: repo%d", atEight, i%10) }},
	"budget":  {top: "budget: {per_day: 10}\n", keys: sameKeys(atEight + "prompt: Fix.")},
	"after": {keys: func(i int) string {
		if i == 0 {
			return quickJob(i)
		}
		return fmt.Sprintf("run: [x], after: job%d", i-1)
	}},
	"host": {
		top:  "nats: {url: 'nats://127.0.0.1:1'}\n",
		keys: quickJob, waiting: atEight + "run: [x], host: away, catch_up: true",
	},
	"limit": {keys: quickJob, waiting: atEight + "prompt: Fix.", prepare: func(tx *txn.Tx, job *core.Job) {
		tx.ProfileStates().Put(core.ProfileState{
			Agent: job.Steps[0].Agent, UsageLimit: core.UsageLimit{Until: tx.Now.Add(5 * time.Hour), Seen: tx.Now},
		})
	}},
	"hours": {keys: quickJob, waiting: "mailbox: true, hours: 09:00-17:00", prepare: func(tx *txn.Tx, job *core.Job) {
		squad.Begin(tx, squad.Trigger{Cause: core.ByMail, Job: job})
	}},
	"pause": {keys: quickJob, waiting: "prompt: Fix.", prepare: func(tx *txn.Tx, job *core.Job) {
		first := tx.AddRun(core.Run{Job: job.Name, Status: core.RunInterrupted})
		tx.AddRun(core.Run{Job: job.Name, Squad: first.ID, Cause: core.ByRestart, Status: core.RunQueued})
		engine.Pause(tx, owner, job.Name)
	}},
}

// night sets a load up with so many jobs that work, and returns the function that plays it until they have all run.
// The runs end one at a time, each after the engine has dealt with the one before, as real ones do.
func (load queueLoad) night(tb testing.TB, jobs int) (play func()) {
	tb.Helper()
	var yaml strings.Builder
	yaml.WriteString(noProse + load.top + "timezone: UTC\ndata_dir: data\njobs:\n")
	for i := range jobs {
		if load.waiting != "" {
			fmt.Fprintf(&yaml, "  waiting%d: {%s}\n", i, load.waiting)
		}
	}
	for i := range jobs {
		fmt.Fprintf(&yaml, "  job%d: {%s}\n", i, load.keys(i))
	}
	path := filepath.Join(tb.TempDir(), "config.yaml")
	cfg, err := config.Parse(path, []byte(yaml.String()), bundled.Types(), config.Options{})
	require.NoError(tb, err)

	store, live, wall := storagetest.Open(tb), config.NewLive(cfg), clock.New()
	wall.Set(time.Date(2027, time.March, 1, 19, 0, 0, 0, time.UTC))
	started, passed := make(chan core.RunID, jobs), core.NewWaker()
	troubles := trouble.New(wall, live.Mask)
	e := engine.New(engine.Parts{
		Store: store, Live: live, Clock: wall, Outbox: outbox.New(store, live, wall, troubles),
		Troubles: troubles, AfterPass: func(engine.PassSummary) { passed.Wake() },
		Local: func(order core.Order) { started <- order.Run },
	})
	for i := 0; load.prepare != nil && i < jobs; i++ {
		require.NoError(tb, e.Transact(func(tx *txn.Tx) error {
			load.prepare(tx, cfg.Jobs[i])
			return nil
		}))
	}
	ctx, cancel := context.WithCancel(tb.Context())
	var loop sync.WaitGroup
	loop.Go(func() { e.Loop(ctx) })
	<-passed
	return func() {
		defer loop.Wait()
		defer cancel()
		wall.Set(wall.Now().Add(time.Hour))
		for range jobs {
			run := <-started
			require.NoError(tb, e.HandleUpdateFrom("", 0, core.Update{Run: run, End: &core.Ending{Status: done}}))
			<-passed
		}
	}
}

// Allocations stand for work here, since they do not depend on the machine or on what else it is doing.
func TestTheWorkOfAQueueGrowsNoFasterThanTheQueue(t *testing.T) {
	for name, load := range queueLoads {
		t.Run(name, func(t *testing.T) {
			perJob := func(jobs int) float64 {
				play := load.night(t, jobs)
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				play()
				runtime.ReadMemStats(&after)
				return float64(after.Mallocs-before.Mallocs) / float64(jobs)
			}
			assert.Less(t, perJob(120), 1.5*perJob(30))
		})
	}
}

// BenchmarkAQueue is the engine's and the store's share of a night, without the runs' processes.
func BenchmarkAQueue(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(queueLoads)) {
		for _, jobs := range []int{200, 1000} {
			b.Run(fmt.Sprintf("%s/%d", name, jobs), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					play := queueLoads[name].night(b, jobs)
					b.StartTimer()
					play()
				}
			})
		}
	}
}
