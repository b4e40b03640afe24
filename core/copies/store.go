package copies

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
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
	// OnTrouble, if set, is told what goes wrong in Collect without stopping it.
	OnTrouble func(core.Phrase)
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
