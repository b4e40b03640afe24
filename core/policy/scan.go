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
			if file.IsDir && !done.contains(file.Real) && !r.isInJob(file.Real) {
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
			return e.places.isSteering(r.keyOf(folder)) || r.isHidden(disk.File{Real: folder, Exists: true, IsDir: true})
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

// scan guards the protected files and the sockets below a folder.
func (r *reacher) scan(root string, how scanning) {
	e := r.checker
	hasRules := false
	for _, list := range e.prohibitions() {
		hasRules = hasRules || len(list.reads) > 0 || how.writable && len(list.edits) > 0
	}
	// The walk is depth first, so each of these is the last such folder that was entered.
	var frozenAbove, packagesAbove string
	isCut := false
	// With no limit there is no error.
	_ = disk.Walk{MaxDepth: how.maxDepth, Unlimited: true}.Visit(root, func(entry disk.Entry) error {
		if how.bounded {
			r.entriesLeft--
		}
		inPackages := paths.Within(packagesAbove, entry.Real)
		isOwnRoot := entry.IsDir && (entry.Real == e.anchors.Dir || slices.Contains(kernelFolders, entry.Real) ||
			!how.writable && how.bounded && slices.Contains(e.sandbox.view.ReadOnly, r.keyOf(entry.Real)))
		switch {
		case isOwnRoot:
			return fs.SkipDir
		case entry.IsDir && how.bounded && r.entriesLeft < 0 && !r.holdsJob(entry.Real):
			isCut = true
			fallthrough
		case entry.IsSocket:
			r.reach.Hidden = append(r.reach.Hidden, entry.Real)
			return skipEntry(entry)
		case entry.Name == ".git":
			r.guardRepository(entry, how)
			return skipEntry(entry)
		case inPackages && !hasRules:
			return nil
		case !inPackages && entry.IsDir && isDependencyFolder(entry.Name) && r.isInJob(entry.Real):
			// Only the job's own are left open. Another project's build may have copied its credentials there.
			packagesAbove = entry.Real
		}
		file := fileOf(entry)
		if entry.IsLink {
			file = disk.Resolve(filepath.Dir(entry.Real), entry.Name)
		}
		applies := func(found finding) bool {
			return found.Rule.Text != "" || found.Verdict == core.Deny || found.isSet() && !inPackages
		}
		// Whatever a link leads to in the system's folders is nobody's secret.
		if !file.Exists || entry.IsLink && e.sandbox.isAlwaysShown(r.keyOf(file.Real)) || r.holdsJob(file.Real) {
			return nil
		}
		if found := e.checkUse(file, command.Read, allowance{}); applies(found) {
			if r.hide(file, found, how.index) {
				return skipEntry(entry)
			}
		}
		if how.writable && !paths.Within(frozenAbove, entry.Real) {
			found := e.checkUse(file, command.Write, allowance{})
			// git must be able to replace a tracked file that only has the name of a secret.
			if applies(found) && (found.Rule.Text != "" || e.steers(file)) {
				r.reach.Frozen, frozenAbove = append(r.reach.Frozen, file.Real), file.Real
			}
		}
		return nil
	})
	if isCut {
		r.troubles = append(r.troubles, core.Say("policy.too_wide").With("Path", e.displayPath(root)))
	}
}

func (e *evaluator) steers(file disk.File) bool {
	return slices.ContainsFunc(e.keysOf(file), func(key string) bool {
		return e.places.isSteering(key) || e.places.system.contains(key)
	})
}

// guardRepository freezes what makes git run programs, in any repository but the job's, which has its own door.
func (r *reacher) guardRepository(entry disk.Entry, how scanning) {
	switch {
	case !how.writable || r.holdsJob(filepath.Dir(entry.Real)) && disk.FindRepo(r.checker.anchors.Dir).Root ==
		filepath.Dir(entry.Real):
	case entry.IsDir:
		r.reach.Frozen = append(r.reach.Frozen, filepath.Join(entry.Real, "config"), filepath.Join(entry.Real, "hooks"))
	case !entry.IsLink:
		r.reach.Frozen = append(r.reach.Frozen, entry.Real)
	}
}

// hide hides a file or folder, unless git would then misread the checkout. It reports whether it did.
func (r *reacher) hide(file disk.File, why finding, index *disk.Index) bool {
	isOnlyByName := why.Verdict == core.Serious && why.Rule.Text == "" && !r.checker.places.login.contains(r.keyOf(file.Real))
	switch {
	case file.IsDir && index.TracksWithin(file.Real):
		// git would take the files of an empty folder for deleted, and could commit that. They are hidden one by one.
		return false
	case isOnlyByName && !file.IsDir:
		// What git has is in the sandbox anyway, so only a difference is secret.
		content, isTracked := index.Content(file.Real)
		if isTracked && disk.ReadSmall(file.Real) == string(content) {
			return false
		}
		if isTracked {
			if r.reach.StandIns == nil {
				r.reach.StandIns = map[string][]byte{}
			}
			r.reach.StandIns[file.Real] = content
		}
	}
	r.reach.Hidden = append(r.reach.Hidden, file.Real)
	return true
}

// settingsFolders are the system's folders in which services keep their keys, each with the depth of its search.
var settingsFolders = map[string]int{"/etc": 0, "/usr/local/etc": 0, "/opt": 3}

// scanSystem hides the credentials in the system's folders, and whatever not every user may read there, since the
// daemon may run as root.
func (r *reacher) scanSystem() {
	for folder, depth := range settingsFolders {
		root := disk.Real(folder)
		if !r.checker.sandbox.isAlwaysShown(r.keyOf(root)) {
			continue
		}
		// A walk that is cut short has still found some.
		_ = disk.Walk{MaxDepth: depth}.Visit(root, func(entry disk.Entry) error {
			if entry.IsLink || r.isInJob(entry.Real) {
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
