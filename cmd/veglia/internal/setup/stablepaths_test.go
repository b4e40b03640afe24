//go:build unix

package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// linksIn makes a home folder with links, each given as its name and its target, and returns the folder.
func linksIn(t *testing.T, links map[string]string) string {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Setenv("HOME", home)
	t.Setenv("XDG_RUNTIME_DIR", home+"/run")
	for name, target := range links {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		require.NoError(t, os.Symlink(os.ExpandEnv(target), filepath.Join(home, name)))
	}
	return home
}

func TestTheServicesPathHasNoLinkThatEndsWithTheShell(t *testing.T) {
	home := linksIn(t, map[string]string{
		"run/a/1": "$HOME/fnm/default", "run/b": "a/1", "run/loop": "loop", "fnm/default": "v22",
		".local/state/fnm_multishells/2": "$HOME/fnm/v20", "Library/Caches/fnm_multishells/3": "../../../fnm/v18",
	})
	for entry, want := range map[string]string{
		"run/a/1/bin": "fnm/default/bin", "run/b/bin/": "fnm/default/bin", "run/loop": "run/loop",
		".local/state/fnm_multishells/2/bin": "fnm/v20/bin", "Library/Caches/fnm_multishells/3": "fnm/v18",
		"fnm/default/bin": "fnm/default/bin",
	} {
		folders := []string{home + "/" + entry, "relative", home + "/" + want}
		assert.Equal(t, []string{home + "/" + want}, stableFolders(folders, "/usr/bin/veglia"), entry)
	}
}

func TestTheServicesProgramIsNamedByALinkThatFollowsUpgrades(t *testing.T) {
	for _, c := range []struct{ file, link, target, called, want string }{
		{"Cellar/v/1.0/bin/veglia", "opt/v", "../Cellar/v/1.0", "", "opt/v/bin/veglia"},
		{"Cellar/v/1.0/bin/veglia", "l/veglia", "../Cellar/v/1.0/bin/veglia", "l/veglia", "l/veglia"},
		{"Cellar/v/1.0/bin/veglia", "bin/veglia", "../Cellar/v/1.0/bin/veglia", "", "bin/veglia"},
		{"installs/v/1.0/veglia", "installs/v/latest", "1.0", "", "installs/v/latest/veglia"},
		{"installs/v/1.0/veglia", "installs/v/latest", "2.0", "", "installs/v/1.0/veglia"},
		{"nix/store/x-v/bin/veglia", ".nix-profile", "nix/store/x-v", "", ".nix-profile/bin/veglia"},
		{"go/veglia", "run/1", "../go", "run/1/veglia", "go/veglia"},
	} {
		home := linksIn(t, map[string]string{c.link: c.target})
		t.Setenv("PATH", home+"/bin")
		file := filepath.Join(home, c.file)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
		require.NoError(t, os.WriteFile(file, nil, 0o700))
		called := filepath.Join(home, cmp.Or(c.called, c.file))
		assert.Equal(t, filepath.Join(home, c.want), stableProgram(file, called))
	}
}
