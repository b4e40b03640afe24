package landing

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// leftFile is a file of the change that is in the folder already, perhaps with the owner's edits on top.
type leftFile struct {
	Path   storedPath `json:"path"`
	Target entry      `json:"target"`
}

// planner decides how an index and its folder reach a target, and finds the owner's work that is in the way.
type planner struct {
	folder
	repo *repository
	// git runs in the work tree.
	git    git.Trusted
	target target
	left   []leftFile

	staged map[string]indexEntry
	// found is what the folder has at the target's paths, and filtered the hash that git would give such a file.
	found    map[string]entry
	filtered map[string]string
	// outside are the new paths that a sparse checkout leaves out.
	outside map[string]bool

	indexSteps []indexStep
	fileSteps  []fileStep
	clashes    []string
}

// plan fills the steps, with removals first. The New of a file step is left to checkOut.
func (p *planner) plan(ctx context.Context) error {
	if err := p.readFolder(ctx); err != nil {
		return err
	}
	all := maps.Clone(p.target.index)
	maps.Copy(all, p.target.folder)
	for _, name := range all.paths() {
		inFolder, inIndex := p.target.folder[name], p.target.index[name]
		if inFolder != inIndex && (inFolder.from.Mode == modeSubmodule || inFolder.to.Mode == modeSubmodule) {
			return naming(core.Say("landing.submodule_uncommitted"), []string{name})
		}
		p.planPath(name)
	}
	slices.SortStableFunc(p.fileSteps, func(a, b fileStep) int {
		return cmp.Compare(len(a.Target.Mode), len(b.Target.Mode))
	})
	p.checkRoomInFolder()
	p.checkRoomInIndex()
	if p.clashes != nil {
		return naming(core.Say("landing.clash").With("Dir", string(p.Root)), p.clashes)
	}
	return nil
}

func (p *planner) readFolder(ctx context.Context) (err error) {
	p.found, p.filtered = map[string]entry{}, map[string]string{}
	var unknown []string
	for name, change := range p.target.folder {
		found, err := p.find(name)
		if err != nil {
			return err
		}
		if found.exists() && !change.from.exists() && p.isRenamedInCase(name) {
			found = entry{}
		}
		p.found[name] = found
		if isRegular(found) && found.Hash != change.from.Hash && found.Hash != change.to.Hash {
			unknown = append(unknown, name)
		}
	}
	// Few enough for the shortest command line of any system.
	const batch = 50
	for names := range slices.Chunk(unknown, batch) {
		args := append([]string{"-c", "core.safecrlf=false", "hash-object", "--"}, names...)
		output, err := p.git.Output(ctx, "", args...)
		if err != nil {
			return err
		}
		for i, hash := range strings.SplitN(strings.TrimSpace(output), "\n", len(names)) {
			p.filtered[names[i]] = hash
		}
	}
	return nil
}

func isRegular(e entry) bool { return e.Mode == modeFile || e.Mode == modeExecutable }

func isFolder(e entry) bool { return e == emptyFolder || e == fullFolder }

// has reports whether git would see an entry under a name in the folder.
func (p *planner) has(name string, wanted entry) bool {
	found := p.found[name]
	switch {
	case !wanted.exists():
		return !found.exists() || isFolder(found)
	case wanted.Mode == modeSubmodule:
		return isFolder(found)
	case wanted.Hash != found.Hash && wanted.Hash != p.filtered[name]:
		return false
	case wanted.Mode == found.Mode:
		return true
	case wanted.Mode == modeLink:
		return !p.repo.isOn("core.symlinks", true)
	}
	return isRegular(found) && !p.repo.isOn("core.fileMode", true)
}

func (p *planner) planPath(name string) {
	staged, found := p.staged[name], p.found[name]
	inIndex, changesIndex := p.target.index[name]
	inFolder, changesFolder := p.target.folder[name]
	committed, next := inFolder.from, staged
	if changesIndex {
		committed, next.entry = inIndex.from, inIndex.to
	} else if other, isOther := p.target.committed[name]; isOther {
		committed = other
	}
	isClean := staged.entry == committed
	isHidden := !found.exists() && (staged.IsSkipped || p.outside[name])
	switch {
	case staged.isUnmerged, changesIndex && !isClean && staged.entry != inIndex.to:
		p.clashes = append(p.clashes, name)
	case isHidden && inFolder == inIndex:
		next.IsSkipped = true
	case !changesFolder:
	case isHidden && isClean:
		// An uncommitted edit must be in the folder, even outside a sparse checkout.
		next.IsSkipped = false
		p.replace(name, entry{}, inFolder.to)
	case found == emptyFolder && inFolder.from.Mode == modeSubmodule && !inFolder.to.exists():
		p.replace(name, found, entry{})
	case p.has(name, inFolder.to):
	case isClean && (p.has(name, inFolder.from) || p.has(name, committed)):
		p.replace(name, found, inFolder.to)
	case !slices.Contains(p.left, leftFile{storedPath(name), inFolder.to}):
		p.clashes = append(p.clashes, name)
	}
	if next != staged {
		p.indexSteps = append(p.indexSteps, indexStep{storedPath(name), staged, next})
	}
}

func (p *planner) replace(name string, found, to entry) {
	if isFolder(found) && to.exists() {
		// The folder goes with the last of its files.
		found = entry{}
	}
	if found.exists() || to.exists() {
		step := fileStep{Path: storedPath(name), Old: found, Target: to, Staged: p.staged[name].entry}
		p.fileSteps = append(p.fileSteps, step)
	}
}

// isRenamedInCase reports whether a new name only finds a file that is to go, on a system that ignores case.
func (p *planner) isRenamedInCase(name string) bool {
	for other, change := range p.target.folder {
		if !change.to.exists() && strings.EqualFold(other, name) && paths.SameFile(p.path(other), p.path(name)) {
			return true
		}
	}
	return false
}

// checkRoomInFolder finds the owner's files where a new file needs a folder, or in a folder that becomes a file.
func (p *planner) checkRoomInFolder() {
	removed := map[string]bool{}
	for _, step := range p.fileSteps {
		name := string(step.Path)
		if !step.Target.exists() {
			removed[name] = true
			continue
		}
		if obstacle := p.obstacle(name); obstacle != "" && !removed[obstacle] {
			p.clashes = append(p.clashes, obstacle)
		}
		if p.found[name] != fullFolder {
			continue
		}
		_ = fs.WalkDir(os.DirFS(p.path(name)), ".", func(inner string, file fs.DirEntry, err error) error {
			if inner = path.Join(name, inner); err != nil || !file.IsDir() && !removed[inner] {
				p.clashes = append(p.clashes, inner)
			}
			return nil
		})
	}
}

// checkRoomInIndex finds the staged entries that git would drop for a new one: a file where that needs a folder, and
// the reverse. Where case is ignored, it also finds those that would share a file with it.
func (p *planner) checkRoomInIndex() {
	fold := func(name string) string { return name }
	if p.repo.isOn("core.ignoreCase", false) {
		fold = strings.ToLower
	}
	added, parents := map[string]bool{}, map[string]bool{}
	for _, changes := range []differences{p.target.index, p.target.folder} {
		for name, change := range changes {
			if _, isStaged := p.staged[name]; isStaged || !change.to.exists() {
				continue
			}
			added[fold(name)] = true
			for dir := path.Dir(fold(name)); dir != "."; dir = path.Dir(dir) {
				parents[dir] = true
			}
		}
	}
	if len(added) == 0 {
		return
	}
	for name := range p.staged {
		isInTheWay := parents[fold(name)]
		for above := fold(name); above != "" && !isInTheWay; {
			isInTheWay = added[above]
			above = above[:max(strings.LastIndexByte(above, '/'), 0)]
		}
		if isInTheWay && !p.removes(name) {
			p.clashes = append(p.clashes, name)
		}
	}
}

func (p *planner) removes(name string) bool {
	inIndex, changesIndex := p.target.index[name]
	inFolder, changesFolder := p.target.folder[name]
	return changesIndex && !inIndex.to.exists() || changesFolder && !inFolder.to.exists()
}
