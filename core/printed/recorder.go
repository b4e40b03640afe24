package printed

import (
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core/literal"
)

// Bounds, in bytes.
const (
	MaxFailing = 1 << 10
	MaxExcerpt = 16 << 10
	// maxKept is how much output is held before its older half is reduced to the failures in it.
	maxKept = 1 << 20
	// maxEarlier is how many failures are kept of the output that has been dropped.
	maxEarlier = 50
)

// Recorder takes a command's output, of any length, and keeps its end and its failures. It is safe for concurrent use.
type Recorder struct {
	mask func(string) string

	mu      sync.Mutex
	kept    []byte
	earlier []failure
	isCut   bool
}

// NewRecorder takes the function that hides secrets, which is applied before anything is cut.
func NewRecorder(mask func(string) string) *Recorder { return &Recorder{mask: mask} }

// Add takes any piece of the output.
func (r *Recorder) Add(chunk string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.kept = append(r.kept, chunk...); len(r.kept) <= maxKept {
		return
	}
	text := r.mask(string(r.kept))
	cut := max(0, len(text)-maxKept/2)
	if end := strings.LastIndexByte(text[:cut], '\n'); end > cut/2 {
		cut = end + 1
	}
	if len(r.earlier) < maxEarlier {
		// A failure that begins just before the cut needs the lines after it.
		const overlap = 8 << 10
		r.earlier = append(r.earlier, findFailures(r.linesOf(text[:min(cut+overlap, len(text))]))...)
		r.earlier = r.earlier[:min(len(r.earlier), maxEarlier)]
	}
	r.kept, r.isCut = append(r.kept[:0], text[cut:]...), true
}

// linesOf masks a second time, since a colour code may have stood in the middle of a secret.
func (r *Recorder) linesOf(text string) []string {
	lines := strings.Split(strings.TrimSpace(r.mask(Plain(strings.ToValidUTF8(text, "\ufffd")))), "\n")
	for i, line := range lines {
		lines[i] = literal.Clip(strings.TrimRight(line, " \t"), maxLongLine)
	}
	return lines
}

func (r *Recorder) read() (lines []string, failures []failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	lines = r.linesOf(r.mask(string(r.kept)))
	return lines, distinct(slices.Concat(r.earlier, findFailures(lines)))
}

// Failing gives, in at most MaxFailing bytes, the first failing tests with their messages, or the first errors. If it
// recognises neither, it gives the last lines.
func (r *Recorder) Failing() string {
	lines, failures := r.read()
	if len(failures) == 0 {
		failures = []failure{guessFailure(lines)}
	}
	return summarize(failures, MaxFailing)
}

// Excerpt gives the output whole, or, in at most MaxExcerpt bytes, its failures and its end.
func (r *Recorder) Excerpt() string {
	lines, failures := r.read()
	whole := strings.Join(lines, "\n")
	if len(whole) <= MaxExcerpt && !r.isCut {
		return whole
	}
	if len(failures) == 0 {
		failures = []failure{guessFailure(lines)}
	}
	start := summarize(failures, MaxExcerpt/2) + "\n[… the end of the output follows …]\n"
	end := whole[max(0, len(whole)-(MaxExcerpt-len(start))):]
	if _, rest, found := strings.Cut(end, "\n"); found {
		end = rest
	}
	return start + strings.ToValidUTF8(end, "")
}
