package host

import (
	"bytes"
	"strings"
	"sync"
)

const maxComplaints = 4 << 10

// complaints keeps the end of a plugin's standard error or, once Go reports a crash there, the
// start of that report.
type complaints struct {
	mutex   sync.Mutex
	kept    []byte
	crashed bool
}

func (c *complaints) Write(data []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.crashed && (bytes.HasPrefix(data, []byte("panic: ")) || bytes.HasPrefix(data, []byte("fatal error: "))) {
		c.kept, c.crashed = nil, true
	}
	if !c.crashed || len(c.kept) < maxComplaints {
		c.kept = append(c.kept, data...)
	}
	if !c.crashed && len(c.kept) > maxComplaints {
		// Whole lines go, since half a secret could not be masked.
		_, c.kept, _ = bytes.Cut(c.kept[len(c.kept)-maxComplaints:], []byte("\n"))
	}
	return len(data), nil
}

// String gives the few lines that say the most.
func (c *complaints) String() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	lines := strings.Split(strings.TrimSpace(string(c.kept)), "\n")
	if c.crashed {
		return lines[0]
	}
	return strings.Join(lines[max(0, len(lines)-5):], "\n")
}
