package runner

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/safefile"
	"github.com/veglia-bot/veglia/locales"
)

// checksumPrefix begins the last line of a notes file that Veglia wrote. The line holds a checksum of the rest,
// so Veglia can tell when anyone else has changed the file, even after a restart.
const checksumPrefix = "<!-- written by Veglia: "

var errAgentsFile = errors.New("it was written by someone else, and is left as it is")

// notesFile is where a job's notes are also kept, as Markdown.
type notesFile struct {
	mu sync.Mutex
	// path is empty when the job keeps no such file.
	path string
	// atStart is what the file held at the start of the run.
	atStart string
}

func (n *notesFile) open(path string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.path = path
	if path != "" {
		n.atStart, _ = n.read() // A file that cannot be read is not overwritten either.
	}
}

// saveNotes writes the notes file. If it cannot, it gives a remark to add to the tool's result.
func (r *run) saveNotes(notes core.NoteParts) (remark string) {
	text := notesMarkdown(r.assignment.Job, masked(r.secrets, notes), locales.For(r.config.Preferences))
	if err := r.notes.write(text); err != nil {
		remark = fmt.Sprintf("The notes were not also written to %s: %v.", r.assignment.NotesFile, err)
		r.log.entry("notes", remark)
		return "\n" + remark
	}
	return ""
}

// notesWrittenByAgent reads the notes file if the agent wrote it itself.
func (r *run) notesWrittenByAgent() *core.NoteParts {
	text := r.notes.writtenByAgent()
	if text == "" || !r.mayRead(r.assignment.NotesFile) {
		return nil
	}
	if notes := parseNotes(r.secrets.clip(text, maxCall)); !notes.IsEmpty() {
		return &notes
	}
	return nil
}

// write keeps what earlier runs of the day noted, and puts this run's notes after it.
func (n *notesFile) write(text string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.path == "" {
		return nil
	}
	current, err := n.read()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, ours := splitChecksum(current); current != "" && !ours {
		return errAgentsFile
	}
	if earlier, ours := splitChecksum(n.atStart); ours {
		text = earlier + "\n" + text
	}
	if err := os.MkdirAll(filepath.Dir(n.path), 0o755); err != nil {
		return err
	}
	return safefile.Replace(n.path, withChecksum(text))
}

// writtenByAgent is the text that this run's agent put in the file, if any.
func (n *notesFile) writtenByAgent() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.path == "" {
		return ""
	}
	current, _ := n.read()
	if _, ours := splitChecksum(current); ours {
		return ""
	}
	earlier, _ := splitChecksum(n.atStart)
	return strings.TrimPrefix(strings.TrimPrefix(current, n.atStart), earlier)
}

func (n *notesFile) read() (string, error) {
	data, err := readInside(filepath.Dir(n.path), filepath.Base(n.path))
	return string(data), err
}

func withChecksum(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s%s%x -->\n", text, checksumPrefix, sum[:6])
}

// splitChecksum gives the text before the checksum line, and whether the checksum matches it.
func splitChecksum(file string) (text string, intact bool) {
	text = file[:max(0, strings.LastIndex(file, checksumPrefix))]
	return text, withChecksum(text) == file
}
