package copies

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// ErrInPlace says that a folder can have no private copy: there is no git, no repository or no commit yet, git
// tracks nothing in the folder, or the repository holds the owner's home folder.
var ErrInPlace = errors.New("the folder can have no private copy")

// Store holds the mirrors, the copies and the changes of one machine. Only one may use a folder.
type Store struct {
	folder string
	limits limits
	// locks are taken in this order: the opening of a change, a slot, a record, a mirror.
	locks locks

	mu sync.Mutex
	// inUse are the open copies, by the folder of their slot.
	inUse map[string]*use
}

// Spec says which copy a run needs.
type Spec struct {
	// Dir is the job's folder in the owner's checkout.
	Job, Dir string
	Change   core.ChangeID
	// Begins is set for a new change. Whatever an older store left under its id is set aside.
	Begins bool
	// Joins is set for a child, which uses its squad's copy as it is.
	Joins    bool
	Settings core.CopySettings
	Conflict *core.Conflict
	// AlsoBorrow are absolute paths in the owner's checkout. Those that exist and are untracked are borrowed.
	AlsoBorrow []string
	// Exclude are absolute paths in the owner's checkout that never become part of the rest. The change remembers them.
	Exclude []string
	// WithLogin lets the copy's config keep the owner's tokens. It is for a run that has no sandbox.
	WithLogin bool
	// Environ is the owner's environment.
	Environ []string
	// Classify, if set, is asked about every changed file, and about both names of a renamed one. added gives the lines
	// that the change adds to the file. If those are many, it is asked about one part after another.
	Classify func(path string, added func() []byte) core.Sensitivity
}

// New touches no file.
func New(folder string) *Store {
	return &Store{folder: folder, limits: usualLimits, inUse: map[string]*use{}}
}

// path has no symbolic link in it, as far as it exists.
func (s *Store) path(names ...string) string {
	return filepath.Join(paths.Resolved(s.folder), filepath.Join(names...))
}

// key is a file name that stands for a text, and begins with a name that a person can read.
func key(name, text string) string {
	sum := sha256.Sum256([]byte(text))
	return safefile.Name(name) + "-" + hex.EncodeToString(sum[:5])
}

// locks are mutexes by name.
type locks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

func (l *locks) lock(ctx context.Context, name string) (unlock func(), _ error) {
	for {
		l.mu.Lock()
		released, isHeld := l.held[name]
		if !isHeld {
			released = make(chan struct{})
			if l.held == nil {
				l.held = map[string]chan struct{}{}
			}
			l.held[name] = released
		}
		l.mu.Unlock()
		if !isHeld {
			return func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				delete(l.held, name)
				close(released)
			}, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (l *locks) with(ctx context.Context, name string, work func() error) error {
	unlock, err := l.lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

// save and load use gob, since the names of files and branches need not be UTF-8.
func save[T any](path string, value T) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return err
	}
	return safefile.WritePrivate(path, encoded.String())
}

// load takes a file that cannot be read for a missing one.
func load[T any](path string) (value T, found bool) {
	encoded, err := os.ReadFile(path)
	if err != nil || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&value) != nil {
		return *new(T), false
	}
	return value, true
}
