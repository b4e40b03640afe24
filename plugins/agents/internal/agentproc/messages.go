package agentproc

import (
	"bufio"
	"encoding/json"
	"errors"
	"iter"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// MaxLine is the longest line that is read from a program. No model writes a tool call this long, so a longer
// line can only be a tool's result with a huge file in it, and is safe to skip.
const MaxLine = 32 << 20

// Messages yields the program's lines of JSON, as T, until its output ends. A line that is not
// JSON is passed on as output. A field whose type is not the expected one is left empty, since the
// programs reuse names across kinds of message.
func Messages[T any](p *Program) iter.Seq[T] {
	return func(yield func(T) bool) {
		reader := bufio.NewReaderSize(p, 64<<10)
		for {
			line, size, ended := readLine(reader)
			var message T
			_, notJSON := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &message))
			switch {
			case size > MaxLine:
				p.Note("skipped a line of %d MiB from the agent's program", size>>20)
			case !notJSON:
				if !yield(message) {
					return
				}
			case size > 0:
				p.supervisor.Observe(sdk.Event{Output: string(line)})
			}
			if ended {
				return
			}
		}
	}
}

// readLine reads a whole line, and keeps it unless its size is over MaxLine.
func readLine(reader *bufio.Reader) (line []byte, size int, ended bool) {
	for {
		piece, err := reader.ReadSlice('\n')
		line = append(line, piece...)
		size += len(piece)
		if size > MaxLine {
			line = nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, size, err != nil
		}
	}
}
