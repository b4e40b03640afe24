package codex

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// loginShells are the paths, outside the system's folders, of the shells that Codex may wrap a script in.
type loginShells []string

// loginShellsFor reads the shells that the machine's administrator has named. The variable SHELL is not consulted:
// Codex ignores it too.
func loginShellsFor(work sdk.Work) loginShells {
	// A file that cannot be read names no shell.
	accounts, _ := os.ReadFile("/etc/passwd")
	permitted, _ := os.ReadFile("/etc/shells")
	writable := append(agentproc.ProjectFolders(work.Dir), os.TempDir(), "/tmp", "/var/tmp", "/dev/shm")
	if work.Sandbox != nil {
		writable = append(writable, work.Sandbox.SharedTemp)
	}
	return findLoginShells(string(accounts), string(permitted), os.Getuid(), writable)
}

// findLoginShells gives an account's shell and the permitted ones, except those in or linked into a writable folder.
// The permitted ones cover macOS and directory services, whose accounts are in no file.
func findLoginShells(accounts, permitted string, uid int, writable []string) loginShells {
	shells := strings.Split(permitted, "\n")
	for line := range strings.Lines(accounts) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) == 7 && fields[2] == strconv.Itoa(uid) {
			shells = append(shells, fields[6])
		}
	}
	return slices.DeleteFunc(shells, func(shell string) bool {
		return !path.IsAbs(shell) || slices.ContainsFunc(writable, func(folder string) bool {
			_, holdsLink := paths.ResolvedBelow(folder, path.Dir(shell))
			_, holdsProgram := paths.ResolvedBelow(folder, shell)
			return paths.Within(folder, shell) || holdsLink || holdsProgram
		})
	})
}

// isWrapper reports whether a program is a shell that does nothing but run its script, as the policy reads it.
func (s loginShells) isWrapper(program string) bool {
	folder, name := path.Split(program)
	isSystems := slices.Contains([]string{"/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/"}, folder)
	return slices.Contains([]string{"bash", "sh", "zsh"}, name) && (isSystems || slices.Contains(s, program))
}
