// Package toolchain finds the owner's compilers, interpreters and package managers: their programs, their caches, and
// their settings without the credentials. It runs none of them.
package toolchain

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/system/credential"
)

// Owner is the machine as the owner's tools see it.
type Owner struct {
	// Home is the real path of the home folder.
	Home string
	Env  environ.List
}

// Place is a file or folder that a tool looks for.
type Place struct {
	// Usual is where the tool looks when no variable says otherwise, relative to the home folder.
	Usual string
	// Actual is where the owner has it, if at all.
	Actual string
}

// defaults gives the folders that the tables name by a variable. CACHES and SETTINGS are no real variables: they stand
// for the folders that most tools use, which macOS has elsewhere.
func defaults(name string) string {
	if runtime.GOOS == "darwin" {
		switch name {
		case "CACHES":
			return "$HOME/Library/Caches"
		case "SETTINGS":
			return "$HOME/Library/Application Support"
		case "PNPM_HOME":
			return "$HOME/Library/pnpm"
		}
	}
	return map[string]string{
		"CACHES": "$XDG_CACHE_HOME", "XDG_CACHE_HOME": "$HOME/.cache",
		"SETTINGS": "$XDG_CONFIG_HOME", "XDG_CONFIG_HOME": "$HOME/.config", "XDG_DATA_HOME": "$HOME/.local/share",
		"GOPATH": "$HOME/go", "GOMODCACHE": "$GOPATH/pkg/mod", "GOCACHE": "$CACHES/go-build",
		"CARGO_HOME": "$HOME/.cargo", "RUSTUP_HOME": "$HOME/.rustup", "GRADLE_USER_HOME": "$HOME/.gradle",
		"NVM_DIR": "$HOME/.nvm", "FNM_DIR": "$XDG_DATA_HOME/fnm", "VOLTA_HOME": "$HOME/.volta",
		"BUN_INSTALL": "$HOME/.bun", "PNPM_HOME": "$XDG_DATA_HOME/pnpm", "PYENV_ROOT": "$HOME/.pyenv",
		"RBENV_ROOT": "$HOME/.rbenv", "ASDF_DATA_DIR": "$HOME/.asdf", "MISE_DATA_DIR": "$XDG_DATA_HOME/mise",
		"SDKMAN_DIR": "$HOME/.sdkman",
	}[name]
}

// locator finds the places that the tables name, such as "$GOPATH/pkg/mod".
type locator struct {
	home string
	// env also has what `go env -w` has set.
	env environ.List
}

func (o Owner) locator() locator {
	l := locator{o.Home, o.Env}
	l.env = append(environ.List(readLines(l.find(credential.GoSettings).Actual)), o.Env...)
	return l
}

func (l locator) find(pattern string) Place {
	usual, _ := filepath.Rel("/", locator{home: "/"}.expand(pattern))
	return Place{Usual: usual, Actual: filepath.Clean(l.expand(pattern))}
}

func (l locator) expand(pattern string) string {
	return os.Expand(pattern, func(name string) string {
		if name == "HOME" {
			return l.home
		}
		// GOPATH is a list, of which Go writes to the first.
		if folders := filepath.SplitList(l.env.Get(name)); len(folders) > 0 && filepath.IsAbs(folders[0]) {
			return folders[0]
		}
		return l.expand(defaults(name))
	})
}
