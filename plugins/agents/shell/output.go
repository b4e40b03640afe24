package shell

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core/printed"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

const (
	// maxTail bounds what is kept of a command's output.
	maxTail = 2000
	// pipeSize is the most that a command can have printed and left unread when it exits.
	pipeSize = 1 << 20
)

// output passes what a command prints to the supervisor, and keeps its end.
type output struct {
	supervisor sdk.Supervisor

	mutex sync.Mutex
	tail  []byte
	total int
}

func (o *output) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.supervisor.Observe(sdk.Event{Output: string(data)})
	o.total += len(data)
	o.tail = append(o.tail, data...)
	o.tail = o.tail[max(0, len(o.tail)-maxTail):]
	return len(data), nil
}

func (o *output) size() int {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.total
}

// awaitEnd waits until drained is closed. When a background process holds the pipe open, it waits
// only for what the command itself can have printed.
func (o *output) awaitEnd(drained <-chan struct{}) {
	const mostRounds = 5
	atExit := o.size()
	for seen, round := atExit, 0; round < mostRounds; round++ {
		select {
		case <-drained:
			return
		case <-time.After(drainWait):
		}
		now := o.size()
		if now == seen || now-atExit > pipeSize {
			return
		}
		seen = now
	}
}

// endLine ends an unfinished line, so that the next command begins on its own.
func (o *output) endLine() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.total > 0 && !bytes.HasSuffix(o.tail, []byte("\n")) {
		o.supervisor.Observe(sdk.Event{Output: "\n"})
	}
}

// lastLines gives the end of the output, as a person would have seen it.
func (o *output) lastLines(count int) string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	text := strings.TrimRight(string(o.tail), " \r\n")
	if o.total > len(o.tail) {
		// The first word is cut, and half a secret could not be masked.
		if space := strings.IndexAny(text, " \n"); space >= 0 {
			text = text[space:]
		}
		text = "…" + strings.ToValidUTF8(text, "")
	}
	lines := strings.Split(strings.TrimSpace(printed.Plain(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
