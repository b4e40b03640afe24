package gitdoor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/outgoing"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// A push from a private copy is looked at before anybody is asked about it. Its commits are read in the gate, where the
// run cannot change them.

// findOutgoing gives what the updates would publish, or nil if they come from no private copy.
func (h *helper) findOutgoing(updates []update) (*core.Outgoing, error) {
	if !paths.Within(h.Copy.Root, h.repo.Root) {
		return nil, nil
	}
	push := outgoing.Push{
		Copy: h.Copy, Root: h.repo.Root, Remote: h.gate.address.remote,
		History: func(input []string, args ...string) (string, error) {
			return h.gate.git(strings.Join(input, "\n")+"\n", args...)
		},
		// The gate lacks the files that the remote has.
		Contents: func(input []string, args ...string) (string, error) {
			return h.inside(strings.Join(input, "\n")+"\n", append([]string{"git", "--no-replace-objects"}, args...)...)
		},
	}
	for _, one := range updates {
		if one.to != "" {
			push.Pushed = append(push.Pushed, one.to)
		}
	}
	for _, id := range h.refs {
		push.Present = append(push.Present, id)
	}
	found, err := outgoing.Find(h.ctx, push)
	if err != nil {
		return nil, fmt.Errorf("what this push would publish could not be found out, so nothing is pushed: %w", err)
	}
	return found, nil
}

// verify has each commit verified to which a ref of the copy's own repository would move.
func (h *helper) verify(updates []update) error {
	if h.Copy.IsZero() || h.repo.Root != h.Copy.Root {
		return nil
	}
	var tips strings.Builder
	for _, one := range updates {
		if one.to != "" && one.to != one.from && !strings.HasPrefix(one.ref, "refs/notes/") {
			tips.WriteString(one.to + "^{}\n")
		}
	}
	listing, err := h.gate.git(tips.String(), "cat-file", "--batch-check=%(objecttype) %(objectname)")
	if err != nil {
		return err
	}
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(listing))) {
		if commit, isCommit := strings.CutPrefix(strings.TrimSpace(line), "commit "); isCommit {
			if err := h.Doors.Verify(h.ctx, commit); err != nil {
				return err
			}
		}
	}
	return nil
}
