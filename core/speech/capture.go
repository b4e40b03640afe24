package speech

import (
	"io"
	"os"
	"time"
)

// A capture reads one stream of a program while it runs.
type capture struct {
	// input is the end that the program writes to.
	input, output *os.File
	kept          chan []byte
}

// newCapture has read called in a goroutine of its own. What it returns is kept.
func newCapture(read func(io.Reader) []byte) (*capture, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &capture{input: input, output: output, kept: make(chan []byte, 1)}
	go func() { c.kept <- read(output) }()
	return c, nil
}

// finish closes the stream once the program has ended, and gives what was kept. A nil capture has kept nothing.
func (c *capture) finish() string {
	if c == nil {
		return ""
	}
	c.input.Close()
	defer c.output.Close()
	// A process that could not be killed may hold the pipe open.
	const patience = 10 * time.Second
	_ = c.output.SetReadDeadline(time.Now().Add(patience))
	return string(<-c.kept)
}

// readTail reads to the end, and keeps only the last bytes.
func readTail(from io.Reader) (tail []byte) {
	const kept = 8 << 10
	chunk := make([]byte, kept)
	for {
		count, err := from.Read(chunk)
		tail = append(tail, chunk[:count]...)
		if tail = tail[max(len(tail)-kept, 0):]; err != nil {
			return tail
		}
	}
}
