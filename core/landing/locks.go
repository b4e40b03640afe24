package landing

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// await polls until a condition holds, and reports false if the time or ctx ends first.
func await(ctx context.Context, limit time.Duration, holds func() bool) bool {
	const interval = 3 * time.Millisecond
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(interval) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// indexLock is git's own lock on the index of a work tree.
type indexLock struct{ checkout git.Repo }

func lockPath(gitDir string) string { return filepath.Join(gitDir, "index.lock") }

// lockText is the content of our index locks. It tells one that a crash left from one of the owner's git.
func (q *Queues) lockText() string { return "Veglia is landing a change. See " + q.folder + "\n" }

// lockIndex takes the lock, unless the landing has it. It first lets the owner's running commands end: a commit whose
// message is being written holds no lock, but would fail if its branch moved.
func (l *landing) lockIndex(ctx context.Context, checkout git.Repo) (err error) {
	if l.lock != nil {
		return nil
	}
	if command := awaitCommands(ctx, checkout.Root, l.limits.owner); command != "" {
		return core.Say("landing.unfinished_command").With("Command", "git "+command).With("Dir", checkout.Root)
	}
	isFree := await(ctx, l.limits.owner, func() bool {
		err = l.createLock(checkout.GitDir)
		return !errors.Is(err, fs.ErrExist)
	})
	if !isFree {
		return core.Say("landing.locked").With("Path", lockPath(checkout.GitDir))
	}
	if err == nil {
		l.lock = &indexLock{checkout}
		l.reached("locked")
	}
	return err
}

// createLock links the lock into place, so that it never exists without its text.
func (q *Queues) createLock(gitDir string) error {
	draft := filepath.Join(gitDir, q.scratchName()+"lock")
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(q.lockText()), 0o600); err != nil {
		return err
	}
	if err := os.Link(draft, lockPath(gitDir)); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// The file system has no hard links.
	return safefile.RenameNew(draft, lockPath(gitDir))
}

func (l *landing) unlock() {
	if l.lock != nil {
		l.removeLock(l.lock.checkout.GitDir)
		l.lock = nil
	}
}

// removeLock removes an index lock, if it is ours.
func (q *Queues) removeLock(gitDir string) {
	if text, _ := git.ReadFile(lockPath(gitDir), int64(len(q.lockText()))); text == q.lockText() {
		os.Remove(lockPath(gitDir))
	}
}

// indexWriters are the commands of git that act on an index or a HEAD which they read while they held no lock.
var indexWriters = []string{
	"commit", "stash", "reset", "merge", "rebase", "cherry-pick", "revert", "am", "checkout", "switch",
}

// awaitCommands waits for the indexWriters that are running in a work tree now. It names one that did not end.
func awaitCommands(ctx context.Context, root string, limit time.Duration) (command string) {
	pids, _ := process.PidsWithContext(ctx)
	await(ctx, limit, func() bool {
		command = ""
		pids = slices.DeleteFunc(pids, func(pid int32) bool {
			name := indexWriterIn(ctx, root, pid)
			command = cmp.Or(command, name)
			return name == ""
		})
		return command == ""
	})
	return command
}

func indexWriterIn(ctx context.Context, root string, pid int32) string {
	running := process.Process{Pid: pid}
	// Git moves to the top of the work tree before it reads anything.
	if dir, err := running.CwdWithContext(ctx); err != nil || filepath.Clean(dir) != root {
		return ""
	}
	args, _ := running.CmdlineSliceWithContext(ctx)
	if len(args) < 2 || strings.TrimSuffix(filepath.Base(args[0]), ".exe") != "git" {
		return ""
	}
	for i := 1; i < len(args); i++ {
		switch {
		case slices.Contains([]string{"-c", "-C", "--git-dir", "--work-tree"}, args[i]):
			i++
		case slices.Contains(indexWriters, args[i]):
			return args[i]
		case !strings.HasPrefix(args[i], "-"):
			return ""
		}
	}
	return ""
}

// refUpdate is a git process that has checked and locked some refs. If its input ends before commit, as it does when
// this process is killed, it unlocks them and changes nothing.
type refUpdate struct {
	input *os.File
	done  chan error
}

// prepareRefs starts an update, given as commands of git update-ref.
func prepareRefs(ctx context.Context, repo git.Trusted, reflog, commands string) (*refUpdate, error) {
	theirs, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	answers, output := io.Pipe()
	update := &refUpdate{input: input, done: make(chan error, 1)}
	go func() {
		defer close(update.done)
		update.done <- repo.Stream(context.WithoutCancel(ctx), theirs, output,
			"-c", "core.filesRefLockTimeout=1000", "update-ref", "--create-reflog", "-m", reflog, "--stdin")
		theirs.Close()
		output.Close()
	}()
	// If git has ended, its own error says why.
	_, _ = input.WriteString("start\n" + commands + "prepare\n")
	for lines := bufio.NewScanner(answers); lines.Scan(); {
		if lines.Text() == "prepare: ok" {
			go io.Copy(io.Discard, answers) //nolint:errcheck // It ends when the pipe is closed.
			return update, nil
		}
	}
	return nil, cmp.Or(update.close(), errors.New("git update-ref ended early"))
}

func (u *refUpdate) commit() error {
	_, err := u.input.WriteString("commit\n")
	return cmp.Or(u.close(), err)
}

// close waits for git to end. It may be called more than once.
func (u *refUpdate) close() error {
	u.input.Close()
	return <-u.done
}
