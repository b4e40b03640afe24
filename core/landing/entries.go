package landing

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// The modes of git's entries.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// entry is what a tree or an index has at a path. The zero value is nothing.
type entry struct {
	Mode string `json:"mode,omitempty"`
	Hash string `json:"hash,omitempty"`
}

func (e entry) exists() bool { return e.Mode != "" }

func newEntry(mode, hash string) entry {
	if strings.Trim(mode, "0") == "" {
		return entry{}
	}
	return entry{mode, hash}
}

// difference is how one path is to change.
type difference struct{ from, to entry }

// differences are by path from the top of the work tree, with forward slashes.
type differences map[string]difference

func (d differences) paths() []string { return slices.Sorted(maps.Keys(d)) }

// differences compares two commits. It refuses a path that would lead out of the work tree or into a git folder.
func (r *repository) differences(ctx context.Context, from, to string) (differences, error) {
	all := differences{}
	if from == to {
		return all, nil
	}
	output, err := r.Output(ctx, "",
		"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to, "--")
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(git.Fields(output), 2) {
		words := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		if len(pair) < 2 || len(words) < 4 {
			return nil, fmt.Errorf("git diff-tree printed %q", pair)
		}
		name := pair[1]
		if _, isTwice := all[name]; isTwice || !filepath.IsLocal(name) ||
			slices.ContainsFunc(strings.Split(name, "/"), isReservedName) {
			return nil, naming(core.Say("landing.bad_path"), []string{name})
		}
		all[name] = difference{newEntry(words[0], words[2]), newEntry(words[1], words[3])}
	}
	// A tree that was made by hand can have a link and a folder under one name.
	for name, change := range all {
		for dir := path.Dir(name); dir != "." && change.to.exists(); dir = path.Dir(dir) {
			if all[dir].to.exists() {
				return nil, naming(core.Say("landing.bad_path"), []string{name})
			}
		}
	}
	return all, nil
}

func isReservedName(name string) bool {
	return name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git")
}

// indexEntry is an entry with the index's flags.
type indexEntry struct {
	entry
	// IsSkipped is git's skip-worktree, and IsAssumed its assume-unchanged.
	IsSkipped  bool `json:"skipped,omitempty"`
	IsAssumed  bool `json:"assumed,omitempty"`
	isUnmerged bool
}

// indexStep is the change of one path in an index.
type indexStep struct {
	Path storedPath `json:"path"`
	Old  indexEntry `json:"old"`
	New  indexEntry `json:"new"`
}

// index is an index file, as git is run on it.
type index struct {
	git.Trusted
	// hashLength is that of the repository's hashes.
	hashLength int
}

// run runs git with a full index. Git 2.39 corrupts a sparse one when it is given an entry outside the checkout. The
// owner's next command makes it sparse again.
func (x index) run(ctx context.Context, input string, args ...string) (string, error) {
	return x.Output(ctx, input, append([]string{"-c", "index.sparse=false"}, args...)...)
}

func (x index) read(ctx context.Context) (map[string]indexEntry, error) {
	output, err := x.run(ctx, "", "ls-files", "-z", "--stage", "-v")
	lines := git.Fields(output)
	entries := make(map[string]indexEntry, len(lines))
	for _, line := range lines {
		// A line is "H 100644 HASH 0", a tab and the path. The letter is in lower case for assume-unchanged.
		facts, path, _ := strings.Cut(line, "\t")
		if len(facts) != len("H 100644  0")+x.hashLength {
			return nil, fmt.Errorf("git ls-files printed %q", line)
		}
		entries[path] = indexEntry{
			entry:     entry{Mode: facts[2:8], Hash: facts[9 : 9+x.hashLength]},
			IsSkipped: facts[0] == 'S' || facts[0] == 's', IsAssumed: facts[0] >= 'a',
			isUnmerged: !strings.HasSuffix(facts, " 0"),
		}
	}
	return entries, err
}

// write gives each path its new entry.
func (x index) write(ctx context.Context, steps []indexStep) error {
	var removed, added, skipped, assumed strings.Builder
	for _, step := range steps {
		path := string(step.Path) + "\x00"
		if !step.New.exists() {
			removed.WriteString("0 " + strings.Repeat("0", x.hashLength) + "\t" + path)
			continue
		}
		added.WriteString(step.New.Mode + " " + step.New.Hash + "\t" + path)
		if step.New.IsSkipped {
			skipped.WriteString(path)
		}
		if step.New.IsAssumed {
			assumed.WriteString(path)
		}
	}
	for _, call := range []struct{ input, options string }{
		{removed.String() + added.String(), "--index-info"},
		{skipped.String(), "--skip-worktree --stdin"},
		{assumed.String(), "--assume-unchanged --stdin"},
	} {
		if call.input == "" {
			continue
		}
		args := append([]string{"update-index", "-z"}, strings.Fields(call.options)...)
		if _, err := x.run(ctx, call.input, args...); err != nil {
			return err
		}
	}
	return nil
}
