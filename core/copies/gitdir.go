package copies

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/git"
)

// writeGitDir makes a part's git folder from nothing, so that it looks like the owner's.
func (s *slot) writeGitDir(ctx context.Context, p *plan, one plannedPart) error {
	folder, top := filepath.Join(s.root(), one.GitDir), filepath.Join(s.root(), one.Path)
	settings, all, head := copySettings(one, p.spec.WithLogin), maps.Clone(one.Refs), one.Head
	if revision := p.start.Revision; one.Path == "" && revision.Branch != "" {
		head, settings = "ref: "+branchRefs+revision.Branch, withUpstream(settings, one, revision)
		putBranch(all, revision.Branch, one.Head)
		maps.Copy(all, p.start.otherRefs())
	}
	if one.Path != "" {
		toTop, err := filepath.Rel(folder, top)
		toGitDir, backErr := filepath.Rel(top, folder)
		pointer := "gitdir: " + filepath.ToSlash(toGitDir) + "\n"
		if err := errors.Join(err, backErr, disk.Write(filepath.Join(top, ".git"), pointer, 0o644)); err != nil {
			return err
		}
		settings = append(settings, git.NewSetting("core.worktree", filepath.ToSlash(toTop)))
	}
	settings, err := copyHooks(one, folder, p.moving, settings)
	if err := errors.Join(err, layOutGitDir(folder, head, settings)); err != nil {
		return err
	}
	files := map[string]string{
		"objects/info/alternates": one.Mirror.path("objects") + "\n",
		"packed-refs":             packed(all),
		"info/exclude":            one.controlFiles["info/exclude"] + "\n" + p.exclusions(one.part),
		"info/attributes":         one.controlFiles["info/attributes"],
		"shallow":                 one.from.shallow(),
	}
	if one.Head != one.Refs[branchRefs+p.start.Revision.Branch] && files["shallow"] != "" {
		cuts, _ := os.ReadFile(one.Mirror.path("shallow"))
		files["shallow"] = string(cuts)
	}
	for name, target := range one.from.aliases {
		if all[target] != "" {
			files[name] = "ref: " + target + "\n"
		}
	}
	for name, text := range files {
		if text != "" {
			err = errors.Join(err, disk.Write(filepath.Join(folder, name), text, 0o644))
		}
	}
	return errors.Join(err, s.writeIndex(ctx, p, one, filepath.Join(folder, "index")))
}

// putBranch also removes the branches that cannot exist beside this one, as a/b cannot beside a.
func putBranch(all refs, branch, hash string) {
	name := branchRefs + branch
	maps.DeleteFunc(all, func(other, _ string) bool {
		return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
	})
	all[name] = hash
}

func packed(all refs) string {
	var text strings.Builder
	for _, name := range all.names() {
		text.WriteString(all[name] + " " + name + "\n")
	}
	return text.String()
}

// exclusions are the patterns that keep a part's borrowed and excluded files from git add.
func (p *plan) exclusions(one part) string {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace
	var text strings.Builder
	for _, name := range one.pathsIn(union(p.borrowed, p.from.pathsOf(p.spec.Exclude))) {
		text.WriteString("/" + literal(name) + "\n")
	}
	return text.String()
}

// pathsIn gives those of some paths from the copy's top that are in the part, as paths from its top.
func (p part) pathsIn(all []string) (inside []string) {
	for _, name := range all {
		if below, isInside := strings.CutPrefix(name, p.Path+"/"); isInside {
			inside = append(inside, below)
		} else if p.Path == "" {
			inside = append(inside, name)
		}
	}
	return inside
}

// writeIndex gives a part the index of its Head, so that the rest shows as edits that are not staged.
func (s *slot) writeIndex(ctx context.Context, p *plan, one plannedPart, to string) error {
	index, err := os.ReadFile(filepath.Join(s.controlDir(one.part), "index"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, index, 0o644); err != nil || one.Head == one.Tip {
		return err
	}
	repo := s.control(one.part, filepath.Join(s.root(), one.Path)).With("GIT_INDEX_FILE=" + to)
	// These stay staged, since git would overlook them: ignored files that were added by force, and submodules.
	forced, err := repo.Output(ctx, "", "ls-files", "-z", "--stage", "--cached", "--ignored", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, module := range p.parts[1:] {
		if names := one.pathsIn([]string{module.Path}); len(names) == 1 && one.files[names[0]].Mode == moduleMode {
			forced += moduleMode + " " + module.Head + "\t" + names[0] + "\x00"
		}
	}
	if _, err := repo.Line(ctx, "read-tree", "--reset", one.Head); err != nil || forced == "" {
		return err
	}
	_, err = repo.Output(ctx, forced, "update-index", "-z", "--index-info")
	return err
}
