package command

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// If a table says that an option takes a value and the program disagrees, the next word gets past
// us as an option. So each such option is tried on the real program, followed by one that writes.
func TestTheProgramsAgreeOnWhichOptionsTakeAValue(t *testing.T) {
	dir := t.TempDir()
	made := filepath.Join(dir, "made")
	run := func(words ...string) error {
		program := exec.Command(words[0], words[1:]...)
		program.Dir = dir
		program.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
		return program.Run()
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a"), []byte("a\n"), 0o600))
	require.NoError(t, run("git", "init"))
	require.NoError(t, run("git", "add", "a"))
	require.NoError(t, run("git", "-c", "user.name=Owner", "-c", "user.email=o@example.org", "commit", "-m", "one"))

	for _, c := range []struct {
		program string
		table   options
	}{
		{"git log", gitHistoryOptions}, {"git diff", gitHistoryOptions}, {"git shortlog", shortlogOptions},
		{"git blame", gitReaders["blame"].options}, {"sort", readers["sort"].options},
	} {
		words := func(option ...string) []string {
			return slices.Concat(strings.Fields(c.program), option, []string{"--output=made", "a"})
		}
		writes := func(option ...string) bool {
			// The program may well reject the value.
			_ = run(words(option...)...)
			return os.Remove(made) == nil
		}
		if !writes() {
			require.NotEqual(t, "git log", c.program, "git log wrote no file, so this test can detect nothing")
			continue
		}
		for listed := range strings.FieldsSeq(string(c.table)) {
			name := strings.TrimRight(listed, "=<")
			if name != listed && writes(name) {
				effect := Describe(Call{Words: words(name), Dir: dir})
				assert.False(t, effect.ReadOnly, "%s %s takes no separate value", c.program, name)
			}
		}
	}
}
