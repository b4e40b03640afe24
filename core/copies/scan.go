package copies

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/git"
)

// scan finds the files of a part that git add --all would take. Paths start at the part's top.
type scan struct {
	*reading
	// tracked are the files that count even if they are ignored, and folders those that lead to them.
	tracked tree
	folders set
	// skipped are the borrowed and excluded paths.
	skipped set
	// spellings has the tracked paths by their folded form, where the file system ignores case.
	spellings map[string]string

	mu    sync.Mutex
	files map[string]fs.FileInfo
	// modules are the folders that git tracks as submodules.
	modules set
	// nested are the .git entries of repositories that git does not track as such.
	nested []string
	// tooLarge are the untracked files and folders that exceed the limits.
	tooLarge []string
	// unjudged are untracked entries that may be ignored.
	unjudged []untracked
}

// untracked is an entry that git does not track.
type untracked struct {
	fs.FileInfo
	path string
	// group is the topmost untracked folder above it, or else the entry itself. A group is kept whole or not at all.
	group *group
}

type group struct {
	path    string
	files   []untracked
	entries int
	bytes   int64
}

// shadow is a working tree of Veglia's, to which the files that git must read are copied.
func (r *reading) shadow() string { return filepath.Join(r.scratch, "files") }

func (r *reading) scan(ctx context.Context, tracked tree) (*scan, error) {
	s := &scan{
		reading: r, tracked: tracked, folders: tracked.folders(), modules: set{},
		skipped: setOf(r.pathsIn(union(r.slot.Borrowed, r.slot.Excluded))),
		files:   make(map[string]fs.FileInfo, len(tracked)),
	}
	if r.IgnoresCase {
		s.spellings = map[string]string{}
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(tracked)), slices.Sorted(maps.Keys(s.folders))) {
			s.spellings[core.FoldName(name)] = name
		}
	}
	if err := os.MkdirAll(r.shadow(), 0o700); err != nil {
		return nil, err
	}
	err := disk.Walk(ctx, r.root, r.Path, func(entry disk.Entry) (bool, error) { return s.visit(entry, nil) })
	if err != nil {
		return nil, err
	}
	return s, s.addUntracked(ctx)
}

// spelling gives a path as git has it, if the file system takes the two for the same.
func (s *scan) spelling(name string) string {
	if _, isTracked := s.tracked[name]; s.spellings == nil || isTracked {
		return name
	}
	return cmp.Or(s.spellings[core.FoldName(name)], name)
}

func (s *scan) visit(entry disk.Entry, in *group) (descend bool, _ error) {
	name := entry.Path
	if s.Path != "" {
		name = name[len(s.Path)+1:]
	}
	name = s.spelling(name)
	isFile := entry.Mode().IsRegular() || entry.Mode()&fs.ModeSymlink != 0
	disk.Unlock(entry)
	if base := entry.Name(); entry.Mode().IsRegular() && (base == ".gitignore" || base == ".gitattributes") &&
		entry.Size() <= maxList {
		if err := s.copyToShadow(name, entry); err != nil {
			return false, err
		}
	}
	tracked, isTracked := s.tracked[name]
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.skipped[name] || name == ".git" || !isFile && !entry.IsDir():
	case entry.Name() == ".git":
		s.nested = append(s.nested, name)
	case entry.IsDir() && tracked.Mode == moduleMode:
		s.modules[name] = true
	case entry.IsDir() && s.folders[name]:
		return true, nil
	case isFile && isTracked:
		s.files[name] = entry.FileInfo
	case in != nil:
		s.unjudged = append(s.unjudged, untracked{entry.FileInfo, name, in})
	default:
		s.unjudged = append(s.unjudged, untracked{entry.FileInfo, name, &group{path: name}})
	}
	return false, nil
}

// copyToShadow does nothing if the file is there already.
func (r *reading) copyToShadow(name string, info fs.FileInfo) error {
	to := filepath.Join(r.shadow(), name)
	if _, err := os.Lstat(to); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		return disk.Copy(r.root, r.inCopy(name), info.Size(), to)
	}
	target, err := r.root.Readlink(r.inCopy(name))
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}

// addUntracked goes down the untracked folders level by level, so that it never enters one that is ignored.
func (s *scan) addUntracked(ctx context.Context) error {
	// Below this depth, a path could be longer than the system allows.
	const longestPath = 700
	groups := map[*group]bool{}
	for len(s.unjudged) > 0 {
		level := s.unjudged
		s.unjudged = nil
		ignored, err := s.ignored(ctx, level)
		if err != nil {
			return err
		}
		for _, one := range level {
			in := one.group
			if ignored[one.path] || in.entries > s.limits.newFiles {
				continue
			}
			groups[in] = true
			switch in.entries++; {
			case len(one.path) > longestPath:
				in.entries += s.limits.newFiles
			case !one.IsDir():
				in.files, in.bytes = append(in.files, one), in.bytes+one.Size()
			default:
				visit := func(entry disk.Entry) (bool, error) { return s.visit(entry, in) }
				if err := disk.Walk(ctx, s.root, s.inCopy(one.path), visit); err != nil {
					return err
				}
			}
		}
	}
	s.addWhatFits(slices.Collect(maps.Keys(groups)))
	return nil
}

func (s *scan) ignored(ctx context.Context, entries []untracked) (set, error) {
	var asked strings.Builder
	for _, one := range entries {
		// Some patterns match only folders.
		if one.IsDir() {
			if err := os.MkdirAll(filepath.Join(s.shadow(), one.path), 0o700); err != nil {
				return nil, err
			}
		}
		// The dot keeps a name that begins with a colon from being read as a pathspec.
		asked.WriteString("./" + one.path + "\x00")
	}
	listing, err := s.slot.control(s.part, s.shadow()).Output(ctx, asked.String(),
		"--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && !git.HasStatus(err, 1) {
		return nil, err
	}
	ignored := set{}
	for _, name := range git.Fields(listing) {
		ignored[strings.TrimPrefix(name, "./")] = true
	}
	return ignored, nil
}

// addWhatFits takes the smallest groups first.
func (s *scan) addWhatFits(groups []*group) {
	share := func(g *group) float64 {
		return max(float64(g.entries)/float64(s.limits.newFiles), float64(g.bytes)/float64(s.limits.newBytes))
	}
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(share(a), share(b)), cmp.Compare(a.path, b.path))
	})
	entries, bytes := 0, int64(0)
	for _, one := range groups {
		if entries+one.entries > s.limits.newFiles || bytes+one.bytes > s.limits.newBytes {
			s.tooLarge = append(s.tooLarge, one.path)
			continue
		}
		entries, bytes = entries+one.entries, bytes+one.bytes
		for _, file := range one.files {
			s.files[file.path] = file.FileInfo
		}
	}
	slices.Sort(s.tooLarge)
	left := setOf(s.tooLarge)
	s.nested = slices.DeleteFunc(union(s.nested), func(name string) bool { return left.covers(path.Dir(name)) })
}
