//go:build unix

package landing

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

var (
	seed    = flag.Uint64("seed", 1, "seed of the owner's script")
	swaps   = flag.Int("swaps", 500, "files that are replaced while an editor saves them")
	changes = flag.Int("changes", 2, "changes that each of seven jobs lands beside the owner")
)

func TestTurnsComeInOrderAndCanBeGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all turns[string]
		var served []int
		release, _ := all.take(t.Context(), "repository")
		impatient, giveUp := context.WithCancel(t.Context())
		for i, ctx := range []context.Context{t.Context(), impatient, t.Context(), t.Context()} {
			go func() {
				if release, err := all.take(ctx, "repository"); err == nil {
					served = append(served, i)
					release()
				}
			}()
			synctest.Wait()
		}
		giveUp()
		synctest.Wait()
		assert.Empty(t, served)
		release()
		synctest.Wait()
		assert.Equal(t, []int{0, 2, 3}, served)
		assert.Empty(t, all.queues)
	})
}

func TestVerifyAloneDoesNotHoldTheQueue(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, second := r.change("save a one"), r.change("save b two")
	request := r.request(as(core.ActionVerify, first))
	request.Verify = func(context.Context, string) (core.Verification, error) {
		r.lands(second)
		return core.Verification{Passed: true}, nil
	}
	assert.True(t, r.queues.Do(t.Context(), request).Verification.Passed)
	assert.Equal(t, "begin,two", r.sh(subjects))
}

func TestSevenJobsLandWhileTheOwnerEditsStagesAndCommits(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const jobs = 7
	var orders [jobs][]core.ChangeOrder
	for i := range jobs * *changes {
		orders[i%jobs] = append(orders[i%jobs], r.change(fmt.Sprintf("save job/%d job-%d; put rest/%d rest", i, i, i)))
	}
	var landers sync.WaitGroup
	var finished atomic.Int32
	for _, own := range orders {
		landers.Go(func() {
			defer finished.Add(1)
			for _, order := range own {
				outcome := r.do(order)
				assert.Empty(t, outcome.Failure, outcome.Reason.Error())
			}
		})
	}

	random := rand.New(rand.NewPCG(*seed, 0))
	written, committed, refused := "a\n", []string{"begin"}, 0
	for i := 0; finished.Load() < jobs; i++ {
		written += fmt.Sprintln(i)
		commit := fmt.Sprint("git commit -qm owner-", i)
		scripts := []string{"", "git add a", "git status", "git add a; " + commit, commit + " -a", commit + " a"}
		script := scripts[random.IntN(len(scripts))]
		// Git refuses a command while the landing has a lock, and the owner's work is then still there.
		if r.command(r.dir, fmt.Sprintf("echo %d >> a; %s", i, script)).Run() != nil {
			refused++
		} else if strings.Contains(script, commit) {
			committed = append(committed, fmt.Sprint("owner-", i))
		}
	}
	landers.Wait()

	t.Logf("the owner made %d commits, and git refused %d commands", len(committed)-1, refused)
	for i := range jobs * *changes {
		committed = append(committed, fmt.Sprint("job-", i))
	}
	assert.ElementsMatch(t, committed, strings.Split(r.sh(subjects), ","))
	assert.Equal(t, strings.TrimSpace(written), r.sh("cat a"))
	assert.Equal(t, "a", r.sh("git log --grep=owner --format= --name-only | sort -u"))
	assert.Empty(t, r.sh("git status --porcelain job"))
	assert.Len(t, strings.Fields(r.sh("git ls-files job; git ls-files --others rest")), 2*jobs**changes)
	r.isTidy()
}

// BenchmarkMerge lands a commit and a rest in a checkout of 15,000 files. It also reports the CPU time, with git's.
func BenchmarkMerge(b *testing.B) {
	r := newRig(b)
	for i := range 15_000 {
		dir := fmt.Sprintf("%s/src/%d", r.dir, i/50)
		require.NoError(b, os.MkdirAll(dir, 0o700))
		require.NoError(b, os.WriteFile(fmt.Sprintf("%s/%d.txt", dir, i), fmt.Appendln(nil, i), 0o600))
	}
	r.sh("sleep 1; git add .; git commit -qm many; git gc -q")
	for _, mode := range []string{"unmoved", "replayed"} {
		b.Run(mode, func(b *testing.B) {
			var used time.Duration
			for b.Loop() {
				b.StopTimer()
				r.lastID++
				hashes := strings.Fields(r.sh(fmt.Sprintf(`n=%d; base=$(git rev-parse HEAD)
save src/7/350.txt one-$n; save rest-$n rest; git rev-parse $base HEAD~ HEAD; git reset -q --hard $base
[ %s = unmoved ] || save b mine-$n; git status >/dev/null`, r.lastID, mode)))
				order := core.ChangeOrder{Change: r.lastID, Action: core.ActionMerge, Revision: core.Revision{
					Repository: r.dir, Branch: "main", Base: hashes[0], Head: hashes[1], Rest: hashes[2],
				}}
				before := cpuTime()
				b.StartTimer()
				outcome := r.do(order)
				used += cpuTime() - before
				require.Empty(b, outcome.Failure, outcome.Reason.Error())
			}
			b.ReportMetric(float64(used.Milliseconds())/float64(b.N), "cpu-ms/op")
		})
	}
}

func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
