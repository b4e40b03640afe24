package copies

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// stripBorrowed writes the squad's unpublished commits anew without the borrowed files, if the run committed some by
// force. The history then names the new commits.
func (h *history) stripBorrowed(ctx context.Context) error {
	excluded := setOf(h.slot.Excluded)
	borrowed := h.pathsIn(slices.DeleteFunc(slices.Clone(h.slot.Borrowed), excluded.covers))
	if len(borrowed) == 0 || len(h.isPrivate) == 0 {
		return nil
	}
	private := revisions(h.allTips(), slices.Concat(h.Refs.hashes(), h.now.refs.hashes(), []string{h.Head}))
	listing := []string{"rev-list", "--ignore-missing", "--stdin", "--topo-order", "--reverse"}
	touching, err := h.repo.Output(ctx, private, slices.Concat(listing, []string{"--full-history", "--"}, borrowed)...)
	if err != nil || touching == "" {
		return err
	}
	all, err := h.repo.Output(ctx, private, listing...)
	if err != nil {
		return err
	}
	stripped := map[string]string{}
	for hash := range strings.FieldsSeq(all) {
		if stripped[hash], err = h.strip(ctx, hash, setOf(borrowed), stripped); err != nil {
			return err
		}
		h.isPrivate[stripped[hash]], h.isNew[stripped[hash]] = true, true
		if kind, isMade := h.made[hash]; isMade {
			h.made[stripped[hash]] = kind
		}
	}
	for name, hash := range h.tips {
		if stripped[hash] != "" {
			h.tips[name] = stripped[hash]
		}
	}
	if stripped[h.head] != "" {
		h.head = stripped[h.head]
	}
	h.slot.IsOutdated = true
	h.slot.trouble(core.Say("copies.borrowed_committed").With("Paths", listed(borrowed)))
	return nil
}

// strip copies one commit, whose parents have been copied.
func (h *history) strip(ctx context.Context, hash string, borrowed set, stripped map[string]string) (string, error) {
	files, err := readTree(ctx, h.repo, hash)
	if err != nil {
		return "", err
	}
	var removed strings.Builder
	for name := range files {
		if borrowed.covers(name) {
			removed.WriteString("0 " + noHash(hash) + "\t" + name + "\x00")
		}
	}
	repo := h.repo.With("GIT_INDEX_FILE=" + filepath.Join(h.scratch, "index"))
	if _, err := repo.Line(ctx, "read-tree", hash); err != nil {
		return "", err
	}
	if _, err := repo.Output(ctx, removed.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := repo.Line(ctx, slices.Concat(durably, []string{"write-tree", "--missing-ok"})...)
	if err != nil {
		return "", err
	}
	text, err := repo.Output(ctx, "", "cat-file", "commit", hash)
	if err != nil {
		return "", err
	}
	header, message, _ := strings.Cut(text, "\n\n")
	lines := strings.Split(header, "\n")
	lines[0] = "tree " + tree
	for i, line := range lines {
		if parent, isParent := strings.CutPrefix(line, "parent "); isParent && stripped[parent] != "" {
			lines[i] = "parent " + stripped[parent]
		}
	}
	writing := slices.Concat(durably, []string{"hash-object", "-w", "-t", "commit", "--stdin"})
	copied, err := repo.Output(ctx, strings.Join(lines, "\n")+"\n\n"+message, writing...)
	return strings.TrimSpace(copied), err
}
