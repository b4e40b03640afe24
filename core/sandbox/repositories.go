package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/gitdoor"
	"github.com/veglia-bot/veglia/core/sandbox/internal/repos"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// maxNamedPaths is how many paths or settings one trouble names.
const maxNamedPaths = 5

// repositories are the git repositories that a run can change.
type repositories struct {
	// before is nil on a machine without git.
	before *repos.Snapshot
	door   *gitdoor.Door
	// ownFiles are what a box sees in place of the repositories' files.
	ownFiles []box.Mount
}

// recordRepositories takes the snapshot against which the run's repositories are swept.
func (s *sandbox) recordRepositories() (err error) {
	if s.findProgram("git") == "" {
		return nil
	}
	reach := s.spec.Reach
	scope := repos.Scope{
		Dir: s.dir, Copy: s.copy.Copy, Hidden: append([]string{s.parentFolder()}, reach.Hidden...),
		Environ: s.owner.env, Home: s.owner.namedHome, GuardsSettings: s.method.HasMounts(),
	}
	for _, path := range reach.Write {
		resolved, _ := resolve(path)
		scope.Writable = append(scope.Writable, resolved)
	}
	// Git would take the files that it cannot see for deleted. A repository of the whole home folder is no project.
	scope.ShowsCheckout = func(root string) bool {
		isShown := paths.WithinAny(slices.Concat(reach.Read, scope.Writable), root)
		return root == s.dir || isShown && !paths.Within(root, s.owner.home)
	}
	if s.git.before, err = s.machine.repositories.Take(s.ctx, scope); err != nil {
		return err
	}
	s.onClose(func() error {
		s.tellOfSweep(s.machine.repositories.Release(s.git.before))
		return nil
	})
	if own := s.git.before.Own; own != nil && own.Unread != nil {
		s.spec.Doors.Trouble(core.Say("git.unread").With("Dir", own.Root).Because(own.Unread))
	}
	s.noticeUnsignedCommits()
	return nil
}

// Remotes implements core.Sandbox.
func (s *sandbox) Remotes() (locations []string) {
	if s.git.before == nil || s.git.before.Own == nil || !s.git.before.Own.HasDoor() {
		return nil
	}
	for _, url := range s.git.before.Own.Owners().Settings.Named("remote.*.url") {
		locations = append(locations, git.LocationOf(url.Value))
	}
	return locations
}

// showRepository shows the job's git folder, which need not be in the job's folder.
func (s *sandbox) showRepository(l *layout) {
	if s.git.before == nil || s.git.before.Own == nil {
		return
	}
	own := s.git.before.Own
	for _, folder := range []string{own.CommonDir, own.GitDir} {
		l.show(box.Writable, folder)
		l.runWritable = append(l.runWritable, folder)
	}
	lenders := own.Lenders
	if !s.spec.Copy.IsZero() {
		// An earlier run may have named other folders in the copy.
		lenders = []string{s.spec.Copy.Mirror}
	}
	for _, path := range append([]string{own.Hooks}, lenders...) {
		l.show(box.ReadOnly, path)
	}
}

// guardRepositories covers what steers git, and what holds the owner's login.
func (s *sandbox) guardRepositories(l *layout) {
	if s.git.before == nil {
		return
	}
	l.guardAll(box.ReadOnly, s.git.before.Guarded)
	for _, one := range append([]repos.Repository{{Settings: s.git.before.Global}}, s.git.before.Repositories...) {
		for _, path := range one.Owners().LoginFiles(s.owner.namedHome) {
			info, err := os.Stat(path)
			isInstalled := err == nil && info.Mode()&0o111 != 0 && !l.isRunWritable(path)
			if !isInstalled && !slices.Contains(s.spec.Reach.Read, path) {
				l.guard(box.Hidden, path)
			}
		}
	}
	for _, own := range s.git.ownFiles {
		if own.Guard && showsMachine(l.deciding(filepath.Dir(own.Path))) {
			// Only one guard is put back on a file that the owner saves.
			l.mounts = slices.DeleteFunc(l.mounts, func(mount box.Mount) bool { return mount.Path == own.Path })
		} else if own.Guard {
			continue
		}
		l.mounts = append(l.mounts, own)
	}
}

// copyHooks gives the run its own copy of a folder of hooks that a tool generates. Husky rewrites that folder at each
// npm install, which fails if it cannot.
func (s *sandbox) copyHooks() error {
	own := s.git.before.Own
	if own == nil || !s.method.HasMounts() {
		return nil
	}
	hooks := own.Hooks
	ignored, _ := git.ReadFile(filepath.Join(hooks, ".gitignore"), maxSettingsFile)
	if !slices.Contains(s.git.before.Guarded, hooks) || strings.TrimSpace(ignored) != "*" {
		return nil
	}
	copied := s.own("git-covers", "hooks")
	if err := os.CopyFS(copied, os.DirFS(hooks)); err != nil && !errors.Is(err, fs.ErrInvalid) {
		return err
	}
	s.git.ownFiles = append(s.git.ownFiles, box.Mount{Kind: box.Writable, Path: hooks, Source: copied, Guard: true})
	return nil
}

// sweepSoFar undoes what the run has planted, before a command with the owner's rights could execute it. What that
// command changes is swept later like the rest, since any process of the run may have made the change meanwhile.
func (s *sandbox) sweepSoFar() {
	if s.git.before != nil {
		s.tellOfSweep(s.machine.repositories.Sweep(s.git.before))
	}
}

// acceptChanges keeps the sweep from undoing changes that the owner allowed.
func (s *sandbox) acceptChanges(changed []string) {
	if s.git.before != nil && len(changed) > 0 {
		s.tellOfSweep(repos.Swept{}, s.machine.repositories.Accept(changed))
	}
}

func (s *sandbox) tellOfSweep(swept repos.Swept, err error) {
	if len(swept.Paths) > 0 {
		s.spec.Doors.Trouble(sweptPhrase(swept))
	}
	if err != nil {
		s.spec.Doors.Trouble(core.Say("git.not_swept").With("Dir", s.dir).Because(err))
	}
}

func sweptPhrase(swept repos.Swept) core.Phrase {
	return core.Say("git.swept").Counting(len(swept.Paths)).With("Paths", firstFew(swept.Paths)).
		With("Folder", swept.KeptIn)
}

func firstFew(names []string) string {
	if len(names) > maxNamedPaths {
		names = append(slices.Clone(names[:maxNamedPaths]), "…")
	}
	return strings.Join(names, ", ")
}

// SweepRepositories undoes what runs that a crash cut short left in git repositories, and says what the owner must be
// told. The data folder must be locked, and no process of those runs left.
func (s *Sandboxes) SweepRepositories() (troubles []core.Phrase) {
	all, err := s.repositories.ReleaseLeftovers()
	for _, swept := range all {
		troubles = append(troubles, sweptPhrase(swept))
	}
	if err != nil {
		troubles = append(troubles, core.Say("git.not_swept_after_crash").Because(err))
	}
	return troubles
}

// noticeUnsignedCommits tells an owner who signs commits if the run has made any. Landing signs those of a private
// copy.
func (s *sandbox) noticeUnsignedCommits() {
	own := s.git.before.Own
	if own == nil || !s.spec.Copy.IsZero() || !own.Settings.Last("commit.gpgSign").IsTrue() {
		return
	}
	repo := &git.Repo{Root: own.Root, GitDir: own.GitDir}
	start := repo.Mark()
	s.onClose(func() error {
		moves, err := repo.MovesSince(start)
		isNew := func(move git.Move) bool { return move.Kind != git.Visited }
		if slices.ContainsFunc(moves, isNew) || errors.Is(err, git.ErrNoReflog) && repo.Mark() != start {
			s.spec.Doors.Trouble(core.Say("git.unsigned").With("Dir", own.Root))
		}
		return nil
	})
}
