package copies

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// planModules adds the submodules of a part that the owner has cloned. The others stay empty, as the owner's are.
func (s *slot) planModules(ctx context.Context, p *plan, parent plannedPart) error {
	modules := maps.Clone(parent.files)
	maps.DeleteFunc(modules, func(_ string, entry object) bool { return entry.Mode != moduleMode })
	if len(modules) == 0 {
		return nil
	}
	names := s.moduleNames(ctx, parent)
	for _, path := range slices.Sorted(maps.Keys(modules)) {
		name := names[path]
		repository, isCloned := parent.Source.module(path, name)
		gitDir := parent.GitDir + "/modules/" + name
		isTaken := slices.ContainsFunc(p.parts[1:], func(other plannedPart) bool {
			return other.GitDir != parent.GitDir && !strings.HasPrefix(parent.GitDir, other.GitDir+"/") &&
				(strings.HasPrefix(gitDir+"/", other.GitDir+"/") || strings.HasPrefix(other.GitDir, gitDir+"/"))
		})
		if name == "" || !isCloned || isTaken {
			continue
		}
		commit := modules[path].Hash
		one := part{Path: parent.inCopy(path), GitDir: gitDir, Head: commit, Tip: commit}
		one.Mirror = p.parts[0].Mirror.ofModule(one.Path, commit)
		if earlier := p.start.Held[one.Path]; earlier.Rest == commit {
			one.Head = earlier.Head
		}
		from, err := s.mirrorModule(ctx, one, repository)
		if err != nil {
			s.trouble(core.Say("copies.module_missing").With("Path", one.Path).With("Dir", p.from.Root).Because(err))
			continue
		}
		if err := s.planPart(ctx, p, one, from); err != nil {
			return err
		}
	}
	return nil
}

// moduleNames reads .gitmodules, and gives the names by path. It leaves out a name that could lead to another folder.
func (s *slot) moduleNames(ctx context.Context, parent plannedPart) map[string]string {
	names := map[string]string{}
	// With a file that is missing or broken, git fills no submodule either.
	listing, _ := parent.Mirror.git(s.environ).Output(ctx, "", "config", "-z", "--no-includes",
		"--blob="+parent.Tip+":.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, entry := range git.Fields(listing) {
		key, path, _ := strings.Cut(entry, "\n")
		name := git.NewSetting(key, "").Subsection
		if filepath.IsLocal(name) && filepath.ToSlash(filepath.Clean(name)) == name && name != "." {
			names[path] = name
		}
	}
	return names
}

// module finds the owner's clone of a submodule.
func (s source) module(path, name string) (_ source, isCloned bool) {
	top := filepath.Join(s.Root, path)
	if found, _, err := findSource(top); err == nil && found.Root == top {
		return found, true
	}
	for _, folder := range []string{s.GitDir, s.CommonDir} {
		gitDir := filepath.Join(folder, "modules", name)
		if name != "" && paths.Exists(filepath.Join(gitDir, "HEAD")) && paths.Exists(filepath.Join(gitDir, "objects")) {
			return source{Root: gitDir, GitDir: gitDir, CommonDir: gitDir}, true
		}
	}
	return source{}, false
}

// mirrorModule brings a submodule's mirror up to date. If the owner has not fetched the commit yet, it does that.
func (s *slot) mirrorModule(ctx context.Context, one part, repository source) (from snapshot, err error) {
	for _, isRetry := range []bool{false, true} {
		if remotes := from.remotes(); isRetry {
			if len(remotes) == 0 || from.fetch(ctx, s.environ, "", "--", remotes[0]) != nil {
				break
			}
		}
		if from, err = repository.read(ctx, s.environ); err != nil {
			break
		}
		if err = s.store.update(ctx, one.Mirror, from, one.Tip); err != nil {
			break
		}
		if _, err = one.Mirror.git(s.environ).Line(ctx, "cat-file", "-e", one.Tip+"^{commit}"); err == nil {
			break
		}
	}
	return from, err
}

// keepModule keeps the work in a submodule, as refs in the owner's clone of it.
func (k *keeping) keepModule(ctx context.Context, r *reading) error {
	if len(r.entries(r.Path)) == 0 {
		// The run removed or emptied it, which its parent's files show.
		return nil
	}
	earlier := k.stored.Content.Held[r.Path]
	h, files, err := k.readPart(ctx, r, cmp.Or(earlier.Head, r.Head))
	if err != nil {
		return err
	}
	one := held{Source: r.Source, Mirror: r.Mirror, Head: h.head, LFS: files.large}
	if one.Rest, err = r.commitRest(ctx, h.head, files.hash, earlier.Rest); err != nil {
		return err
	}
	tip := cmp.Or(one.Rest, one.Head)
	if tip != r.Tip || r.Head != r.Tip {
		k.moduleTips[r.Path] = tip
	}
	if one.Refs, err = k.otherRefs(ctx, h, tip, k.Start.Held[r.Path].Refs); err != nil {
		return err
	}
	if len(one.Refs) > 0 {
		k.trouble(core.Say("copies.module_refs").With("Path", r.Path).With("Refs", listed(one.Refs.names())))
	}
	if one.Rest != "" || h.isPrivate[h.head] && (tip != r.Tip || k.Start.Held[r.Path].Head == tip) {
		one.Refs[refOf(k.Change)] = tip
		k.doubt(core.Say("copies.module_changed").With("Path", r.Path).With("Ref", refOf(k.Change)))
	}
	if len(one.Refs) > 0 {
		k.content.Held[r.Path] = one
	}
	return nil
}
