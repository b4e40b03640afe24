package policy

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// maxReachEntries is how many files and folders are searched for credentials, in all the folders that rules name. It
// is a variable so that a test needs no tree of that size.
var maxReachEntries = disk.MaxEntries

// scanning says how one folder is searched for files to guard.
type scanning struct {
	// writable says that commands can write there, so that files are frozen too.
	writable bool
	// bounded counts entries against maxReachEntries. The folders that are left then are hidden.
	bounded  bool
	maxDepth int
	// index, if set, is that of the repository which the folder is in.
	index *disk.Index
}

func fileOf(entry disk.Entry) disk.File {
	return disk.File{Real: entry.Real, Exists: true, IsDir: entry.IsDir}
}

// skipEntry keeps a walk out of an entry.
func skipEntry(entry disk.Entry) error {
	if entry.IsDir {
		return fs.SkipDir
	}
	return nil
}

func skipKernel(entry disk.Entry) error {
	if slices.Contains(kernelFolders, entry.Real) {
		return fs.SkipDir
	}
	return nil
}

// scanShown searches the folders that rules show.
func (r *reacher) scanShown() {
	var done placeList
	for i, list := range [][]string{r.reach.Write, r.reach.Read} {
		for _, root := range slices.Sorted(slices.Values(list)) {
			file := disk.Resolve("/", root)
			// showCheckout searches a copy.
			if file.IsDir && !done.contains(file.Real) && !r.isInJob(file.Real) && !r.checker.copy.Holds(file.Real) {
				done = append(done, file.Real)
				r.scan(file.Real, scanning{writable: i == 0, bounded: true})
			}
		}
	}
}

// scanJob searches the job's folder, however large it is.
func (r *reacher) scanJob() {
	e := r.checker
	dir := e.anchors.Dir
	index := disk.IndexOf(disk.FindRepo(dir).Root)
	whole := e.checkUse(disk.File{Real: dir, Exists: true, IsDir: true}, command.Write, allowance{})
	if whole.Rule.Text == "" {
		r.scan(dir, scanning{writable: true, index: index})
		return
	}
	// Edits are prohibited in the whole folder. git's own folder and the build's stay writable where commands may
	// run. A job with rules for commands can also make a new folder at the top, as a first build does.
	hasCommands := len(e.allow.commands)+len(e.grantedRules.commands) > 0 ||
		slices.ContainsFunc(e.exactGrants, func(saved core.GrantScope) bool { return saved.Tool == core.ToolBash })
	r.reach.ReadOnly = whole.Verdict == core.Deny && (e.hasLocal() || !hasCommands) &&
		!placeList(r.reach.Write).contains(dir)
	var builds []string
	if hasCommands || e.hasLocal() {
		builds = slices.DeleteFunc(disk.IgnoredFolders(dir), func(folder string) bool {
			return e.places.isSteering(r.keyOf(folder)) ||
				r.isHidden(disk.File{Real: folder, Exists: true, IsDir: true})
		})
	}
	if own := filepath.Join(dir, ".git"); disk.Resolve(dir, ".git").Real == own {
		builds = append(builds, own)
	}
	r.scan(dir, scanning{index: index})
	r.reach.Write = append(r.reach.Write, builds...)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if !r.reach.ReadOnly && !slices.Contains(builds, name) && entry.Type()&fs.ModeSymlink == 0 {
			r.reach.Frozen = append(r.reach.Frozen, name)
		}
	}
}

// scanner is one search of a folder for files to guard.
type scanner struct {
	*reacher
	scanning
	// hasRules says that prohibitions may name files there.
	hasRules bool
	// The walk is depth first, so each of these is the last such folder that was entered.
	frozenAbove, packagesAbove string
	// isCut says that folders were hidden in place of being searched.
	isCut bool
}

// scan guards the protected files and the sockets below a folder.
func (r *reacher) scan(root string, how scanning) {
	s := scanner{reacher: r, scanning: how}
	for _, list := range r.checker.prohibitions() {
		s.hasRules = s.hasRules || len(list.reads) > 0 || how.writable && len(list.edits) > 0
	}
	// With no limit there is no error.
	_ = disk.Walk{MaxDepth: how.maxDepth, Unlimited: true}.Visit(root, s.visit)
	if s.isCut {
		r.troubles = append(r.troubles, core.Say("policy.too_wide").With("Path", r.checker.displayPath(root)))
	}
}

func (s *scanner) visit(entry disk.Entry) error {
	if s.bounded {
		s.entriesLeft--
	}
	inPackages := paths.Within(s.packagesAbove, entry.Real)
	switch {
	case entry.IsDir && s.leavesOut(entry.Real):
		return fs.SkipDir
	case entry.IsDir && s.bounded && s.entriesLeft < 0 && !s.holdsJob(entry.Real):
		s.isCut = true
		fallthrough
	case entry.IsSocket:
		s.reach.Hidden = append(s.reach.Hidden, entry.Real)
		return skipEntry(entry)
	case entry.Name == ".git":
		s.guardRepository(entry)
		return skipEntry(entry)
	case inPackages && !s.hasRules:
		return nil
	case !inPackages && entry.IsDir && isDependencyFolder(entry.Name) && s.isInJob(entry.Real):
		// Only the job's own are left open. Another project's build may have copied its credentials there.
		s.packagesAbove = entry.Real
	}
	if isHidden := s.guard(entry, inPackages); isHidden {
		return skipEntry(entry)
	}
	return nil
}

// leavesOut reports whether a folder is the job's, which has its own search, or one that every sandbox has anyway.
func (s *scanner) leavesOut(folder string) bool {
	return folder == s.checker.anchors.Dir || slices.Contains(kernelFolders, folder) ||
		s.checker.copy.isOwners(s.keyOf(folder)) ||
		!s.writable && s.bounded && slices.Contains(s.checker.sandbox.view.ReadOnly, s.keyOf(folder))
}

// guard hides or freezes an entry, or what it links to, if that is protected. Among packages a name alone protects
// nothing.
func (s *scanner) guard(entry disk.Entry, inPackages bool) (isHidden bool) {
	e, file := s.checker, fileOf(entry)
	if entry.IsLink {
		file = disk.Resolve(filepath.Dir(entry.Real), entry.Name)
	}
	// Whatever a link leads to in the system's folders is nobody's secret.
	if !file.Exists || entry.IsLink && e.sandbox.isAlwaysShown(s.keyOf(file.Real)) {
		return false
	}
	if s.holdsJob(file.Real) {
		// The folders above a private copy are hidden already, and the copy has a search of its own.
		return entry.IsDir && e.places.isPrivate(s.keyOf(file.Real)) && !e.copy.place.IsZero()
	}
	applies := func(found finding) bool {
		return found.Rule.Text != "" || found.Verdict == core.Deny || found.isSet() && !inPackages
	}
	if found := e.checkUse(file, command.Read, allowance{}); applies(found) && s.hide(file, found) {
		return true
	}
	if s.writable && !paths.Within(s.frozenAbove, entry.Real) {
		found := e.checkUse(file, command.Write, allowance{})
		// git must be able to replace a tracked file that only has the name of a secret.
		if applies(found) && (found.Rule.Text != "" || e.steers(file)) {
			s.reach.Frozen, s.frozenAbove = append(s.reach.Frozen, file.Real), file.Real
		}
	}
	return false
}

func (e *evaluator) steers(file disk.File) bool {
	return slices.ContainsFunc(e.keysOf(file), func(key string) bool {
		return e.places.isSteering(key) || e.places.isSystem(key)
	})
}

// guardRepository freezes what makes git run programs, in any repository but the job's, which has its own door.
func (s *scanner) guardRepository(entry disk.Entry) {
	if entry.IsDir && s.bounded && !s.writable {
		s.hideGitCredentials(entry.Real)
	}
	switch {
	case !s.writable || filepath.Dir(entry.Real) == disk.FindRepo(s.checker.anchors.Dir).Root:
	case entry.IsDir:
		s.reach.Frozen = append(s.reach.Frozen, filepath.Join(entry.Real, "config"), filepath.Join(entry.Real, "hooks"))
	case !entry.IsLink:
		s.reach.Frozen = append(s.reach.Frozen, entry.Real)
	}
}

// hide hides a file or folder, unless git would then misread the checkout. It reports whether it did.
func (s *scanner) hide(file disk.File, why finding) bool {
	isLogin := s.checker.places.isLogin(s.keyOf(file.Real))
	switch {
	case file.IsDir && s.index.TracksWithin(file.Real):
		// git would take the files of an empty folder for deleted, and could commit that. They are hidden one by one.
		return false
	case why.Verdict == core.Serious && why.Rule.Text == "" && !isLogin && !file.IsDir:
		// What git has is in the sandbox anyway, so only a difference is secret.
		content, isTracked := s.index.Content(file.Real)
		if isTracked && disk.ReadSmall(file.Real) == string(content) {
			return false
		}
		if isTracked {
			s.standIn(file.Real, content)
		}
	}
	s.reach.Hidden = append(s.reach.Hidden, file.Real)
	return true
}

// settingsFolders are the system's folders in which services keep their keys, each with the depth of its search.
var settingsFolders = map[string]int{"/etc": 0, "/usr/local/etc": 0, "/opt": 3}

// scanSystem hides the credentials in the system's folders, and whatever not every user may read there, since the
// daemon may run as root.
func (r *reacher) scanSystem() {
	for folder, depth := range settingsFolders {
		root := disk.Real(folder)
		if !r.checker.sandbox.showsAnyOf(r.keyOf(root)) {
			continue
		}
		// A walk that is cut short has still found some.
		_ = disk.Walk{MaxDepth: depth}.Visit(root, func(entry disk.Entry) error {
			if entry.IsLink || r.isInJob(entry.Real) ||
				entry.IsDir && !r.checker.sandbox.showsAnyOf(r.keyOf(entry.Real)) {
				return skipEntry(entry)
			}
			key, file := r.keyOf(entry.Real), fileOf(entry)
			isSecret := r.checker.places.isSecret(key, file) || depth == 0 && !isPublic(entry.Real)
			isNamed := slices.ContainsFunc(r.checker.allow.reads, func(allowed rule.Path) bool {
				return slices.Contains(allowed.ExactKeys(), key)
			})
			if (entry.IsSocket || isSecret && !isNamed) && !r.holdsJob(entry.Real) {
				r.reach.Hidden = append(r.reach.Hidden, entry.Real)
				return skipEntry(entry)
			}
			return nil
		})
	}
}

// isPublic reports whether every user may read a file.
func isPublic(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().Perm()&0o004 != 0
}
