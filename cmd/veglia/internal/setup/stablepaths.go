package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// versionFolder is a package manager's folder for one version, which an upgrade removes. In link, which leads to
// the current version, $1 is the pattern's first group.
type versionFolder struct {
	pattern func() *regexp.Regexp
	link    string
}

var versionFolders = []versionFolder{
	// Homebrew
	{core.LazyRegexp(`/Cellar/([^/]+)/[^/]+/`), "/opt/$1/"},
	{core.LazyRegexp(`/Caskroom/.*/`), "/bin/"},
	// mise
	{core.LazyRegexp(`/installs/([^/]+)/v?\d[^/]*/`), "/installs/$1/latest/"},
	// Scoop
	{core.LazyRegexp(`/apps/([^/]+)/v?\d[^/]*/`), "/apps/$1/current/"},
	// Nix, whose links are in profiles
	{core.LazyRegexp(`/nix/store/`), "/nix/store/"},
}

func isInVersionFolder(path string) bool {
	return slices.ContainsFunc(versionFolders, func(folder versionFolder) bool {
		return folder.pattern().MatchString(filepath.ToSlash(path))
	})
}

// stableProgram returns a path to the program self that still works after an upgrade, if there is one. It prefers
// the name that the program was called by, which may be a link.
func stableProgram(self, calledAs string) string {
	var candidates []string
	if called, err := exec.LookPath(calledAs); err == nil {
		if called, err = filepath.Abs(called); err == nil {
			candidates = append(candidates, withoutShellLinks(called))
		}
	}
	resolved, _ := filepath.EvalSymlinks(self)
	candidates = append(candidates, withoutShellLinks(self), resolved)
	for _, folder := range versionFolders {
		linked := folder.pattern().ReplaceAllString(filepath.ToSlash(resolved), folder.link)
		candidates = append(candidates, filepath.FromSlash(linked))
	}
	for _, folder := range slices.Concat(filepath.SplitList(os.Getenv("PATH")), nixProfiles()) {
		candidates = append(candidates, withoutShellLinks(filepath.Join(folder, filepath.Base(self))))
	}
	candidates = slices.DeleteFunc(candidates, func(path string) bool {
		return !filepath.IsAbs(path) || !paths.SameFile(path, self)
	})
	if at := slices.IndexFunc(candidates, func(path string) bool { return !isInVersionFolder(path) }); at >= 0 {
		return candidates[at]
	}
	return append(candidates, self)[0]
}

func nixProfiles() []string {
	home, _ := os.UserHomeDir()
	return []string{
		filepath.Join(home, ".nix-profile/bin"), filepath.Join(home, ".local/state/nix/profile/bin"),
		filepath.Join("/etc/profiles/per-user", os.Getenv("USER"), "bin"), "/run/current-system/sw/bin",
	}
}

// stableFolders turns a shell's PATH into a service's, which must outlast that shell and an upgrade of the program.
func stableFolders(folders []string, program string) (stable []string) {
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		folder = withoutShellLinks(folder)
		if own := filepath.Join(folder, filepath.Base(program)); isInVersionFolder(own) &&
			paths.SameFile(folder, filepath.Dir(program)) {
			folder = filepath.Dir(program)
		}
		stable = append(stable, folder)
	}
	return core.Unique(stable)
}

// withoutShellLinks follows the links in a path that last only as long as a shell or a login. It leaves all others,
// since they may be what follows an upgrade.
func withoutShellLinks(path string) string {
	const mostLinks = 40
	for range mostLinks {
		link, target := shellLinkIn(path)
		if link == "" {
			break
		}
		if !filepath.IsAbs(target) {
			parent, _ := filepath.EvalSymlinks(filepath.Dir(link))
			target = filepath.Join(parent, target)
		}
		path = filepath.Join(target, strings.TrimPrefix(filepath.Clean(path), link))
	}
	return path
}

// shellLinkIn finds the first such link, if there is one.
func shellLinkIn(path string) (link, target string) {
	for part := filepath.Clean(path); isPerShell(part); part = filepath.Dir(part) {
		if found, err := os.Readlink(part); err == nil {
			link, target = part, found
		}
		if part == filepath.Dir(part) {
			break
		}
	}
	return link, target
}

// isPerShell reports whether a path is in a login's runtime folder, or among the links that fnm makes for each shell.
// Where there is no runtime folder, as on macOS, fnm has those under the home folder or the temporary one.
func isPerShell(path string) bool {
	runtime := os.Getenv("XDG_RUNTIME_DIR")
	return filepath.IsAbs(runtime) && paths.Within(filepath.Clean(runtime), path) ||
		paths.WithinAny([]string{"/run/user", "/var/run/user"}, path) || strings.Contains(path, "fnm_multishell")
}
