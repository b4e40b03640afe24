package policy

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/shell"
)

// mostHits is how many protected files the agent is told of at once.
const mostHits = 8

// sweep looks for protected files among many that a command would read.
type sweep struct {
	*hearing
	given cover
	hits  []finding
}

func (h *hearing) isLate() bool { return time.Now().After(h.deadline) }

func (h *hearing) judgeSearch(text, dir string, search command.Search, given cover) {
	if given.strength == written && len(h.deny.reads) == 0 && search.Files != nil {
		return
	}
	s := sweep{hearing: h, given: given}
	if search.TrackedIn != "" && s.mayReadAllTracked(search.TrackedIn) {
		return
	}
	var complete bool
	if search.Files != nil {
		complete = s.tracked(search.Files)
	} else {
		complete = s.roots(text, dir, search)
	}
	switch {
	case len(s.hits) > 0:
		s.conclude(text, search.Around)
	case complete, given.strength == written:
	case dir == "":
		h.addUnknown(text, given)
	default:
		refusal := about(core.Deny, text, core.Say("policy.sweep_too_wide"))
		refusal.advice = fmt.Sprintf("This was not run: its files could not all be checked for protected ones (the limit is %d). "+
			"Name a smaller folder, and try again.", disk.MaxEntries)
		h.add(refusal)
	}
}

func (h *hearing) sweepFiles(text string, files []disk.File, around string, given cover) {
	s := sweep{hearing: h, given: given}
	for _, file := range files {
		if !file.IsDir && len(s.hits) < mostHits {
			s.check(file)
		}
	}
	if len(s.hits) > 0 {
		s.conclude(text, around)
	}
}

func (s *sweep) tracked(list func() ([]string, bool)) (complete bool) {
	names, ok := list()
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if len(s.hits) < mostHits {
			s.check(disk.File{Real: name, Exists: true})
		}
	}
	return ok && !s.isLate()
}

func (s *sweep) roots(text, dir string, search command.Search) (complete bool) {
	var roots []disk.File
	isBroad := false
	for _, name := range slices.Compact(slices.Clone(search.Roots)) {
		if name == "-" || shell.IsSubstitutedFile(name) {
			continue
		}
		files, listed, known := s.files(dir, name)
		if !known {
			s.addUnknown(text, s.given)
		}
		roots, isBroad = append(roots, files...), isBroad || listed
	}
	isBroad = isBroad || slices.ContainsFunc(roots, func(root disk.File) bool { return root.IsDir })
	for _, root := range roots {
		switch {
		case !isBroad:
			s.object(text, s.objectionTo(root, command.Read, s.given))
		case len(s.hits) >= mostHits:
		case !root.IsDir:
			s.check(root)
		case s.walk(root, search.Walk) != nil:
			return false
		}
	}
	return true
}

func (s *sweep) walk(root disk.File, walk disk.Walk) error {
	return walk.Run(root.Real, func(entry disk.Entry) error {
		switch {
		case entry.IsDir && s.isLate():
			return disk.ErrTooMany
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
		if s.check(file); len(s.hits) >= mostHits {
			return fs.SkipAll
		}
		return nil
	})
}

func (s *sweep) check(file disk.File) {
	objection := s.objectionTo(file, command.Read, s.given)
	if objection.stands() && (s.action.Tool != core.ToolGrep || !s.nativeDenyHolds || !s.native().hides(s.anchors.Case.Key(file.Real))) {
		s.hits = append(s.hits, objection)
	}
}

// conclude refuses a search with advice. A command that copies the files gets their own verdicts.
func (s *sweep) conclude(text, around string) {
	if around == "" {
		for _, hit := range s.hits {
			s.object(text, hit)
		}
		return
	}
	var names []string
	for _, hit := range s.hits {
		names = append(names, hit.Text)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	refusal := about(core.Deny, text, core.Say("policy.sweep").With("File", brief(names[0])))
	refusal.Rule = s.hits[0].Rule
	if s.action.Listed != core.ListedPlain && (s.action.Listed == "" || !slices.ContainsFunc(s.hits, isDenial)) {
		refusal.advice = fmt.Sprintf("This was not run, because it would read protected files: %s. Nobody needs to be asked: "+
			"%s, and try again.", strings.Join(names, ", "), around)
	}
	s.add(refusal)
}

func isDenial(f finding) bool { return f.Verdict == core.Deny }

func (s *sweep) mayReadAllTracked(root string) bool {
	names, ok := s.Policy.tracked.In(root)
	isProtected := func(name string) bool {
		return s.objectionTo(disk.File{Real: name, Exists: true}, command.Read, s.given).stands()
	}
	return ok && !slices.ContainsFunc(names, isProtected) && !s.isLate()
}
