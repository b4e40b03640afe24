package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// managed are the folders in which version managers and installers keep toolchains, and the files that choose among
// them. None holds a credential, which is why some tools' folders are not named whole.
var managed = []string{
	"$NVM_DIR", "$FNM_DIR", "$HOME/.fnm", "$VOLTA_HOME", "$BUN_INSTALL/bin", "$BUN_INSTALL/install/global",
	"$PNPM_HOME/global", "$PNPM_HOME/nodejs", "$PNPM_HOME/.tools",
	"$PYENV_ROOT", "$XDG_DATA_HOME/uv/python", "$XDG_DATA_HOME/uv/tools", "$XDG_DATA_HOME/pipx/shared",
	"$HOME/.local/pipx/shared",
	"$RUSTUP_HOME", "$HOME/sdk", "$HOME/.goenv",
	"$RBENV_ROOT", "$HOME/.rvm", "$HOME/.rubies", "$HOME/.gem/ruby", "$XDG_DATA_HOME/gem/ruby",
	"$MISE_DATA_DIR", "$ASDF_DATA_DIR", "$HOME/.tool-versions", "$SDKMAN_DIR/candidates", "$HOME/.ghcup", "$HOME/.opam",
}

// rootVariables each name one installation.
var rootVariables = []string{
	"GOROOT", "JAVA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "DOTNET_ROOT", "ANDROID_HOME", "ANDROID_SDK_ROOT", "ASDF_DIR",
	"HOMEBREW_PREFIX", "GEM_HOME",
}

// installationMarks tell a folder that holds one toolchain from a project that has a bin folder. They are those of a
// Python environment, conda, Go, a JDK, Node, Homebrew and Flutter.
var installationMarks = []string{
	"pyvenv.cfg", "conda-meta", "pkg/tool", "lib/jvm.cfg", "include/node", "Cellar", "bin/cache/dart-sdk",
}

// besidePrograms are the folders beside a bin folder from which its programs load their parts.
var besidePrograms = []string{"lib", "lib64", "libexec", "include"}

// systemPrograms link to nothing of the owner's, and are too large to search.
var systemPrograms = []string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}

// Managed lists the folders of version managers that the owner has.
func (o Owner) Managed() (found []Place) {
	locator := o.locator()
	for _, pattern := range managed {
		if place := locator.find(pattern); paths.Exists(place.Actual) && !o.holdsHome(place.Actual) {
			found = append(found, place)
		}
	}
	return found
}

// Programs lists the files and folders that the programs on the owner's PATH are made of. It looks for no
// installation behind a path for which isUntrusted is true.
func (o Owner) Programs(isUntrusted func(path string) bool) []string {
	search := programSearch{Owner: o, isUntrusted: isUntrusted}
	for _, name := range rootVariables {
		search.add(o.Env.Get(name))
	}
	for _, folder := range filepath.SplitList(o.Env.Get("PATH")) {
		search.addProgramFolder(folder)
	}
	return search.found
}

func (o Owner) holdsHome(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err != nil || paths.Within(resolved, o.Home)
}

type programSearch struct {
	Owner
	isUntrusted     func(path string) bool
	found, searched []string
}

func (s *programSearch) add(path string) bool {
	if !filepath.IsAbs(path) || s.holdsHome(path) {
		return false
	}
	s.found = append(s.found, path)
	return true
}

func (s *programSearch) addProgramFolder(folder string) {
	if !s.add(folder) || s.isUntrusted(folder) {
		return
	}
	folder, _ = filepath.EvalSymlinks(folder)
	if slices.Contains(s.searched, folder) || slices.Contains(systemPrograms, folder) {
		return
	}
	s.searched = append(s.searched, folder)
	prefix := filepath.Dir(folder)
	switch {
	case s.isInstallation(prefix):
		s.add(prefix)
	case filepath.Base(folder) == "bin" && prefix != s.Home && !paths.Exists(filepath.Join(prefix, ".git")):
		for _, name := range besidePrograms {
			s.add(filepath.Join(prefix, name))
		}
	}
	// A folder that cannot be listed has no programs to find.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			s.addLinked(filepath.Join(folder, entry.Name()))
		}
	}
}

// addLinked adds the program that a link leads to, with its installation if it has one.
func (s *programSearch) addLinked(link string) {
	if text, _ := os.Readlink(link); filepath.Base(text) == text {
		return
	}
	program, err := filepath.EvalSymlinks(link)
	if err != nil || s.isUntrusted(link) {
		return
	}
	if info, err := os.Stat(program); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return
	}
	s.add(link)
	if folder := filepath.Dir(program); s.isInstallation(filepath.Dir(folder)) {
		s.addProgramFolder(folder)
	} else if modules := OutermostModules(program); modules != "" {
		s.add(modules)
	}
}

func (s *programSearch) isInstallation(folder string) bool {
	// Many tools are installed in ~/.local, and many others keep their data there.
	return folder != filepath.Join(s.Home, ".local") &&
		slices.ContainsFunc(installationMarks, func(mark string) bool {
			return paths.Exists(filepath.Join(folder, mark))
		})
}

// OutermostModules gives the outermost node_modules folder that holds a file, or "".
func OutermostModules(path string) (modules string) {
	for folder := path; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if filepath.Base(folder) == "node_modules" {
			modules = folder
		}
	}
	return modules
}
