package repos

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// Swept says what a sweep undid.
type Swept struct {
	// Paths are the files that were removed, put back or corrected.
	Paths []string
	// KeptIn is the folder that has them as they were found.
	KeptIn string
}

var (
	execStep      = regexp.MustCompile(`(?m)^[ \t\r]*(exec|x)\b`)
	plainStrategy = regexp.MustCompile(`^\w+\s*$`)
)

// sweeper compares the disk with a snapshot.
type sweeper struct {
	*Snapshot
	ctx  context.Context
	now  *scanned
	done Swept
}

// sweep undoes each change that could make git run something, and keeps what it found under keepIn.
func (s *Snapshot) sweep(ctx context.Context, keepIn string) (_ Swept, err error) {
	w := &sweeper{Snapshot: s, ctx: ctx, now: s.scan(), done: Swept{KeptIn: keepIn}}
	// A link goes before the files that belong in the folder which it replaced.
	for _, path := range slices.Sorted(maps.Keys(w.now.files)) {
		if before, existed := s.Files[path]; !existed || !before.equals(w.now.files[path]) {
			err = errors.Join(err, w.judge(path, w.now.files[path]))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(s.Files)) {
		if _, exists := w.now.files[path]; !exists && w.isMissed(path) {
			err = errors.Join(err, w.replace(path, s.Files[path]))
		}
	}
	return w.done, err
}

// isMissed reports whether a file that is gone must be put back. A hook can be the owner's check for secrets.
func (w *sweeper) isMissed(path string) bool {
	gitDir := w.now.gitDirOf(path)
	if paths.WithinAny(w.Guarded, path) || !slices.Contains(w.GitDirs, gitDir) ||
		!isRegular(filepath.Join(gitDir, "HEAD")) {
		return false
	}
	name := nameIn(gitDir, path)
	return name == "config" || paths.WithinAny([]string{"hooks"}, name)
}

func (w *sweeper) judge(path string, now file) error {
	before, existed := w.Files[path]
	gitDir := w.now.gitDirOf(path)
	name, text := nameIn(gitDir, path), string(now.Content)
	isPlain := now.isText() && !paths.WithinAny(w.Named, path)
	switch {
	case paths.Within(w.Copy, path) && !isInDotGit(path[len(w.Copy):]) && !paths.WithinAny(w.Named, path):
		// This is a part of the change, such as a test's bare repository, and landing holds it.
		return nil
	case isPlain && (name == "config" || name == "config.worktree") && !paths.WithinAny(w.Guarded, filepath.Dir(path)):
		return w.correctSettings(path, now)
	case paths.WithinAny(w.Guarded, path):
		// Only the owner can have changed it.
		return nil
	case strings.EqualFold(filepath.Base(path), ".git"):
		target, isPointer := strings.CutPrefix(text, "gitdir: ")
		if isPlain && isPointer && !existed && w.leadsToGitDir(filepath.Dir(path), target) {
			return nil
		}
	case !isPlain:
	case name == "gitdir" && !existed:
		return nil
	case name == "commondir":
		if !slices.Contains(w.GitDirs, gitDir) && w.leadsToGitDir(gitDir, text) {
			return nil
		}
	case name == rebaseSteps:
		return w.correct(path, now, execStep.ReplaceAllString(text, "# $1"))
	case name == rebaseStrategy && plainStrategy.MatchString(text), name == pickOptions && w.arePlainOptions(text):
		return nil
	}
	return w.replace(path, before)
}

// leadsToGitDir reports whether a path, as a file in the folder has it, names a git folder that this sweep covers.
// One that could be a checkout's content does not count, since a later checkout could bring it any settings.
func (w *sweeper) leadsToGitDir(folder, text string) bool {
	// Joining would resolve ".." before the links, which the system does not.
	if text = strings.TrimRight(text, "\r\n"); !filepath.IsAbs(text) {
		text = folder + "/" + text
	}
	target, err := filepath.EvalSymlinks(text)
	return err == nil && slices.Contains(w.now.gitDirs, target) &&
		(isInDotGit(target) || paths.WithinAny(w.GitDirs, target))
}

func (w *sweeper) arePlainOptions(text string) bool {
	options, err := git.ParseSettings(w.ctx, text)
	isOdd := func(strategy string) bool { return !plainStrategy.MatchString(strategy) }
	return err == nil && !slices.ContainsFunc(options.Values("options.strategy"), isOdd)
}

// correctSettings undoes the changes to a config file that are not harmless, and leaves the others.
func (w *sweeper) correctSettings(path string, now file) error {
	before, errBefore := git.ParseSettings(w.ctx, string(w.Files[path].Content))
	found, err := git.ParseSettings(w.ctx, string(now.Content))
	if err != nil || errBefore != nil {
		return w.replace(path, w.Files[path])
	}
	gitDir := filepath.Dir(path)
	isNew, isGuarded := !slices.Contains(w.GitDirs, gitDir), paths.WithinAny(w.Guarded, path)
	isHarmless := func(one git.Setting) bool {
		// The run can reach a guarded file only for the moment after the owner has saved it, so most changes there
		// are the owner's.
		return IsInert(one) || isGuarded && !one.Is(steeringSettings) || isNew && w.suitsNewRepository(gitDir, one)
	}
	kept := found.Where(func(one git.Setting) bool { return isHarmless(one) || slices.Contains(before, one) })
	isUntouched := len(kept) == len(found)
	for _, one := range before {
		wasReplaced := len(found.Values(one.Key())) > len(kept.Values(one.Key()))
		if !isHarmless(one) && !slices.Contains(kept, one) && (wasReplaced || !isGuarded) {
			kept, isUntouched = append(kept, one), false
		}
	}
	var mark git.Settings
	if isNew && len(kept.Named("remote")) > 0 && kept.Values(doorSetting) == nil {
		mark = git.Settings{git.NewSetting(doorSetting, "false")}
	}
	switch {
	case isUntouched && mark == nil:
		return nil
	case isUntouched:
		now.Content = append(now.Content, "\n"+mark.Text()...)
		return w.inArea(path, func(area *os.Root, name string) error { return put(area, name, now) })
	case slices.Equal(kept, before):
		return w.replace(path, w.Files[path])
	}
	return w.correct(path, now, append(kept, mark...).Text())
}

// suitsNewRepository accepts what git clone and git submodule write.
func (w *sweeper) suitsNewRepository(gitDir string, one git.Setting) bool {
	isInArea := func(path string) bool { return w.areaOf(realPath(path)) != "" }
	switch {
	case one.Is("core.worktree"):
		return !filepath.IsAbs(one.Value) && isInArea(gitDir+"/"+one.Value)
	case one.Is("remote.*.url remote.*.pushUrl"):
		return networkAddress.MatchString(one.Value) || filepath.IsAbs(one.Value) && isInArea(one.Value)
	}
	return one.Is("remote.*.promisor remote.*.partialCloneFilter") || one.Is(doorSetting) && !one.IsTrue()
}

// correct gives a file another text, unless it has that already.
func (w *sweeper) correct(path string, now file, text string) error {
	if text == string(now.Content) {
		return nil
	}
	return w.replace(path, file{Mode: now.Mode, Content: []byte(text)})
}

// replace keeps a copy of what is at a path, and puts another file there. The zero file is none.
func (w *sweeper) replace(path string, with file) error {
	w.done.Paths = append(w.done.Paths, path)
	return w.inArea(path, func(area *os.Root, name string) error {
		// The change is undone even if there is no room for the copy.
		return errors.Join(keepCopy(area, name, filepath.Join(w.done.KeptIn, path)), put(area, name, with))
	})
}

// inArea changes a file through its area, so that no link leads the change elsewhere. A run may have made the folders
// on the way read-only.
func (w *sweeper) inArea(path string, change func(area *os.Root, name string) error) error {
	top := w.areaOf(path)
	area, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer area.Close()
	name, folder := strings.TrimPrefix(path, strings.TrimSuffix(top, "/")+"/"), "."
	for part := range strings.SplitSeq(name, "/") {
		if info, err := area.Lstat(folder); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
			// If this fails, so does the change.
			_ = area.Chmod(folder, info.Mode().Perm()|0o700)
		}
		folder = filepath.Join(folder, part)
	}
	return change(area, name)
}

func put(area *os.Root, name string, with file) error {
	if info, err := area.Lstat(name); err == nil && info.Mode() == with.Mode && with.isText() && isOnlyName(info) {
		// Another run's guard stays on a file that is written in place.
		if area.WriteFile(name, with.Content, 0) == nil {
			return nil
		}
	}
	if err := area.RemoveAll(name); err != nil || with.Mode == 0 || with.Changed != 0 {
		return err
	}
	if err := area.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if with.isLink() {
		return area.Symlink(string(with.Content), name)
	}
	return errors.Join(area.WriteFile(name, with.Content, 0o600), area.Chmod(name, with.Mode.Perm()))
}

// keepCopy copies a file as one that cannot be executed. The copy of a link holds the link's text.
func keepCopy(area *os.Root, name, copyPath string) error {
	var content io.Reader
	info, err := area.Lstat(name)
	switch {
	case err != nil:
		return nil
	case info.Mode()&fs.ModeSymlink != 0:
		text, _ := area.Readlink(name)
		content = strings.NewReader(text)
	case info.Mode().IsRegular():
		source, err := area.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer source.Close()
		content = io.LimitReader(source, 64*maxContent)
	default:
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(copyPath), 0o700); err != nil {
		return err
	}
	kept, err := os.OpenFile(copyPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(kept, content)
	return errors.Join(err, kept.Close())
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
