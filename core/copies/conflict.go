package copies

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// The names of the other refs that hold a change which a conflict has emptied, and an attempt to resolve one.
const (
	beforeConflict = "before-conflict"
	unresolved     = "unresolved"
)

func isOfConflict(id core.ChangeID, ref string) bool {
	name := strings.TrimPrefix(ref, refOf(id)+"-")
	return strings.HasPrefix(name, beforeConflict) || strings.HasPrefix(name, unresolved)
}

// atConflict gives what the copy of a change that does not merge begins with. If the owner has pruned the conflict's
// commits, the copy begins with the revision, and landing finds the conflict again.
func (s *slot) atConflict(
	ctx context.Context, m mirror, start content, conflict *core.Conflict,
) (content, *core.Conflict, error) {
	if conflict == nil {
		return start, nil, nil
	}
	repo := m.git(s.environ)
	if found, err := commitsOf(ctx, repo, []string{conflict.Marked}); err != nil || len(found) == 0 {
		return start, nil, err
	}
	revision := start.Revision
	revision.Base, revision.Head, revision.Rest = conflict.Onto, conflict.Head, conflict.Marked
	marked, err := contentOf(ctx, repo, revision)
	marked.Held = start.Held
	return marked, conflict, err
}

// resolve reports whether the conflict's markers are gone. If so, and the run did not commit what had been commits, it
// does that.
func (k *keeping) resolve(ctx context.Context, h *history, files *workingTree) (bool, error) {
	conflict := k.Conflict
	left, err := markers(ctx, h.repo, cmp.Or(files.hash, h.head), conflict.Files)
	if err != nil {
		return false, err
	}
	// A file may have such lines of its own, as a text about git does.
	for _, side := range []string{conflict.Onto, k.stored.Content.Revision.Tip()} {
		if len(left) == 0 {
			break
		}
		own, err := markers(ctx, h.repo, side, conflict.Files)
		if err != nil {
			return false, err
		}
		left = slices.DeleteFunc(left, func(line string) bool { return slices.Contains(own, line) })
	}
	if len(left) > 0 {
		return false, nil
	}
	k.stored.Resolved = conflict.Marked
	if conflict.Message == "" || h.head != conflict.Head || files.hash == "" {
		k.Conflict = nil
		return true, nil
	}
	by := author{name: h.AuthorName, email: h.AuthorEmail, date: fmt.Sprintf("@%d +0000", k.Prepared.Unix())}
	if h.head, err = h.commit(ctx, files.hash, h.head, conflict.Message, by); err != nil {
		return false, err
	}
	h.tips[k.Start.Revision.Branch], h.headRef = h.head, branchRefs+k.Start.Revision.Branch
	h.inherited[h.head], files.hash, k.IsOutdated = true, "", true
	return true, nil
}

// markers lists the lines with which a conflict begins or ends, in some files of a tree.
func markers(ctx context.Context, repo git.Trusted, tree string, files []string) (lines []string, _ error) {
	for some := range slices.Chunk(files, 200) {
		search := []string{"grep", "--text", "-h", "-E", "-e", "^(<{7,}|>{7,}) ", tree, "--"}
		found, err := repo.Output(ctx, "", append(search, some...)...)
		if err != nil && !git.HasStatus(err, 1) {
			return nil, err
		}
		lines = slices.AppendSeq(lines, strings.Lines(found))
	}
	return lines, nil
}

// keepUnresolved lets the earlier revision stand. Whatever the run did is kept beside it.
func (k *keeping) keepUnresolved(ctx context.Context, h *history, top held, files workingTree) error {
	rest, err := h.commitRest(ctx, h.head, files.hash, k.Conflict.Marked)
	if err != nil {
		return err
	}
	delete(h.tips, k.Start.Revision.Branch)
	attempt := cmp.Or(rest, h.head)
	others, err := k.otherRefs(ctx, h, attempt, k.stored.Content.otherRefs())
	if attempt != k.Conflict.Marked {
		others.addOther(k.Change, unresolved, attempt)
	}
	k.content = k.stored.Content.withRefs(top, others)
	return err
}
