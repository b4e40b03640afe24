//go:build unix

package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/runlog"
)

func TestARunIsInTheCalendarTheSearchAndItsTranscript(t *testing.T) {
	h := newHome(t, `jobs: {release: {run: [ask: echo Shipped the parser]}}`)
	h.serve()
	h.ok("run", "release")
	h.ok("approve", h.await("pending", "action", "echo Shipped the parser")["id"].(string))
	day := h.await("runs", "status", "done")["at"].(string)[:len("2006-01-02")]

	entries := decoded[struct{ Entries []api.TranscriptEntry }](h, "logs", "1").Entries
	require.Len(t, entries, 4)
	assert.Equal(t, runlog.Asked, entries[1].Verdict)
	assert.Equal(t, runlog.ByOwner, entries[2].By)
	assert.Equal(t, core.ViaCommandLine, entries[2].Person.Via)
	assert.Equal(t, "$ echo Shipped the parser\nShipped the parser", entries[2].Output)
	assert.Equal(t, core.RunDone, entries[3].Status)

	assert.Regexp(t, `release +`+day+` +done ×1\n`, h.ok("calendar", "--month", day[:len("2006-01")]))
	assert.Regexp(t, `(?m)^1 +release +done`, h.ok("runs", "--day", day))
	assert.Regexp(t, `(?m)^1 +release .*Shipped the parser`, h.ok("search", "PARSER", "ship"))
	assert.Equal(t, "[]\n", h.ok("search", "lexer", "--json"))
	assert.Equal(t, "Nothing was spent in 2020-03.\n", h.ok("cost", "--month", "2020-03"))
	assert.Contains(t, h.fails("calendar", "--month", "March"), "is not a month")
}
