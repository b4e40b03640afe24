package landing

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// The names of a change's kept refs. The first two hold what an undo or a later revision needs.
const (
	keptMerged   = "merged"
	keptPushed   = "pushed"
	keptFetched  = "fetched"
	keptVerified = "verified"
	keptConflict = "conflict"
)

// workingRefs are of no use once an order has succeeded.
var workingRefs = []string{keptFetched, keptVerified, keptConflict}

// keptRefs is the start of the refs that keep a change's replays from being pruned.
func keptRefs(id core.ChangeID) string { return "refs/veglia-kept/" + id.String() + "/" }

// keptRef names one of them, and removes the lock that a crash may have left on it. Only the order under way on the
// change writes these refs.
func (l *landing) keptRef(name string) string { return l.keptRefOf(l.Order.Change, name) }

func (l *landing) keptRefOf(id core.ChangeID, name string) string {
	ref := keptRefs(id) + name
	l.hasWorkingRefs = l.hasWorkingRefs || slices.Contains(workingRefs, name)
	os.Remove(filepath.Join(l.repo.commonDir, ref+".lock"))
	return ref
}

// ensureRecord comes before a kept ref is written, since Forget finds the repository through the record.
func (l *landing) ensureRecord() error {
	if _, err := os.Stat(l.recordPath(l.Order.Change)); err != nil {
		return l.save(l.record)
	}
	return nil
}

// keep points one of the change's kept refs at a commit.
func (l *landing) keep(ctx context.Context, name, commit string) error {
	if err := l.ensureRecord(); err != nil {
		return err
	}
	_, err := l.repo.Line(ctx, "update-ref", l.keptRef(name), commit)
	return err
}

// dropWorkingRefs leaves the refs that it cannot remove to Forget.
func (l *landing) dropWorkingRefs(ctx context.Context) {
	var commands strings.Builder
	for _, name := range workingRefs {
		commands.WriteString("delete " + l.keptRef(name) + "\n")
	}
	_, _ = l.repo.Output(ctx, commands.String(), "update-ref", "--stdin")
}

func dropKept(ctx context.Context, dir string, id core.ChangeID) error {
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		return nil
	}
	repo := git.Trusted{Dir: dir, Environ: os.Environ()}
	commands, err := repo.Output(ctx, "", "for-each-ref", "--format=delete %(refname)", keptRefs(id))
	if err == nil && commands != "" {
		_, err = repo.Output(ctx, commands, "update-ref", "--stdin")
	}
	return err
}
