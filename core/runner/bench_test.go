package runner_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

// BenchmarkAllowedRead is what a read adds to an agent's call: from a plugin process to the policy
// and the log, and back. The target is 1 ms.
func BenchmarkAllowedRead(b *testing.B) {
	for _, tool := range []string{core.ToolRead, core.ToolBash} {
		b.Run(tool, func(b *testing.B) {
			h := withPlugins(b)
			repo := gittest.New(b)
			repo.Commit("main.go", "Begin")
			assignment := h.scripted("read", tool, b.N)
			assignment.Dir = repo.Dir
			h.start(assignment)
			end := h.end()
			require.Equal(b, core.RunDone, end.Status, end.Reason)
			took, err := time.ParseDuration(end.Summary)
			require.NoError(b, err)
			b.ReportMetric(float64(took)/float64(b.N), "ns/op")
		})
	}
}

// BenchmarkOutput is how fast a command's output is masked and logged, from its pipe on.
func BenchmarkOutput(b *testing.B) {
	const megabyte = 1 << 20
	h := withPlugins(b)
	b.SetBytes(megabyte)
	h.start(h.commands(fmt.Sprintf("yes 'ok, one more test has passed' | head -c %d", b.N*megabyte)))
	require.Equal(b, core.RunDone, h.end().Status)
}
