package copies

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/git"
)

// workingTree is what the files of a part amount to.
type workingTree struct {
	// hash is empty if they are the same as the commit that is checked out.
	hash string
	// large are the LFS objects that were made of them.
	large []string
	// These have paths from the copy's top. repositories are those that git cannot keep as they are.
	tooLarge, repositories []string
	hasConflict            bool
}

// comparison sets a part's files against the commit that is checked out.
type comparison struct {
	*scan
	written *manifest
	head    string
	// given is the tree that the part began with, and committed that of head.
	given, committed tree
	absent           set
	// next are the entries that are known without reading a file, and changed the files that must be read.
	next    tree
	changed []string
	result  workingTree
}

// readFiles stores the part's files in the mirror. moduleTips are the commits of the submodules that have moved.
func (r *reading) readFiles(ctx context.Context, head string, moduleTips map[string]string) (workingTree, error) {
	c := comparison{written: r.slot.readManifest(), head: head}
	var err error
	if c.given, err = readTree(ctx, r.repo, r.Tip); err != nil {
		return c.result, err
	}
	if c.committed = c.given; head != r.Tip {
		if c.committed, err = readTree(ctx, r.repo, head); err != nil {
			return c.result, err
		}
	}
	staged, isRead := parseIndex([]byte(r.text("index", 1<<30)), len(head)/2)
	if !isRead {
		staged = index{files: maps.Clone(c.given)}
		maps.Copy(staged.files, c.committed)
	}
	if c.scan, err = r.scan(ctx, staged.files); err != nil {
		return c.result, err
	}
	c.absent, c.result.hasConflict, c.next = staged.absent, staged.hasConflict, make(tree, len(c.files))
	c.compareFiles()
	c.compareMissing()
	c.compareModules(moduleTips)
	for _, name := range c.tooLarge {
		if !c.isLeftBySetup(name, nil) {
			c.result.tooLarge = append(c.result.tooLarge, r.inCopy(name))
		}
	}
	for _, name := range c.nested {
		if !c.isLeftBySetup(name, nil) {
			c.result.repositories = append(c.result.repositories, r.inCopy(name))
		}
	}
	err = c.writeTree(ctx)
	return c.result, err
}

// isLeftBySetup reports whether a path is as the setup command left it, and the run has not staged that. info is nil
// for what is no file.
func (c *comparison) isLeftBySetup(name string, info fs.FileInfo) bool {
	stamp, isNoted := c.slot.LeftBySetup[c.inCopy(name)]
	if !isNoted || (info == nil) != (stamp == "") || info != nil && stamp != disk.Stamp(info) {
		return false
	}
	return c.tracked[name] == c.given[name] || c.head == c.Head && c.tracked[name] == c.committed[name]
}

func (c *comparison) compareFiles() {
	var size int64
	for name, info := range c.files {
		given, wasGiven := c.given[name]
		switch {
		case wasGiven && c.written.vouches(c.inCopy(name), given, info):
			c.next[name] = given
		case !c.isLeftBySetup(name, info):
			c.changed, size = append(c.changed, name), size+info.Size()
		case wasGiven:
			c.next[name] = given
		}
	}
	slices.SortFunc(c.changed, func(a, b string) int {
		return cmp.Or(cmp.Compare(c.files[a].Size(), c.files[b].Size()), cmp.Compare(a, b))
	})
	for size > c.limits.objectBytes {
		largest := c.changed[len(c.changed)-1]
		c.changed, size = c.changed[:len(c.changed)-1], size-c.files[largest].Size()
		c.tooLarge = append(c.tooLarge, largest)
	}
}

// compareMissing keeps the committed entries that the scan did not give, and that the run did not remove either.
func (c *comparison) compareMissing() {
	unread := setOf(c.tooLarge)
	for name, entry := range c.committed {
		_, isSeen := c.files[name]
		if unread.covers(name) || !isSeen && (c.skipped.covers(name) || c.absent.covers(name) ||
			c.isLeftBySetup(name, nil) || c.hasTwin(name)) {
			c.next[name] = entry
		}
	}
}

// hasTwin reports whether a tracked file is missing only because another has its name in other letters.
func (c *comparison) hasTwin(name string) bool {
	if _, isTracked := c.tracked[name]; !isTracked || !c.IgnoresCase {
		return false
	}
	info, err := c.root.Lstat(c.inCopy(name))
	return err == nil && !info.IsDir()
}

func (c *comparison) compareModules(tips map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(c.modules)) {
		inCopy, entry := c.inCopy(name), c.tracked[name]
		c.next[name] = object{Mode: moduleMode, Hash: cmp.Or(tips[inCopy], entry.Hash)}
		if slices.ContainsFunc(c.slot.Parts, func(one part) bool { return one.Path == inCopy }) {
			continue
		}
		// The owner has no clone of this one, to which its commits or its files could go.
		inside := c.entries(inCopy)
		if len(inside) > 0 && (entry != c.given[name] || !slices.Contains(inside, ".git")) {
			c.result.repositories = append(c.result.repositories, inCopy)
		}
	}
}

func (c *comparison) writeTree(ctx context.Context) error {
	slices.Sort(c.changed)
	var removed, entries strings.Builder
	isChanged := setOf(c.changed)
	for name := range c.committed {
		if _, stays := c.next[name]; !stays && !isChanged[name] {
			removed.WriteString("0 " + noHash(c.head) + "\t" + name + "\x00")
		}
	}
	for name, entry := range c.next {
		if c.committed[name] != entry {
			entries.WriteString(entry.Mode + " " + entry.Hash + "\t" + name + "\x00")
		}
	}
	if removed.Len()+entries.Len()+len(c.changed) == 0 {
		return nil
	}
	repo := c.slot.control(c.part, c.shadow()).With("GIT_INDEX_FILE=" + filepath.Join(c.scratch, "index"))
	if _, err := repo.Line(ctx, "read-tree", c.head); err != nil {
		return err
	}
	if known := removed.String() + entries.String(); known != "" {
		if _, err := repo.Output(ctx, known, "update-index", "-z", "--index-info"); err != nil {
			return err
		}
	}
	if err := c.addChanged(ctx, repo); err != nil {
		return err
	}
	hash, err := repo.Line(ctx, slices.Concat(durably, []string{"write-tree", "--missing-ok"})...)
	if err != nil {
		return err
	}
	committed, err := c.repo.Line(ctx, "rev-parse", c.head+"^{tree}")
	if hash != committed {
		c.result.hash = hash
	}
	return err
}

// addChanged stages copies of the changed files.
func (c *comparison) addChanged(ctx context.Context, repo git.Trusted) error {
	if len(c.changed) == 0 {
		return nil
	}
	err := inParallel(ctx, c.changed, func(name string) error { return c.copyToShadow(name, c.files[name]) })
	if err != nil {
		return err
	}
	if err := c.applyFilters(ctx); err != nil {
		return err
	}
	adding := slices.Concat(durably,
		[]string{"-c", "filter.lfs.process=", "update-index", "--add", "--replace", "-z", "--stdin"})
	if _, err := repo.Output(ctx, joined(c.changed, "\x00"), adding...); err == nil {
		return nil
	}
	// Git refuses a file that is not in the encoding which its attributes name. It is then kept as it is.
	attributes := filepath.Join(c.slot.controlDir(c.part), "info", "attributes")
	earlier, _ := os.ReadFile(attributes)
	if err := disk.Write(attributes, string(earlier)+"\n* !working-tree-encoding\n", 0o644); err != nil {
		return err
	}
	defer os.WriteFile(attributes, earlier, 0o644) //nolint:errcheck // the next build writes this file anew
	_, err = repo.Output(ctx, joined(c.changed, "\x00"), adding...)
	return err
}
