package copies

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// dependencies end the paths of what package managers install in a project.
var dependencies = []string{
	"node_modules", "bower_components", "jspm_packages", ".yarn", ".yarn/cache", ".yarn/unplugged", ".yarn/releases",
	".yarn/install-state.gz", ".pnp.cjs", ".pnp.loader.mjs", ".pnp.data.json", ".venv", "venv", "__pypackages__",
	"vendor", "vendor/bundle", "Pods", "Carthage/Checkouts", "renv/library",
}

// agentFiles are the agents' settings and instructions. The folders among them are borrowed entry by entry.
var agentFiles = []string{
	"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", ".mcp.json", ".geminiignore",
	"opencode.json", "opencode.jsonc", ".claude", ".codex", ".gemini", ".agents", ".opencode",
}

// notSettings are in an agent's folder, but hold the owner's unfinished work or their keys.
var notSettings = []string{"worktrees", ".env", "auth.json", ".credentials.json", "oauth_creds.json"}

// listIgnored lists what git ignores in a checkout, if the job borrows the usual. It does not go into ignored folders.
func (p *plan) listIgnored(ctx context.Context, in source) ([]string, error) {
	if p.spec.Settings.Borrow != nil || in.Root == in.GitDir {
		return nil, nil
	}
	listing, err := in.git(p.spec.Environ).Output(ctx, "",
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return git.Fields(listing), err
}

func (s *slot) planBorrowing(ctx context.Context, p *plan, ignored []string) error {
	owner, err := os.OpenRoot(p.from.Root)
	if err != nil {
		return err
	}
	defer owner.Close()
	choice := choice{plan: p, owner: owner, chosen: set{}}
	for i, one := range p.parts {
		if i > 0 {
			if ignored, err = p.listIgnored(ctx, one.Source); err != nil {
				return err
			}
		}
		for _, name := range ignored {
			choice.addDependency(one.inCopy(strings.TrimSuffix(name, "/")))
		}
		if hooks, isInTree := one.from.hooksInTree(); isInTree {
			choice.addUntracked(one.inCopy(hooks))
		}
	}
	for _, entry := range p.spec.Settings.Borrow {
		if problem := choice.addNamed(entry); !problem.IsZero() {
			s.trouble(problem.With("Path", entry).With("Dir", p.spec.Dir))
		}
	}
	choice.addAgentFiles()
	for _, name := range p.from.pathsOf(p.spec.AlsoBorrow) {
		choice.addUntracked(name)
	}
	for _, name := range slices.Sorted(maps.Keys(choice.chosen)) {
		if !choice.chosen.covers(parentOf(name)) {
			p.borrowed = append(p.borrowed, name)
		}
	}
	return s.listLent(ctx, p, owner)
}

// choice gathers the paths to borrow.
type choice struct {
	*plan
	owner  *os.Root
	chosen set
}

func (c choice) isTracked(name string) bool {
	_, isFile := c.tracked[name]
	return isFile || c.folders[name] || c.isBelowFile(name)
}

// exists is false for what is behind a link, since the copy would get a folder where the owner has none.
func (c choice) exists(name string) bool {
	for above := parentOf(name); above != ""; above = parentOf(above) {
		if info, err := c.owner.Lstat(above); err != nil || !info.IsDir() {
			return false
		}
	}
	_, err := c.owner.Lstat(name)
	return err == nil && !isInGitDir(name)
}

func (c choice) addDependency(name string) {
	endsName := func(end string) bool { return strings.HasSuffix("/"+name, "/"+end) }
	isUsual := slices.ContainsFunc(dependencies, endsName) ||
		strings.HasSuffix(name, ".egg-info") ||
		path.Base(name) == "deps" && c.isTracked(path.Join(parentOf(name), "mix.exs")) ||
		paths.Exists(filepath.Join(c.from.Root, name, "pyvenv.cfg"))
	// A folder that the commit lacks belongs to other work of the owner's.
	project := strings.TrimSuffix(strings.TrimSuffix(parentOf("/"+name), "/vendor"), "/.yarn")
	if isUsual && (project == "" || c.folders[project[1:]]) {
		c.addUntracked(name)
	}
}

// addUntracked adds a path or, if git tracks some of what is in it, the remainder.
func (c choice) addUntracked(name string) {
	switch {
	case c.folders[name]:
		c.addEntries(name, nil)
	case !c.isTracked(name) && c.exists(name):
		c.chosen[name] = true
	}
}

func (c choice) addEntries(folder string, except []string) {
	// A folder that the owner lacks has nothing to lend.
	entries, _ := fs.ReadDir(c.owner.FS(), folder)
	for _, entry := range entries {
		if !slices.Contains(except, entry.Name()) {
			c.addUntracked(folder + "/" + entry.Name())
		}
	}
}

// addAgentFiles adds those in the job's folder and in each above it.
func (c choice) addAgentFiles() {
	for folder := c.below; ; folder = parentOf(folder) {
		for _, file := range agentFiles {
			name := path.Join(folder, file)
			if info, err := c.owner.Lstat(name); err == nil && info.IsDir() {
				c.addEntries(name, notSettings)
			} else if err == nil {
				c.addUntracked(name)
			}
		}
		if folder == "" {
			return
		}
	}
}

// addNamed adds an entry of the job's borrow key, which may be a pattern. It says what is wrong with one.
func (c choice) addNamed(entry string) core.Phrase {
	name := path.Join(c.below, filepath.ToSlash(entry))
	if filepath.IsAbs(entry) {
		name = c.from.pathOf(entry)
	}
	if !filepath.IsLocal(name) || name == "." || isInGitDir(name) {
		return core.Say("copies.borrow_outside")
	}
	names := []string{name}
	if !c.exists(name) {
		// A pattern that is malformed matches nothing.
		names, _ = doublestar.Glob(c.owner.FS(), name, doublestar.WithNoFollow())
		names = slices.DeleteFunc(names, func(name string) bool { return !c.exists(name) })
	}
	untracked := slices.DeleteFunc(slices.Clone(names), c.isTracked)
	for _, name := range untracked {
		c.chosen[name] = true
	}
	switch {
	case len(untracked) > 0:
		return core.Phrase{}
	case len(names) > 0 || c.isTracked(name):
		return core.Say("copies.borrow_tracked")
	}
	return core.Say("copies.borrow_missing")
}
