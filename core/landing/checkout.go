package landing

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// scratchIndex makes an index in the scratch folder that has only some entries.
func (p *planner) scratchIndex(ctx context.Context, name string, steps []indexStep) (index, error) {
	small := index{p.git.With("GIT_INDEX_FILE=" + p.scratch(name)), p.HashLength}
	return small, small.write(ctx, steps)
}

// inScratch makes git take an empty folder for the work tree.
func (p *planner) inScratch(x index, name string) (index, error) {
	x.Dir = p.scratch(name)
	x.Trusted = x.With("GIT_DIR="+p.target.branch.checkout.GitDir, "GIT_WORK_TREE="+x.Dir)
	return x, os.Mkdir(x.Dir, 0o700)
}

// findOutside asks git which of the new paths a sparse checkout leaves out.
func (p *planner) findOutside(ctx context.Context) error {
	var steps []indexStep
	for name, change := range p.target.index {
		if !change.from.exists() {
			steps = append(steps, indexStep{Path: storedPath(name), New: indexEntry{entry: change.to}})
		}
	}
	// A linked work tree has its own setting, which is not among the repository's.
	if _, err := os.Stat(filepath.Join(p.target.branch.checkout.GitDir, "info", "sparse-checkout")); err != nil ||
		steps == nil {
		return nil
	}
	added, err := p.scratchIndex(ctx, "added-index", steps)
	if err != nil {
		return err
	}
	tree, err := added.run(ctx, "", "write-tree")
	if err != nil {
		return err
	}
	trial := index{p.git.With("GIT_INDEX_FILE="+p.scratch("sparse-index"), "GIT_LFS_SKIP_SMUDGE=1"), p.HashLength}
	if trial, err = p.inScratch(trial, "sparse"); err != nil {
		return err
	}
	if _, err := trial.run(ctx, "", "read-tree", "--reset", "-u", strings.TrimSpace(tree)); err != nil {
		return err
	}
	entries, err := trial.read(ctx)
	p.outside = map[string]bool{}
	for name, one := range entries {
		p.outside[name] = one.IsSkipped
	}
	return err
}

// checkOut has git write the new files, through the owner's filters, and puts each in its slot.
func (p *planner) checkOut(ctx context.Context) error {
	var entries []indexStep
	var names strings.Builder
	for _, step := range p.fileSteps {
		if step.Target.exists() {
			entries = append(entries, indexStep{Path: step.Path, New: indexEntry{entry: step.Target}})
			names.WriteString(string(step.Path) + "\x00")
		}
	}
	if entries == nil {
		return nil
	}
	writer, err := p.writer(ctx, entries)
	if err != nil {
		return err
	}
	prefix := "--prefix=" + filepath.ToSlash(p.scratch("new")) + "/"
	if _, err := writer.run(ctx, names.String(), "checkout-index", prefix, "-z", "--stdin"); err != nil {
		return err
	}
	written := folder{Root: storedPath(p.scratch("new"))}
	for i, step := range p.fileSteps {
		if !step.Target.exists() {
			continue
		}
		if written.obstacle(string(step.Path)) != "" {
			return naming(core.Say("landing.bad_path"), []string{string(step.Path)})
		}
		if err := os.Rename(written.path(string(step.Path)), p.slot(i)); err != nil {
			return err
		}
		if p.fileSteps[i].New, err = p.read(p.slot(i)); err != nil {
			return err
		}
	}
	return nil
}

// writer gives an index with some entries, through which git sees the attributes that the folder is about to have.
func (p *planner) writer(ctx context.Context, entries []indexStep) (index, error) {
	isAttributes := func(name string) bool { return path.Base(name) == ".gitattributes" }
	if !slices.ContainsFunc(p.target.folder.paths(), isAttributes) {
		return p.scratchIndex(ctx, "new-index", entries)
	}
	// Git reads attributes from the index only if the work tree has none.
	whole := index{p.git.With("GIT_INDEX_FILE=" + p.scratch("new-index")), p.HashLength}
	if _, err := whole.run(ctx, "", "read-tree", p.target.keep); err != nil {
		return whole, err
	}
	return p.inScratch(whole, "empty")
}
