package copies

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// copyHooks copies the hooks that are in the owner's git folder, and makes core.hooksPath lead to the copy's. Hooks in
// the working tree are tracked or borrowed.
func copyHooks(one plannedPart, folder string, moving relocation, settings git.Settings) (git.Settings, error) {
	from, to := filepath.Join(one.Source.CommonDir, "hooks"), filepath.Join(folder, "hooks")
	if named := one.from.settings.Last("core.hooksPath").Value; named != "" {
		hooks := paths.Resolved(absolute(one.Source.Root, named))
		if inTree, isInTree := one.from.hooksInTree(); isInTree {
			settings = append(settings, git.NewSetting("core.hooksPath", inTree))
		} else if paths.Within(paths.Resolved(one.Source.CommonDir), hooks) {
			from, settings = hooks, append(settings, git.NewSetting("core.hooksPath", to))
		}
	}
	err := copyHook(from, to, one.Source, moving, 0)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(to, 0o755)
	}
	return settings, err
}

// hooksInTree is the folder of the working tree that core.hooksPath names.
func (s snapshot) hooksInTree() (path string, isInTree bool) {
	named := s.settings.Last("core.hooksPath").Value
	if named == "" || strings.HasPrefix(named, "~") {
		return "", false
	}
	path = s.pathOf(absolute(s.Root, named))
	return path, path != "" && !isInGitDir(path)
}

func isInGitDir(path string) bool { return strings.Contains("/"+strings.ToLower(path)+"/", "/.git/") }

// copyHook copies a hook or a folder of them. A link into the owner's working tree becomes one into the copy's.
func copyHook(from, to string, owner source, moving relocation, depth int) error {
	const maxDepth, maxHook = 4, 64 << 20
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	path := owner.pathOf(from)
	if path != "" && !isInGitDir(path) && !paths.Within(owner.CommonDir, paths.Resolved(from)) {
		return os.Symlink(moving.path(paths.Resolved(from)), to)
	}
	if !info.IsDir() {
		text, err := git.ReadFile(from, maxHook)
		if err != nil {
			return err
		}
		return os.WriteFile(to, moving.text(info.Name(), []byte(text)), info.Mode().Perm())
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		if name := entry.Name(); depth < maxDepth && !strings.HasSuffix(name, ".sample") {
			// Git skips a hook that is a dangling link, too.
			inner := copyHook(filepath.Join(from, name), filepath.Join(to, name), owner, moving, depth+1)
			if !errors.Is(inner, fs.ErrNotExist) {
				err = errors.Join(err, inner)
			}
		}
	}
	return errors.Join(err, os.MkdirAll(to, 0o755))
}
