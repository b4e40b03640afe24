//go:build unix

package copies

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// BenchmarkALargeProject has 15,000 tracked files and 20,000 in node_modules, of 8 kB on average. Each round is a first
// night with an empty store, and a later one on which the owner and the last run have changed a few files. It reports
// wall time, and the CPU time of this process and of git.
//
//	go test ./core/copies -run '^$' -bench LargeProject -benchtime 3x
func BenchmarkALargeProject(b *testing.B) {
	r := newRig(b)
	random := rand.NewChaCha8([32]byte{})
	for folder, count := range map[string]int{"src": 15_000, "node_modules": 20_000} {
		for i := range count {
			content := make([]byte, random.Uint64()%4000)
			_, _ = random.Read(content)
			name := filepath.Join(r.owner, folder, fmt.Sprintf("p%d/d%d/f%d.js", i/100, i/10%10, i%10))
			line := hex.EncodeToString(content) + "\n"
			require.NoError(b, disk.Write(name, line+line, 0o644))
		}
	}
	r.own("git -c core.looseCompression=1 add -A; git -c gc.auto=0 commit -qm Many; git repack -qad --window=0")

	totals := map[string]time.Duration{}
	measure := func(name string, work func()) {
		syscall.Sync()
		start, cpu := time.Now(), cpuTime(b)
		work()
		totals[name+"-ms"] += time.Since(start)
		totals[name+"-cpu-ms"] += cpuTime(b) - cpu
	}
	var id core.ChangeID
	for b.Loop() {
		r.store = New(b.TempDir())
		for _, night := range []string{"first", "later"} {
			id++
			var c *Copy
			measure(night, func() { c = r.open(id, begins) })
			r.sh(c.Dir(),
				"commit src/p1/d1/f1.js Fix; echo rest > src/p2/d2/f2.js; touch src/new node_modules/p1/d1/f1.js")
			measure("keep-"+night, func() { require.Equal(b, 3, r.keep(c).Revision.FileCount) })
			r.own("commit src/p3/d3/f3.js " + id.String() + "; touch node_modules/p2/d2/f2.js")
		}
	}
	for name, total := range totals {
		b.ReportMetric(float64(total.Milliseconds())/float64(b.N), name)
	}
	b.ReportMetric(0, "ns/op")
}

func cpuTime(b *testing.B) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
