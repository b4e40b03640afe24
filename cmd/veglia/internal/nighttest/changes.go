package nighttest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

// Commit saves a file under App and commits it alone, as the owner. It gives the hash.
func (n *Night) Commit(name, text, subject string) string {
	n.tb.Helper()
	n.WriteFile("app/"+name, text)
	n.Git("add", "--", name)
	n.Git("commit", "-qm", subject, "--", name)
	return n.Git("rev-parse", "HEAD")
}

// Shell runs a script in App, as the owner. Its argument is Dir.
func (n *Night) Shell(script string) {
	n.tb.Helper()
	command := exec.Command("sh", "-ec", script, "sh", n.Dir)
	command.Dir, command.Env = n.App, n.Environ
	output, err := command.CombinedOutput()
	require.NoError(n.tb, err, "%s", output)
}

// AddOrigin gives App a remote in a folder, and pushes main to it.
func (n *Night) AddOrigin() {
	n.tb.Helper()
	n.Git("init", "-q", "--bare", "-b", "main", n.Path("origin.git"))
	n.Git("remote", "add", "origin", n.Path("origin.git"))
	n.Git("push", "-qu", "origin", "main")
}

// OriginGit runs git in the remote that AddOrigin made.
func (n *Night) OriginGit(args ...string) string {
	n.tb.Helper()
	return n.Git(append([]string{"-C", n.Path("origin.git")}, args...)...)
}

// Checkout is all that the owner can have in App at one time.
type Checkout struct {
	Branch, Head, Index, Stashes string
	// Files has the ignored ones too.
	Files map[string]string
}

// Checkout reads App.
func (n *Night) Checkout() Checkout {
	n.tb.Helper()
	checkout := Checkout{
		Branch: n.Git("branch", "--show-current"), Head: n.Git("rev-parse", "HEAD"),
		Index: n.Git("ls-files", "--stage"), Stashes: n.Git("stash", "list"), Files: map[string]string{},
	}
	require.NoError(n.tb, fs.WalkDir(os.DirFS(n.App), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == ".git":
			return filepath.SkipDir
		case err == nil && !entry.IsDir():
			checkout.Files[name] = n.ReadFile("app/" + name)
		}
		return err
	}))
	return checkout
}

// Changes lists a job's changes, or all when job is empty, oldest first.
func (n *Night) Changes(job string) []api.Change {
	n.tb.Helper()
	changes, err := control.Call(n.tb.Context(), n.Client(), api.ListChanges, api.Listing{Job: job})
	require.NoError(n.tb, err)
	slices.Reverse(changes)
	return changes
}

// WaitChanges returns a job's changes once nothing works on them and they have exactly these statuses, oldest first.
func (n *Night) WaitChanges(job string, statuses ...core.ChangeStatus) (changes []api.Change) {
	n.tb.Helper()
	met := false
	defer func() {
		if !met {
			n.tb.Logf("the changes were %+v\nand the runs %+v", changes, n.Runs(job))
		}
	}()
	n.Eventually(fmt.Sprintf("the changes of %q to be %v", job, statuses), func() bool {
		changes = n.Changes(job)
		met = slices.EqualFunc(changes, statuses, func(change api.Change, status core.ChangeStatus) bool {
			return change.Status == status && !change.Busy
		})
		return met
	})
	return changes
}

// AutomateAgents has play take each later run of the fake agent, on a goroutine of its own.
func (n *Night) AutomateAgents(play func(*Agent)) {
	n.fakeAgents.mu.Lock()
	defer n.fakeAgents.mu.Unlock()
	n.fakeAgents.automatic = play
}

// Shell has the plugin run a script in the run's folder, without asking. Unlike what the test does itself, the script
// is one of the run's processes. It gives what the script printed, followed by its error, and false if the run ended
// first. Any goroutine may call it.
func (a *Agent) Shell(script string, args ...string) (output string, isOver bool) {
	command := append([]string{"sh", "-ec", `cd "$0"; ` + script, a.Dir}, args...)
	select {
	case answer := <-a.send(instruction{Start: command}):
		return answer.Output, true
	case <-a.gone:
		return "", false
	}
}

// MustShell is a Shell whose script must end and print nothing.
func (a *Agent) MustShell(script string, args ...string) {
	a.tb.Helper()
	output, isOver := a.Shell(script, args...)
	require.True(a.tb, isOver, "the run ended during: %s", script)
	require.Empty(a.tb, output, script)
}
