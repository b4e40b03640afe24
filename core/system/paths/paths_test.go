package paths

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBelowComparesWholeNames(t *testing.T) {
	for _, test := range []struct {
		dir, path, rest string
		inside          bool
	}{
		{"/code/app", "/code/app", "", true},
		{"/code/app", "/code/app/src/main.go", "src/main.go", true},
		{"/code/app", "/code/app/..hidden", "..hidden", true},
		{"/", "/etc", "etc", true},
		{"/", "/", "", true},
		{"/code/app", "/code/app-secrets/key", "", false},
		{"/code/app", "/code/apps", "", false},
		{"/code/app", "/code", "", false},
		{"/code/app", "/old/code/app", "", false},
		{"/code/app", "", "", false},
		{"", "/etc", "", false},
		{"", "", "", false},
	} {
		dir, path := filepath.FromSlash(test.dir), filepath.FromSlash(test.path)
		rest, inside := Below(dir, path)
		assert.Equal(t, test.inside, inside, "%q in %q", path, dir)
		assert.Equal(t, test.inside, Within(dir, path), "%q in %q", path, dir)
		assert.Equal(t, filepath.FromSlash(test.rest), rest, "%q in %q", path, dir)
	}
}

func TestResolvedBelowFollowsLinks(t *testing.T) {
	root := t.TempDir()
	at := func(name string) string { return filepath.Join(root, filepath.FromSlash(name)) }
	require.NoError(t, os.MkdirAll(at("app/src"), 0o700))
	require.NoError(t, os.Mkdir(at("outside"), 0o700))
	if err := os.Symlink(at("app"), at("alias")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	require.NoError(t, os.Symlink(at("outside"), at("app/exit")))

	for _, test := range []struct{ dir, path, rest string }{
		{"app", "app", "."},
		{"app", "alias/src", "src"},
		{"alias", "app/src", "src"},
		{"app", "alias/not/made/yet", "not/made/yet"},
		{"app/new", "alias/new/file", "file"},
	} {
		rest, inside := ResolvedBelow(at(test.dir), at(test.path))
		assert.True(t, inside, "%s in %s", test.path, test.dir)
		assert.Equal(t, filepath.FromSlash(test.rest), rest)
	}
	for _, path := range []string{at("app/exit"), at("app/exit/new"), at("app-old"), root, "relative"} {
		_, inside := ResolvedBelow(at("app"), path)
		assert.False(t, inside, path)
	}
}

func TestTheTestsOfExistenceDifferOnlyAboutLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("file", nil, 0o600))
	require.NoError(t, os.Symlink("file", "link"))
	require.NoError(t, os.Symlink("missing", "broken"))
	for name, want := range map[string][3]bool{
		"file": {true, true, true}, "link": {true, true, false}, "broken": {true, false, false}, "missing": {},
	} {
		assert.Equal(t, want, [3]bool{HasEntry(name), Exists(name), ExistsItself(name)}, name)
	}
}
