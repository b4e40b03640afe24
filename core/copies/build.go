package copies

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// order says what to build in a slot.
type order struct {
	spec Spec
	from snapshot
	// below is the job's folder, as a path from the top.
	below string
	start content
	// needsTrackedDir gives ErrInPlace if the commit has nothing in that folder.
	needsTrackedDir bool
}

// plannedPart is a part with all that it takes to build it.
type plannedPart struct {
	part
	from  snapshot
	files tree
	// controlFiles are the settings, attributes and patterns with which Veglia's git reads and writes the part's files.
	controlFiles map[string]string
}

// plan is all that a copy will hold.
type plan struct {
	order
	parts []plannedPart
	// tracked are the files and submodules of all parts, and folders those that lead to them, from the copy's top.
	tracked tree
	folders set
	// borrowed are the paths that were chosen, and lent all that is in them.
	borrowed []string
	lent     map[string]lentFile
	moving   relocation
}

// build makes the copy exactly what an order says, whatever is there. It leaves it to the caller to save the state. The
// mirror must be up to date.
func (s *slot) build(ctx context.Context, o order) error {
	p, err := s.plan(ctx, o)
	if err != nil {
		return err
	}
	earlier := s.readManifest()
	conversion := p.conversion()
	if s.Conversion != conversion {
		earlier.tracked = nil
	}
	// From here on, a crash leaves a slot that holds nothing.
	if err := s.reset(); err != nil {
		return err
	}
	s.Name = filepath.Base(o.from.Root)
	present, err := s.purge(ctx, p, earlier)
	if err != nil {
		return err
	}
	if err := s.write(ctx, p, present); err != nil {
		return err
	}
	if err := s.writeManifest(present); err != nil {
		return err
	}
	if s.Prepared, err = disk.AwaitTick(s.own("clock")); err != nil {
		return err
	}
	for _, one := range p.parts {
		s.Parts = append(s.Parts, one.part)
	}
	s.Generation, s.Conversion, s.WithLogin = s.Parts[0].Mirror.generation(), conversion, o.spec.WithLogin
	s.Borrowed, s.Named, s.Excluded = p.borrowed, o.from.pathsOf(o.spec.AlsoBorrow), o.from.pathsOf(o.spec.Exclude)
	s.Start = o.start
	if o.spec.Settings.Setup != "" {
		s.Setup = setupAwaited
	}
	return nil
}

func (s *slot) plan(ctx context.Context, o order) (*plan, error) {
	revision := o.start.Revision
	p := &plan{order: o, tracked: tree{}}
	p.moving = newRelocation(o, filepath.Join(s.folder, filepath.Base(o.from.Root)))
	top := part{GitDir: ".git", Mirror: s.store.mirrorOf(o.from.Root, revision.Head)}
	top.Head, top.Tip = revision.Head, revision.Tip()

	var ignored []string
	var group errgroup.Group
	group.Go(func() (err error) {
		ignored, err = p.listIgnored(ctx, o.from.source)
		return err
	})
	if err := errors.Join(s.planPart(ctx, p, top, o.from), group.Wait()); err != nil {
		return nil, err
	}
	p.folders = p.tracked.folders()
	if o.needsTrackedDir && (len(p.tracked) == 0 || o.below != "" && !p.folders[o.below]) {
		return nil, ErrInPlace
	}
	return p, s.planBorrowing(ctx, p, ignored)
}

func (s *slot) planPart(ctx context.Context, p *plan, one part, from snapshot) error {
	if err := s.store.complete(ctx, s.environ, one.Mirror, from, one.Tip); err != nil {
		return err
	}
	files, err := readTree(ctx, one.Mirror.git(s.environ), one.Tip)
	if err != nil {
		return err
	}
	one.Source, one.Refs = from.source, from.refs
	one.AuthorName, one.AuthorEmail = from.settings.Last("user.name").Value, from.settings.Last("user.email").Value
	one.IgnoresCase, one.Filters = from.settings.Last("core.ignoreCase").IsTrue(), filtersOf(from.settings)
	planned := plannedPart{part: one, from: from, files: files, controlFiles: controlFilesOf(one, from)}
	p.parts = append(p.parts, planned)
	for name, entry := range files {
		p.tracked[one.inCopy(name)] = entry
	}
	return s.planModules(ctx, p, planned)
}

// conversion is a digest of what decides, apart from a blob, which bytes git writes for it.
func (p *plan) conversion() string {
	var deciding []string
	for name, entry := range p.tracked {
		if path.Base(name) == ".gitattributes" {
			deciding = append(deciding, name+entry.Hash)
		}
	}
	slices.Sort(deciding)
	for _, one := range p.parts {
		deciding = append(deciding, one.Path, one.controlFiles["config"], one.controlFiles["info/attributes"])
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(joined(deciding, "\x00"))))
}

// write adds to a purged copy all that it lacks, and notes that in present.
func (s *slot) write(ctx context.Context, p *plan, present *manifest) error {
	// Git fails if a folder appears just as it makes that one.
	shared := set{}
	for _, name := range p.borrowed {
		shared.addParents(name)
	}
	for _, one := range p.parts {
		shared[one.Path] = true
	}
	shared[p.below] = p.tracked[p.below] == object{} && !p.isBelowFile(p.below)
	for _, folder := range slices.Sorted(maps.Keys(shared)) {
		if !shared[folder] {
			continue
		}
		if err := os.MkdirAll(filepath.Join(s.root(), folder), 0o755); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.borrow(ctx, p, present) })
	group.Go(func() error {
		for _, one := range p.parts {
			if err := s.checkOut(ctx, one, present); err != nil {
				return err
			}
		}
		for _, one := range p.parts {
			if err := s.writeGitDir(ctx, p, one); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// isBelowFile reports whether a tracked file or link is where a path needs a folder.
func (p *plan) isBelowFile(name string) bool {
	for name = parentOf(name); name != ""; name = parentOf(name) {
		if entry, isTracked := p.tracked[name]; isTracked && entry.Mode != moduleMode {
			return true
		}
	}
	return false
}

// checkOut has git write the files of a part that are missing, and brings Veglia's index of them up to date.
func (s *slot) checkOut(ctx context.Context, one plannedPart, present *manifest) error {
	folder, top := s.controlDir(one.part), filepath.Join(s.root(), one.Path)
	index := filepath.Join(folder, "index")
	err := errors.Join(layOutGitDir(folder, noBranch, nil), disk.RemovePath(index+".lock"))
	for name, text := range one.controlFiles {
		err = errors.Join(err, disk.Write(filepath.Join(folder, name), text, 0o644))
	}
	if err != nil {
		return err
	}
	// Git reads each file again that is as new as the index, though the manifest has vouched for them.
	if soon := time.Now().Add(time.Minute); os.Chtimes(index, soon, soon) != nil {
		_ = os.Remove(index)
	}
	repo := s.control(one.part, top)
	if _, err := repo.Line(ctx, "read-tree", "--reset", one.Tip); err != nil {
		// A power cut may have damaged the index.
		if _, err := repo.Line(ctx, "read-tree", one.Tip); err != nil {
			return err
		}
	}
	var missing []string
	for name := range one.files {
		if !present.has(one.inCopy(name)) {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	_, err = repo.Output(ctx, joined(missing, "\x00"), "checkout-index", "--force", "--index", "-z", "--stdin")
	if err != nil {
		return err
	}
	return inParallel(ctx, missing, func(name string) error {
		info, err := os.Lstat(filepath.Join(top, name))
		if err == nil && !info.IsDir() {
			present.addTracked(one.inCopy(name), one.files[name], info)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}
