package host

import (
	"bytes"
	"strings"
	"sync"
)

const maxStderr = 4 << 10

// stderrTail keeps the end of a plugin's standard error. Once the Go runtime prints a crash there, it keeps the
// start of the crash message instead.
type stderrTail struct {
	mutex   sync.Mutex
	kept    []byte
	crashed bool
}

func (s *stderrTail) Write(data []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.crashed && (bytes.HasPrefix(data, []byte("panic: ")) || bytes.HasPrefix(data, []byte("fatal error: "))) {
		s.kept, s.crashed = nil, true
	}
	if !s.crashed || len(s.kept) < maxStderr {
		s.kept = append(s.kept, data...)
	}
	if !s.crashed && len(s.kept) > maxStderr {
		// Only whole lines are dropped, since half a secret could not be masked.
		_, s.kept, _ = bytes.Cut(s.kept[len(s.kept)-maxStderr:], []byte("\n"))
	}
	return len(data), nil
}

// String gives the last five lines, or the first line of a crash message.
func (s *stderrTail) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	lines := strings.Split(strings.TrimSpace(string(s.kept)), "\n")
	if s.crashed {
		return lines[0]
	}
	return strings.Join(lines[max(0, len(lines)-5):], "\n")
}
