package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// reacher works out a Reach. A file is hidden if a plain read of it would not be allowed, and frozen if a write would
// be more than a plain request, so the sandbox and the verdicts agree.
type reacher struct {
	// checker judges files by the prohibitions that the sandbox enforces.
	checker  *evaluator
	reach    core.Reach
	troubles []core.Phrase
	// entriesLeft bounds the search of the folders that rules name.
	entriesLeft int
}

// Reach gives what the rules add to the run's sandbox, and take from it. It walks the folders that it names. The
// troubles say what a rule names and the sandbox will not show.
func (p *Policy) Reach() (_ core.Reach, troubles []core.Phrase) {
	r := &reacher{checker: &evaluator{Policy: p.enforced()}, entriesLeft: maxReachEntries}
	r.reach.Hidden = p.copy.OwnersFolders()
	r.guardPlaces()
	r.guardProhibited()
	named := slices.Concat(p.allow.edits, p.grantedRules.edits, p.grantedEdits())
	for _, allowed := range named {
		r.show(allowed, true, named)
		r.showInCopy(allowed, true)
	}
	for _, allowed := range slices.Concat(p.allow.reads, p.grantedRules.reads) {
		r.show(allowed, false, named)
		r.showInCopy(allowed, false)
	}
	r.hideAgentFolders()
	r.scanShown()
	r.showCheckout()
	r.scanJob()
	r.scanSystem()
	r.standInForSettings()
	r.reach.Read, r.reach.Write = core.Unique(r.reach.Read), core.Unique(r.reach.Write)
	r.reach.Hidden, r.reach.Frozen = core.Unique(r.reach.Hidden), core.Unique(r.reach.Frozen)
	return r.reach, r.troubles
}

// showCheckout shows the rest of the checkout that the job's folder is a part of, since git would take the files that
// it cannot see for deleted. A repository of the whole home folder is no project.
func (r *reacher) showCheckout() {
	anchors := r.checker.anchors
	root := disk.FindRepo(anchors.Dir).Root
	if root == "" || root == anchors.Dir || paths.Within(r.keyOf(root), r.keyOf(anchors.Home)) ||
		r.isHidden(disk.File{Real: root, Exists: true, IsDir: true}) {
		return
	}
	r.reach.Read = append(r.reach.Read, root)
	// Git itself can write there.
	r.scan(root, scanning{writable: true, index: disk.IndexOf(root)})
}

// enforced gives a policy with only the prohibitions that the sandbox enforces on files. It leaves out an ask or
// serious rule for the whole of the job's folder where each command needs a rule or an answer anyway: a command that
// the owner allowed could then do nothing.
func (p *Policy) enforced() *Policy {
	narrowed := func(list ruleList) ruleList {
		isLeftOut := func(r rule.Path) bool { return r.Matches(p.places.job) && (!p.hasLocal() || r.Tool == "*") }
		list.reads = slices.DeleteFunc(slices.Clone(list.reads), isLeftOut)
		list.edits = slices.DeleteFunc(slices.Clone(list.edits), isLeftOut)
		return list
	}
	return &Policy{
		dir: p.dir, home: p.home, anchors: p.anchors, places: p.places, copy: p.copy, sandbox: p.sandbox,
		local: p.local, allow: p.allow, grantedRules: p.grantedRules, exactGrants: p.exactGrants,
		deny: p.deny, serious: narrowed(p.serious), ask: narrowed(p.ask),
	}
}

// grantedEdits gives the files of the saved grants for edits, as rules.
func (p *Policy) grantedEdits() (granted []rule.Path) {
	for _, saved := range p.exactGrants {
		for _, name := range saved.Paths {
			granted = append(granted, rule.ExactPath(core.ToolEdit, name, p.anchors))
		}
	}
	return granted
}

func (r *reacher) keyOf(name string) string { return r.checker.anchors.Case.Key(name) }

func (r *reacher) isInJob(name string) bool { return r.checker.isInJob(name) }

// isHidden reports whether commands must not read a file. No rule shows the agent's login.
func (r *reacher) isHidden(file disk.File) bool {
	return r.checker.places.isLogin(r.keyOf(file.Real)) || r.checker.copy.isOwners(r.keyOf(file.Real)) ||
		r.checker.checkUse(file, command.Read, allowance{}).isSet()
}

func (r *reacher) isFrozen(file disk.File) bool {
	return r.checker.checkUse(file, command.Write, allowance{}).isSet()
}

// guardPlaces guards the protected paths that have a fixed location, whether or not the sandbox shows them: a command
// that only reads may be shown the folder above one.
func (r *reacher) guardPlaces() {
	e := r.checker
	secrets := slices.Concat(e.places.private, e.places.secret)
	for _, name := range slices.Concat(secretPaths, secretNames) {
		if file := disk.Resolve(e.anchors.Home, name); file.Exists {
			secrets = append(secrets, file.Real)
		}
	}
	for _, place := range secrets {
		// The data folder may itself be in the owner's checkout.
		for _, file := range []disk.File{disk.Resolve("/", place), r.resolve(place)} {
			if r.isHidden(file) {
				r.reach.Hidden = append(r.reach.Hidden, file.Real)
			}
		}
	}
	for _, place := range e.places.steering {
		if file := r.resolve(place); r.isFrozen(file) && !r.holdsJob(file.Real) {
			r.reach.Frozen = append(r.reach.Frozen, file.Real)
		}
	}
	for _, place := range e.sandbox.agentFolders {
		if name := disk.Real(place); !r.holdsJob(name) {
			r.reach.Frozen = append(r.reach.Frozen, name)
		}
	}
}

// hideAgentFolders keeps a wide rule from showing the agent's own folders, whose settings and backups can hold its
// keys. The skills in them stay.
func (r *reacher) hideAgentFolders() {
	shown := slices.Concat(r.reach.Read, r.reach.Write, []string{r.checker.places.job})
	for _, place := range r.checker.sandbox.agentFolders {
		name := disk.Real(place)
		if r.holdsJob(name) || slices.Contains(shown, name) || !placeList(shown).contains(name) {
			continue
		}
		r.reach.Hidden = append(r.reach.Hidden, name)
		for _, skills := range r.checker.sandbox.skills {
			if file := disk.Resolve("/", skills); file.Exists && paths.Within(name, file.Real) && !r.isHidden(file) {
				r.reach.Read = append(r.reach.Read, file.Real)
			}
		}
	}
}

func (r *reacher) holdsJob(name string) bool {
	return paths.Within(r.keyOf(name), r.checker.places.job)
}

// guardProhibited guards what prohibitions name, where no walk of a shown folder would find it: a path that does not
// exist yet, or one outside the job's folder.
func (r *reacher) guardProhibited() {
	for _, list := range r.checker.prohibitions() {
		for _, prohibited := range slices.Concat(list.reads, list.edits) {
			for _, base := range meantBases(prohibited) {
				file := r.resolve(base)
				switch {
				case r.holdsJob(file.Real), file.Exists && r.isInJob(file.Real):
				case prohibited.Depth() != 0:
					if r.checker.sandbox.isAlwaysShown(r.keyOf(file.Real)) {
						r.scan(file.Real, scanning{maxDepth: max(0, prohibited.Depth()), bounded: true})
					}
				case r.isHidden(file):
					r.reach.Hidden = append(r.reach.Hidden, file.Real)
				case r.isFrozen(file):
					r.reach.Frozen = append(r.reach.Frozen, file.Real)
				}
			}
		}
	}
}

// meantBases leaves out the absolute meaning of a rule such as Read(/lib/**) if the job has that folder, since no
// program starts without the system's.
func meantBases(prohibited rule.Path) []string {
	bases := prohibited.Bases()
	if strings.HasPrefix(prohibited.Spec, "/") && disk.Resolve("/", bases[0]).Exists {
		return bases[:1]
	}
	return bases
}

// show adds what an allow rule names outside the job's folder, and a protected file that it names exactly. edits are
// all the rules that allow edits.
func (r *reacher) show(allowed rule.Path, writable bool, edits []rule.Path) {
	names := allowed.ExactKeys()
	if names == nil {
		names = allowed.Bases()
	}
	named := names[0]
	base := r.resolve(named)
	// A run may have planted a link for a later one.
	isPlanted := func(link string) bool {
		key := r.keyOf(link)
		return r.isInJob(link) || slices.ContainsFunc(edits, func(edit rule.Path) bool {
			return edit.Matches(r.keyOf(filepath.Dir(key)))
		})
	}
	switch {
	case !base.Exists || base.IsDir && r.isInJob(base.Real) || slices.ContainsFunc(base.Links, isPlanted):
	case !base.IsDir || allowed.Depth() == 0:
		r.showFile(base, writable, named)
	default:
		r.showMatches(allowed, writable, base.Real, named)
	}
}

// showMatches adds what a rule with wildcards matches in a folder, which it knows under the given name.
func (r *reacher) showMatches(allowed rule.Path, writable bool, folder, named string) {
	err := disk.Walk{MaxDepth: max(0, allowed.Depth())}.Visit(folder, func(entry disk.Entry) error {
		switch key := r.keyOf(entry.Real); {
		case r.checker.copy.isOwners(key), key == r.checker.places.job && !r.checker.copy.place.IsZero():
			return skipEntry(entry)
		case entry.IsLink || !allowed.Matches(key):
			return skipKernel(entry)
		}
		r.showFile(fileOf(entry), writable, filepath.Join(named, entry.Rel))
		return skipEntry(entry)
	})
	if err != nil {
		r.troubles = append(r.troubles, core.Say("policy.too_wide").With("Path", r.checker.displayPath(folder)))
	}
}

// showInCopy adds what a rule that starts above the owner's checkout names in the copy, outside the job's folder.
func (r *reacher) showInCopy(allowed rule.Path, writable bool) {
	own := r.checker.copy
	isAbove := func(base string) bool { return paths.Within(base, own.keys.Original) }
	switch {
	case own.place.IsZero() || r.isInJob(own.Root) || !slices.ContainsFunc(allowed.Bases(), isAbove):
	case allowed.Matches(own.keys.Root):
		r.showFile(disk.Resolve("/", own.Root), writable, own.Root)
	default:
		r.showMatches(allowed, writable, own.Root, own.Root)
	}
}

// resolve follows an absolute path, on which the owner's checkout stands for the copy.
func (r *reacher) resolve(name string) disk.File {
	file := disk.Resolve("/", name)
	if !r.checker.copy.IsOriginal(file.Real) {
		return file
	}
	inCopy := disk.Resolve("/", r.checker.copy.InCopy(file.Real))
	inCopy.Links = append(file.Links, inCopy.Links...)
	return inCopy
}

// showFile adds a file or folder under its real path, and under the one that its rule gives it.
func (r *reacher) showFile(file disk.File, writable bool, named string) {
	if r.checker.copy.Holds(file.Real) {
		// On the disk, the rule's path may lead to the owner's file.
		named = file.Real
	}
	switch {
	case r.isHidden(file):
	case writable && !r.isFrozen(file):
		r.reach.Write = append(r.reach.Write, file.Real, named)
	default:
		r.reach.Read = append(r.reach.Read, file.Real, named)
	}
}
