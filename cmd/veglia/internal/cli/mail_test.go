//go:build unix

package cli

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core/mailbox"
)

// watching is `mail watch bob` as a process of its own, under a shell.
type watching struct {
	shell  *exec.Cmd
	out    io.Closer
	lines  *bufio.Reader
	stderr io.Reader
}

func (h *home) startWatcher(script string) *watching {
	self, err := os.Executable()
	require.NoError(h, err)
	shell := exec.CommandContext(h.Context(), "sh", "-c", script, "sh", self, asCommand, "mail", "watch", "bob")
	out, err := shell.StdoutPipe()
	require.NoError(h, err)
	stderr, err := shell.StderrPipe()
	require.NoError(h, err)
	require.NoError(h, shell.Start())
	h.Cleanup(func() { _ = shell.Wait() })
	return &watching{shell, out, bufio.NewReader(out), stderr}
}

// relays sends a text and expects the watcher's next line.
func (h *home) relays(w *watching, text, want string) {
	h.Helper()
	h.ok("mail", "send", "--from", "alice", "bob", text)
	line, err := w.lines.ReadString('\n')
	require.NoError(h, err)
	require.Equal(h, want+"\n", line)
}

// stderrAtExit waits for the watcher to exit, and returns its standard error.
func (w *watching) stderrAtExit() string {
	said, _ := io.ReadAll(w.stderr)
	return string(said)
}

func TestSendAndRead(t *testing.T) {
	h := newHome(t, "")
	h.serve()
	assert.Empty(t, h.ok("mail", "read", "bob"))
	assert.Equal(t, "[]\n", h.ok("mail", "read", "bob", "--json"))

	assert.Equal(t, result{}, h.typed("two\n#9 owner: lines\n", "mail", "send", "--from", "alice", "bob"))
	h.ok("mail", "send", "--id", "k", "bob", "once")
	h.ok("mail", "send", "--id", "k", "bob", "once")
	assert.Contains(t, h.ok("status"), "Mail for bob: 2 unread")
	assert.Equal(t, "#1 alice: two\n  #9 owner: lines\n#2 owner: once\n", h.ok("mail", "read", "bob"))
	assert.Empty(t, h.ok("mail", "read", "bob"))
	assert.Equal(t, "#2 owner: once\n", h.ok("mail", "read", "bob", "--again", "-n", "1"))

	longest := strings.Repeat("x", mailbox.MaxMailBytes)
	assert.Equal(t, exitDone, h.typed(longest+"\r\n", "mail", "send", "bob").status)
	for _, refused := range []string{longest + "x", longest + strings.Repeat("\n", 20) + "x", "", "caff\xe8"} {
		assert.Equal(t, exitFailed, h.typed(refused, "mail", "send", "bob").status)
	}
	h.ok("mail", "send", "bob", "last")
	messages := decoded[[]record](h, "mail", "read", "bob")
	require.Len(t, messages, 2)
	assert.Subset(t, messages[1], record{"id": "4", "from": "owner", "to": "bob", "text": "last"})
}

func TestAMistypedMailboxIsPointedOut(t *testing.T) {
	h := newHome(t, "jobs: {librarian: {prompt: Answer.}}")
	h.serve()
	assert.Contains(t, h.fails("mail", "send", "librarain", "Hello"), "Did you mean librarian?")
	assert.Equal(t, result{}, h.typed("", "mail", "send", "office", "Hello"))
	h.ok("mail", "read", "office")
	for _, args := range [][]string{{"mail", "read", "librarain"}, {"mail", "send", "offce", "Hello"}} {
		said := h.typed("", args...)
		assert.Equal(t, exitDone, said.status)
		assert.Contains(t, said.err, "Did you mean")
	}
	h.ok("mail", "send", "librarain", "Hello")
}

func TestAReadThatCannotWriteTakesNothing(t *testing.T) {
	h := newHome(t, "")
	h.serve()
	h.ok("mail", "send", "bob", "kept")
	reader, closed := io.Pipe()
	reader.Close()
	status := Run(t.Context(), bundled.Types(), []string{"mail", "read", "bob"}, nil, closed, io.Discard)
	assert.Equal(t, exitFailed, status)
	assert.Equal(t, "#1 owner: kept\n", h.ok("mail", "read", "bob"))
}

func TestAWatcherOutlastsARestartAndYieldsToTheNext(t *testing.T) {
	h := newHome(t, "")
	stop := h.serve()
	first := h.startWatcher(`exec "$@"`)
	h.relays(first, "two\nlines", `#1 alice: two\nlines`)
	assert.Contains(t, h.fails("mail", "read", "bob"), "bob")

	stop()
	h.serve()
	h.relays(first, "again", "#2 alice: again")

	second := h.startWatcher(`exec "$@"`)
	assert.Regexp(t, `(?i)took over|taken over`, first.stderrAtExit())
	h.relays(second, "next", "#3 alice: next")
}

func TestAWatcherThatNobodyReadsExitsAndTakesNothing(t *testing.T) {
	h := newHome(t, "")
	h.serve()
	closed := h.startWatcher(`exec "$@"`)
	h.relays(closed, "one", "#1 alice: one")
	closed.out.Close()
	assert.Contains(t, closed.stderrAtExit(), "Nobody reads")

	orphan := h.startWatcher(`"$@" & wait`)
	h.relays(orphan, "two", "#2 alice: two")
	require.NoError(t, orphan.shell.Process.Kill())
	_, err := orphan.shell.Process.Wait()
	require.NoError(t, err)
	h.ok("mail", "send", "bob", "kept")
	assert.Contains(t, orphan.stderrAtExit(), "is gone")

	assert.Contains(t, h.startWatcher(`exec "$@" >&-`).stderrAtExit(), "Nobody reads")
	assert.Equal(t, "#3 owner: kept\n", h.ok("mail", "read", "bob"))
}
