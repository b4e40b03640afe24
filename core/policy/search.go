package policy

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/shell"
)

// maxHits is how many protected files are collected, and named to the agent, for one search.
const maxHits = 8

// searchCheck looks for protected files among the many that one search would read. Here a file also counts as
// protected if a prohibition matches it.
type searchCheck struct {
	*evaluator
	allowed allowance
	hits    []finding
}

// evaluateSearch checks the files that a search would read, and adds a finding only if there is a problem. text is
// the part that searches, and dir its folder.
func (e *evaluator) evaluateSearch(text, dir string, search command.Search, allowed allowance) {
	s := searchCheck{evaluator: e, allowed: allowed}
	if search.TrackedIn != "" && s.mayReadAllTracked(search.TrackedIn) {
		return
	}
	var complete bool
	if search.Files != nil {
		complete = s.checkListed(search.Files)
	} else {
		complete = s.checkRoots(text, dir, search)
	}
	switch {
	case len(s.hits) > 0:
		s.addHits(text, search.Workaround)
	case complete, allowed.level == levelRunList:
	case e.underLocal && !e.hasReadProhibition():
		e.add(e.local.allows(text))
	case dir == "":
		e.addUnknown(text, allowed)
	default:
		refusal := findingAbout(core.Deny, text, core.Say("policy.sweep_too_wide"))
		const advice = "This was not run: its files could not all be checked for protected ones (the limit is %d). " +
			"Name a smaller folder, and try again."
		refusal.advice = fmt.Sprintf(advice, disk.MaxEntries)
		e.add(refusal)
	}
}

// evaluateFileList treats a list of files that another command produces, as for xargs, like a search.
func (e *evaluator) evaluateFileList(text string, files []disk.File, workaround string, allowed allowance) {
	s := searchCheck{evaluator: e, allowed: allowed}
	for _, file := range files {
		if !file.IsDir && len(s.hits) < maxHits {
			s.check(file)
		}
	}
	if len(s.hits) > 0 {
		s.addHits(text, workaround)
	}
}

// checkListed checks the files that list gives. complete says that none can have been missed.
func (s *searchCheck) checkListed(list func() ([]string, bool)) (complete bool) {
	names, ok := list()
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if len(s.hits) < maxHits {
			s.check(disk.File{Real: name, Exists: true})
		}
	}
	return ok && !s.isPastDeadline()
}

// checkRoots checks the files below a search's roots. If every root is one named file, the command is no real search,
// and each file gets its own verdict as it would with cat.
func (s *searchCheck) checkRoots(text, dir string, search command.Search) (complete bool) {
	roots, isSearch, known := s.rootsOf(dir, search)
	if !known {
		s.addUnknown(text, s.allowed)
	}
	for _, root := range roots {
		switch {
		case !isSearch:
			s.addFileFinding(text, s.checkUse(root, command.Read, s.allowed))
		case len(s.hits) >= maxHits, s.underLocal:
			// Under Local, the sandbox hides what the search must not read.
		case !root.IsDir:
			s.check(root)
		case s.checkFolder(root, search.Walk) != nil:
			return false
		}
	}
	return true
}

// rootsOf finds a search's roots. isSearch says that a folder or a list is among them, and known that all were found.
func (e *evaluator) rootsOf(dir string, search command.Search) (roots []disk.File, isSearch, known bool) {
	known = true
	for _, name := range slices.Compact(slices.Clone(search.Roots)) {
		if name == "-" || shell.IsSubstitutedFile(name) {
			continue
		}
		files, fromList, found := e.possibleFiles(dir, name)
		roots, isSearch, known = append(roots, files...), isSearch || fromList, known && found
	}
	return roots, isSearch || slices.ContainsFunc(roots, func(root disk.File) bool { return root.IsDir }), known
}

func (s *searchCheck) checkFolder(root disk.File, walk disk.Walk) error {
	return walk.Visit(root.Real, func(entry disk.Entry) error {
		switch {
		case entry.IsDir && s.isPastDeadline():
			return disk.ErrTooMany
		case entry.IsDir && s.sandbox.exists() && !s.leaving && s.copy.isOwners(s.anchors.Case.Key(entry.Real)):
			// No box shows it.
			return fs.SkipDir
		case entry.IsDir || entry.IsLink:
			return nil
		}
		file := disk.File{Real: entry.Real, Exists: true}
		if entry.Path != entry.Real {
			file.Aliases = append(file.Aliases, entry.Path)
		}
		for _, alias := range root.Aliases {
			file.Aliases = append(file.Aliases, disk.Abs(alias, entry.Rel))
		}
		s.check(file)
		if len(s.hits) >= maxHits {
			return fs.SkipAll
		}
		return nil
	})
}

// check adds a file to the hits if it is protected.
func (s *searchCheck) check(file disk.File) {
	result := s.withoutLocal().checkUse(file, command.Read, s.allowed)
	if result.isSet() && !s.toolSkips(file) {
		s.hits = append(s.hits, result)
	}
}

// toolSkips reports whether the agent's own Grep tool leaves the file out, because a native rule denies it.
func (s *searchCheck) toolSkips(file disk.File) bool {
	return s.action.Tool == core.ToolGrep && s.nativeDenyHolds && s.native().hides(s.anchors.Case.Key(file.Real))
}

// addHits adds the finding for a search that would read protected files. With a workaround, the search is denied and
// the agent is told how to leave them out, so that the owner need not be asked. Without one, as for a copy, each file
// gives its own verdict.
func (s *searchCheck) addHits(text, workaround string) {
	if workaround == "" {
		for _, hit := range s.hits {
			s.addFileFinding(text, hit)
		}
		return
	}
	var names []string
	for _, hit := range s.hits {
		names = append(names, hit.Text)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	refusal := findingAbout(core.Deny, text, core.Say("policy.sweep").With("File", oneLine(names[0])))
	refusal.Rule = s.hits[0].Rule
	// For an entry of the run list that asks, add turns a denial with advice into a serious request. So it gets no
	// advice if one of the files is really denied.
	if s.action.Listed != core.ListedPlain && (s.action.Listed == "" || !slices.ContainsFunc(s.hits, isDenial)) {
		const advice = "This was not run, because it would read protected files: %s. Nobody needs to be asked: " +
			"%s, and try again."
		refusal.advice = fmt.Sprintf(advice, strings.Join(names, ", "), workaround)
	}
	s.add(refusal)
}

func isDenial(f finding) bool { return f.Verdict == core.Deny }

// mayReadAllTracked reports whether it is certain that no tracked file of a repository is protected.
func (s *searchCheck) mayReadAllTracked(root string) bool {
	names, ok := s.tracked.In(root)
	strict := s.withoutLocal()
	isProtected := func(name string) bool {
		return strict.checkUse(disk.File{Real: name, Exists: true}, command.Read, s.allowed).isSet()
	}
	return ok && !slices.ContainsFunc(names, isProtected) && !s.isPastDeadline()
}
