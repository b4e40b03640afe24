package safefile

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func namesIn(t *testing.T, dir string) []string {
	t.Helper()
	names, err := fs.Glob(os.DirFS(dir), "*")
	require.NoError(t, err)
	return names
}

// assertMode does not follow a link. It checks nothing on Windows, which has no such modes.
func assertMode(t *testing.T, want fs.FileMode, path string) {
	t.Helper()
	info, err := os.Lstat(path)
	require.NoError(t, err)
	if runtime.GOOS != "windows" {
		assert.Equal(t, want, info.Mode()&(fs.ModeType|fs.ModePerm), path)
	}
}

// linkedFile makes a file that says "old", and a symbolic link to it.
func linkedFile(t *testing.T) (link, target string) {
	t.Helper()
	link, target = filepath.Join(t.TempDir(), "link"), filepath.Join(t.TempDir(), "target")
	require.NoError(t, os.WriteFile(target, []byte("old"), 0o644))
	if err := os.Symlink(target, link); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	return link, target
}

func TestReplaceLeavesOnePrivateFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "notes")
	require.NoError(t, os.WriteFile(path, []byte("an old and longer text"), 0o644))

	require.NoError(t, Replace(path, "new"))
	assert.Equal(t, "new", read(t, path))
	assertMode(t, 0o600, path)
	assert.Equal(t, []string{"notes"}, namesIn(t, dir))
}

func TestReplaceNeverWritesThroughALink(t *testing.T) {
	link, target := linkedFile(t)
	hardLink := filepath.Join(filepath.Dir(target), "hard")
	require.NoError(t, os.Link(target, hardLink))

	for _, path := range []string{link, hardLink} {
		require.NoError(t, Replace(path, "new"))
		assert.Equal(t, "new", read(t, path))
		assertMode(t, 0o600, path)
		assert.Equal(t, "old", read(t, target))
	}
}

func TestAFailedReplaceLeavesNoDraftAndDestroysNothing(t *testing.T) {
	dir := t.TempDir()
	inner := filepath.Join(dir, "folder", "inner")
	require.NoError(t, WritePrivate(inner, "kept"))

	assert.Error(t, Replace(filepath.Dir(inner), "new"))
	assert.ErrorIs(t, Replace(filepath.Join(dir, "missing", "notes"), "new"), fs.ErrNotExist)
	assert.Error(t, WritePrivate(filepath.Join(inner, "below"), "new"))
	assert.Equal(t, []string{"folder"}, namesIn(t, dir))
	assert.Equal(t, "kept", read(t, inner))
}

func TestWritePrivateMakesPrivateFolders(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config", "veglia", "secrets.env")
	require.NoError(t, WritePrivate(path, "new"))
	assert.Equal(t, "new", read(t, path))
	assertMode(t, 0o600, path)
	assertMode(t, fs.ModeDir|0o700, filepath.Dir(path))
}

func TestWritePrivateKeepsTheOwnersLink(t *testing.T) {
	link, target := linkedFile(t)
	require.NoError(t, WritePrivate(link, "new"))
	assert.Equal(t, "new", read(t, target))
	assertMode(t, 0o600, target)
	stillLeadsTo, err := os.Readlink(link)
	require.NoError(t, err)
	assert.Equal(t, target, stillLeadsTo)
}

func TestNameKeepsWhatIsSafe(t *testing.T) {
	for name, want := range map[string]string{
		"report-2.final.pdf":             "report-2.final.pdf",
		"perché 日本語.txt":                 "perché_日本語.txt",
		"../../etc/passwd":               "_.._etc_passwd",
		`C:\boot.ini`:                    "C__boot.ini",
		"a\x00b\n\u202ec":                "a_b__c",
		".bashrc":                        "bashrc",
		"--force":                        "force",
		"..":                             "file",
		"":                               "file",
		strings.Repeat("x", 99) + ".png": strings.Repeat("x", 46) + ".png",
	} {
		assert.Equal(t, want, Name(name), "%q", name)
	}
}

func TestAnyNameMakesAFileInItsOwnFolder(t *testing.T) {
	pieces := []string{".", "..", "/", `\`, "-", " ", ":", "a", "é", "𝒜", "\x00", "\xff", "NUL"}
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for range 300 {
		var text strings.Builder
		for range random.IntN(80) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		name := Name(text.String())
		path := filepath.Join(dir, name)
		require.Equal(t, dir, filepath.Dir(path), "%q", text.String())
		require.True(t, utf8.ValidString(name), "%q", text.String())
		require.NoError(t, os.WriteFile(path, nil, 0o600), "%q", text.String())
	}
}
