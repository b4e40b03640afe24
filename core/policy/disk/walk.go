package disk

import (
	"errors"
	"io/fs"
	"os"
	"strings"
)

// MaxEntries is the most files and folders that one walk looks at.
const MaxEntries = 500_000

// ErrTooMany ends a walk that is past MaxEntries.
var ErrTooMany = errors.New("too many files")

// Choice is a filter's decision about an entry.
type Choice int

// Take visits the entry even if it is hidden or ignored. Undecided leaves it to SkipHidden and Ignore.
const (
	Undecided Choice = iota
	Take
	Skip
)

// Entry is a file or folder found on a walk.
type Entry struct {
	// Path is the absolute path by which it was reached, and Rel the part of that below the root.
	Path, Rel, Name string
	// Real differs from Path behind a link that was followed.
	Real          string
	Depth         int
	IsDir, IsLink bool
	IsSocket      bool
}

// Walk describes how a program goes through a tree.
type Walk struct {
	// Follow goes through links. Otherwise a link is visited as itself.
	Follow     bool
	SkipHidden bool
	// Ignore honours ignore files, as ripgrep does.
	Ignore bool
	// MaxDepth is 1 for the root's own entries. Zero is no limit.
	MaxDepth int
	Filter   func(Entry) Choice
	// Unlimited lifts MaxEntries.
	Unlimited bool
}

type walker struct {
	Walk
	visit   func(Entry) error
	rootLen int
	entries int
	// open holds the folders above the current one, so that a link back to one is not followed.
	open map[string]bool
}

// Visit calls visit for what lies below root, a real path, in no particular order. visit may return fs.SkipDir or
// fs.SkipAll. Folders that cannot be opened are skipped, since the program could not open them either.
func (w Walk) Visit(root string, visit func(Entry) error) error {
	prefix := strings.TrimSuffix(root, separator)
	state := walker{Walk: w, visit: visit, rootLen: len(prefix) + 1, open: map[string]bool{}}
	var above ignores
	if w.Ignore {
		above = ignoresAbove(root)
	}
	if err := state.folder(Entry{Path: prefix, Real: prefix}, above); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

func (w *walker) folder(dir Entry, ignored ignores) error {
	if w.open[dir.Real] {
		return nil
	}
	w.open[dir.Real] = true
	defer delete(w.open, dir.Real)
	found := readUnsorted(dir.Real + separator)
	w.entries += len(found)
	if w.entries > MaxEntries && !w.Unlimited {
		return ErrTooMany
	}
	if w.Ignore {
		ignored = ignored.entering(dir.Path, found)
	}
	for _, item := range found {
		entry := w.entry(dir, item)
		if !w.takes(entry, ignored) {
			continue
		}
		err := w.visit(entry)
		if err == nil && entry.IsDir && entry.Depth != w.MaxDepth {
			err = w.folder(entry, ignored)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func readUnsorted(dir string) []fs.DirEntry {
	opened, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer opened.Close()
	found, _ := opened.ReadDir(-1)
	return found
}

func (w *walker) entry(dir Entry, item fs.DirEntry) Entry {
	entry := Entry{Name: item.Name(), Depth: dir.Depth + 1, IsDir: item.IsDir()}
	entry.IsLink, entry.IsSocket = item.Type()&fs.ModeSymlink != 0, item.Type()&fs.ModeSocket != 0
	entry.Path = dir.Path + separator + entry.Name
	entry.Rel, entry.Real = entry.Path[w.rootLen:], entry.Path
	if dir.Real != dir.Path {
		entry.Real = dir.Real + separator + entry.Name
	}
	if entry.IsLink && w.Follow {
		target := Resolve(dir.Real+separator, entry.Name)
		entry.Real, entry.IsDir, entry.IsLink = target.Real, target.IsDir, false
	}
	return entry
}

func (w *walker) takes(entry Entry, ignored ignores) bool {
	choice := Undecided
	if w.Filter != nil {
		choice = w.Filter(entry)
	}
	if choice == Undecided {
		choice = ignored.choose(&entry)
	}
	if choice == Undecided {
		return !w.SkipHidden || entry.Name[0] != '.'
	}
	return choice == Take
}
