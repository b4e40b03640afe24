package copies

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// verifySlot is the name of a job's slot for verify, which never holds work.
const verifySlot = "verify"

// ownSuffix ends the name of the folder, beside a slot's, that holds what Veglia knows of it.
const ownSuffix = ".own"

// slot is a place for one copy after another. Only the holder of its lock uses one.
type slot struct {
	store  *Store
	folder string
	state
	// unreadable is set if there is a copy whose state cannot be read. It may hold work, so vacate moves it aside.
	unreadable error
	environ    []string
	troubles   []core.Phrase
}

// state is what is stored of a slot.
type state struct {
	// Name is that of the copy's top folder.
	Name string
	// Parts are the repository and then its submodules. There are none while the copy is being built.
	Parts      []part
	Generation string
	// Conversion is a digest of all that decides how git writes a blob as a file.
	Conversion string
	WithLogin  bool
	// Borrowed, Named and Excluded are paths from the copy's top. Named are those of Spec.AlsoBorrow.
	Borrowed, Named, Excluded []string
	// Prepared is when the copy was built, by the file system's clock.
	Prepared time.Time
	Setup    setupStage
	// LeftBySetup has the stamp of each file that the setup command wrote, and an empty one for each that it removed.
	LeftBySetup map[string]string

	// Change is 0 in a copy for verify.
	Change core.ChangeID
	// Start is the change as the copy was given it.
	Start    content
	Conflict *core.Conflict
	// IsKept says that the copy holds nothing that the change's record lacks, and Serial is that record's.
	IsKept bool
	Serial int
	// IsOutdated says that the revision has commits which the copy lacks.
	IsOutdated bool
	// LeftOut are the paths that could not be kept. They are moved out before the copy is used for anything else.
	LeftOut []string
}

// part is one repository in a copy.
type part struct {
	// Path and GitDir start at the copy's top.
	Path, GitDir string
	Source       source
	Mirror       mirror
	// The part was given the commit Head, and the files of Tip.
	Head, Tip string
	// Refs are the owner's, as the part was given them.
	Refs refs
	// AuthorName and AuthorEmail are the owner's identity.
	AuthorName, AuthorEmail string
	IgnoresCase             bool
	Filters                 map[string]filterKind
}

// inCopy turns a path from the part's top into one from the copy's.
func (p part) inCopy(path string) string {
	if p.Path == "" || path == "" {
		return p.Path + path
	}
	return p.Path + "/" + path
}

func (s *Store) jobFolder(job string) string {
	return s.path("jobs", key(core.FoldName(job), core.FoldName(job)))
}

// slotAt loads a slot. One that has never been used has a zero state.
func (s *Store) slotAt(folder string, environ []string) *slot {
	one := &slot{store: s, folder: folder, environ: environ}
	var err error
	if one.state, err = load[state](one.own("state")); err != nil && len(subfolders(folder)) > 0 {
		one.unreadable = err
	}
	return one
}

// slotFolders lists the slots of all jobs.
func (s *Store) slotFolders() (folders []string) {
	for _, job := range subfolders(s.path("jobs")) {
		for _, folder := range subfolders(job) {
			folders = append(folders, strings.TrimSuffix(folder, ownSuffix))
		}
	}
	return union(folders)
}

func (s *slot) own(names ...string) string {
	return filepath.Join(s.folder+ownSuffix, filepath.Join(names...))
}

// root is the copy's top.
func (s *slot) root() string { return filepath.Join(s.folder, s.Name) }

// openRoot refuses a link that a run put in place of the copy's top.
func (s *slot) openRoot() (*os.Root, error) {
	parent, err := os.OpenRoot(s.folder)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	if info, err := parent.Lstat(s.Name); err != nil || !info.IsDir() {
		return nil, cmp.Or(err, os.ErrNotExist)
	}
	// If this fails, so does what needed it.
	_ = parent.Chmod(s.Name, 0o755)
	return parent.OpenRoot(s.Name)
}

func (s *slot) save() error {
	if s.unreadable != nil {
		return s.unreadable
	}
	return save(s.own("state"), s.state)
}

// reset stores that the slot holds nothing, so that whatever is in it may be removed.
func (s *slot) reset() error {
	s.state, s.unreadable = state{}, nil
	return s.save()
}

// holds reports whether the copy is whole, and was built for a change.
func (s *slot) holds(id core.ChangeID) bool { return len(s.Parts) > 0 && s.Change == id && id != 0 }

func (s *slot) trouble(phrase core.Phrase) {
	if !slices.ContainsFunc(s.troubles, func(told core.Phrase) bool { return told.Error() == phrase.Error() }) {
		s.troubles = append(s.troubles, phrase)
	}
}

// controlDir is the git folder that Veglia keeps for a part.
func (s *slot) controlDir(p part) string { return s.own("git", key("part", p.Path)) }

// control runs git with that folder, the mirror's objects, and a working tree whose shape is trusted.
func (s *slot) control(p part, workTree string) git.Trusted {
	repo := ownGit(s.environ, s.controlDir(p))
	repo.Dir = workTree
	return repo.With("GIT_OBJECT_DIRECTORY="+p.Mirror.path("objects"), "GIT_WORK_TREE="+workTree)
}
