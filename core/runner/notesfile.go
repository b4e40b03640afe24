package runner

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/printed"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// checksumPrefix begins the last line of a notes file that Veglia wrote. The line holds a checksum of the rest,
// so Veglia can tell when anyone else has changed the file, even after a restart.
const checksumPrefix = "<!-- written by Veglia: "

// maxNotesFile is how much of a notes file is read.
const maxNotesFile = 1 << 20

var errAgentsFile = errors.New("it was written by someone else, and is left as it is; what you put there is read too")

// notesFile is where a job's notes are also kept, as Markdown. It is not safe for concurrent use.
type notesFile struct {
	// path is empty when the job keeps no such file.
	path string
	// dir and name make up path. No link is followed that leads out of dir.
	dir, name string
	// found is the version from before the run.
	found fileVersion
	// earlier is what Veglia wrote there for earlier runs of the day.
	earlier string
	// known is the last version that holds nothing new: the one that the run found, or the last that Veglia wrote.
	known fileVersion
	// atLastCall is the version that the last call of the notes tool left.
	atLastCall fileVersion
}

// fileVersion is a notes file at one moment. It is zero for one that does not exist.
type fileVersion struct {
	text     string
	modified time.Time
	// isCut says that the file goes on after text.
	isCut bool
}

func (v fileVersion) sameAs(other fileVersion) bool {
	return v.text == other.text && v.modified.Equal(other.modified)
}

// open notes what the file holds before the run. If it has changed since unreadSince, no run has yet read that.
func (n *notesFile) open(dir, name string, unreadSince time.Time) {
	n.path, n.dir, n.name = filepath.Join(dir, name), dir, name
	n.found, _ = n.read() // The error comes again when the file is written, or read at the run's end.
	if earlier, ours := splitChecksum(n.found.text); ours {
		n.earlier = earlier + "\n"
	}
	if unreadSince.IsZero() || n.found.modified.Before(unreadSince) {
		n.known = n.found
	}
}

// write keeps what earlier runs of the day noted, and puts this run's notes after it.
func (n *notesFile) write(text string) (err error) {
	if n.path == "" {
		return nil
	}
	if n.atLastCall, err = n.read(); err != nil {
		return err
	}
	if _, ours := splitChecksum(n.atLastCall.text); n.atLastCall.text != "" && !ours {
		return errAgentsFile
	}
	if err := os.MkdirAll(filepath.Dir(n.path), 0o755); err != nil {
		return err
	}
	text = withChecksum(n.earlier + text)
	if err := safefile.Replace(n.path, text); err != nil {
		return err
	}
	n.known = fileVersion{text: text}
	return nil
}

// agentsText is what a run's agent put in the notes file.
type agentsText struct {
	text  string
	isCut bool
	// isLater says that it has changed since the last call of the notes tool.
	isLater bool
}

func (n *notesFile) writtenByAgent() (agentsText, error) {
	current, err := n.read()
	if _, ours := splitChecksum(current.text); err != nil || ours || current.sameAs(n.known) {
		return agentsText{}, err
	}
	text := withoutKnownLines(decodeNotes(current.text), decodeNotes(n.known.text))
	return agentsText{text: text, isCut: current.isCut, isLater: !current.sameAs(n.atLastCall)}, nil
}

func (n *notesFile) read() (fileVersion, error) {
	if n.path == "" {
		return fileVersion{}, nil
	}
	data, info, err := readInside(n.dir, n.name, maxNotesFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fileVersion{}, nil
	case err != nil:
		return fileVersion{}, err
	}
	return fileVersion{text: string(data), modified: info.ModTime(), isCut: info.Size() > maxNotesFile}, nil
}

// decodeNotes gives a notes file's text with plain line feeds, and without colour codes or Veglia's checksums.
func decodeNotes(file string) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), file) // These decoders never fail.
	lines := slices.Collect(strings.Lines(literal.Prose(printed.WithoutColours(text))))
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, checksumPrefix) && strings.HasSuffix(strings.TrimSpace(line), "-->")
	}), "")
}

// withoutKnownLines gives the lines that were added to a text, anywhere in it, under the headings that they have there.
// A text that was changed in any other way, or saved again as it was, has been written anew and is given whole.
func withoutKnownLines(text, known string) string {
	isBlank := func(line string) bool { return strings.TrimSpace(line) == "" }
	old := slices.DeleteFunc(slices.Collect(strings.Lines(known)), isBlank)
	var added strings.Builder
	var heading string
	for line := range strings.Lines(text) {
		switch {
		case len(old) > 0 && strings.TrimSpace(line) == strings.TrimSpace(old[0]):
			if _, isPart := partNamed(line); isPart {
				heading = "\n" + line
			}
			old = old[1:]
		case isBlank(line):
			added.WriteString(line)
		default:
			added.WriteString(heading + line)
			heading = ""
		}
	}
	if len(old) > 0 || isBlank(added.String()) {
		return text
	}
	return added.String()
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
