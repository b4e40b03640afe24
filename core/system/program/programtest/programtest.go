// Package programtest puts scripts in the place of the system's commands.
package programtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Folder holds stub commands. It is meant to be the whole PATH, so that no real command can be
// reached by mistake.
type Folder struct {
	Dir string
	tb  testing.TB
}

// New gives a folder with nothing but cat. It skips the test where there is no shell.
func New(tb testing.TB) Folder {
	tb.Helper()
	if runtime.GOOS == "windows" {
		tb.Skip("the stubs are shell scripts")
	}
	f := Folder{Dir: tb.TempDir(), tb: tb}
	f.Keep("cat")
	return f
}

// Keep makes real programs reachable.
func (f Folder) Keep(names ...string) {
	f.tb.Helper()
	for _, name := range names {
		path, err := exec.LookPath(name)
		require.NoError(f.tb, err)
		require.NoError(f.tb, os.Symlink(path, filepath.Join(f.Dir, name)))
	}
}

// Add makes a command that records its call and then runs a script, in which $HERE is the folder.
func (f Folder) Add(name, script string) {
	f.tb.Helper()
	text := "#!/bin/sh\nHERE=${0%/*}\nprintf '%s\\n' \"" + name + " $*\" >>\"$HERE/.calls\"\n" + script + "\n"
	// Another process writes the file. If this one had it open while a parallel test forked, running it
	// would fail with "text file busy".
	const install = `PATH=/bin:/usr/bin; cat >"$1.new" && chmod +x "$1.new" && mv "$1.new" "$1"`
	write := exec.Command("/bin/sh", "-c", install, "sh", filepath.Join(f.Dir, name))
	write.Stdin = strings.NewReader(text)
	require.NoError(f.tb, write.Run())
}

// Read gives a file that a script left in the folder, or nothing.
func (f Folder) Read(name string) string {
	text, _ := os.ReadFile(filepath.Join(f.Dir, name))
	return string(text)
}

// Calls lists the calls so far, each as one line.
func (f Folder) Calls() []string {
	return strings.FieldsFunc(f.Read(".calls"), func(r rune) bool { return r == '\n' })
}
