package policy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// In a private copy, a file is found where it really is, and judged and named as the same file of the owner's checkout.

// privateCopy is the copy that a run works in. It is the zero value for a run that has none.
type privateCopy struct {
	place core.CopyPlace
	disk.Copy
	keys disk.Copy
	// isLinked says that the run's boxes have the links of disk.Copy.Readlink.
	isLinked bool
	// owners are the keys of disk.Copy.OwnersFolders.
	owners placeList
}

func newPrivateCopy(scope Scope, anchors rule.Anchors) privateCopy {
	c := privateCopy{place: scope.Copy, Copy: anchors.Copy, keys: anchors.Copy.Keys(anchors.Case)}
	c.isLinked = scope.Sandbox.Temp != "" && c.CanLink(anchors.Home, scope.Setup)
	for _, folder := range c.OwnersFolders() {
		c.owners = append(c.owners, anchors.Case.Key(folder))
	}
	return c
}

// isOwners reports whether a key is in the owner's checkout, or in one of its git folders.
func (c privateCopy) isOwners(key string) bool { return c.owners.contains(key) && !c.keys.Holds(key) }

// links gives those that the action finds, besides the disk's.
func (e *evaluator) links() disk.Copy {
	if e.copy.isLinked && !e.leaving {
		return e.copy.Copy
	}
	return disk.Copy{}
}

// asOriginal gives operations the words that they would have in the owner's checkout, for which rules are written.
func (e *evaluator) asOriginal(operations []shell.Operation) {
	translate := func(words []string) []string {
		words = slices.Clone(words)
		for i := range words {
			words[i] = e.copy.place.AsOriginal(words[i])
		}
		return words
	}
	for i := range operations {
		op := &operations[i]
		e.addOwnersRepository(op)
		op.Text, op.Script = e.copy.place.AsOriginal(op.Text), e.copy.place.AsOriginal(op.Script)
		op.Canonical, op.AllowForm = translate(op.Canonical), translate(op.AllowForm)
		op.Settings, op.Dir = translate(op.Settings), e.links().InCopy(op.Dir)
		e.asOriginal(op.Children)
	}
}

// addOwnersRepository counts it as a write if git is pointed at the owner's repository, or is to push there.
func (e *evaluator) addOwnersRepository(op *shell.Operation) {
	subcommand := gitSubcommandOf(*op)
	if subcommand == "" || op.Dir == "" || op.ReadOnly {
		return
	}
	named := slices.Concat(op.Settings, op.AllowForm[:max(0, slices.Index(op.AllowForm, subcommand))])
	if subcommand == "push" {
		named = append(named, strings.TrimPrefix(readPush(op.Canonical[2:]).remote, "file://"))
	}
	for _, name := range named {
		name = name[strings.IndexByte(name, '=')+1:]
		if word.Known(name) && e.copy.isOwners(e.anchors.Case.Key(e.resolve(op.Dir, name).Real)) {
			op.Files = append(slices.Clip(op.Files), command.Access{Path: name, Use: command.Write})
		}
	}
}

// checkBesideCopy refuses a path that was meant for a neighbour of the owner's checkout, and leads to Veglia's files.
func (e *evaluator) checkBesideCopy(file disk.File) finding {
	meant, isSibling := e.copy.Sibling(file.Real)
	if !isSibling {
		return finding{}
	}
	refusal := findingAbout(core.Deny, e.displayPath(meant), core.Say("confine.beside_copy"))
	refusal.advice = "This was not done: you work in a private copy of the repository, where .. does not lead to its " +
		"neighbours. Nobody needs to be asked: write " + meant + " in full, and try again."
	return refusal
}

// checkOwnersCheckout refuses to change the owner's checkout, whatever the rules allow. A sandbox hides it, so there a
// read is refused too. Only what the owner wrote word for word may hand its path to an unknown program.
func (e *evaluator) checkOwnersCheckout(file disk.File, use command.Use, allowed allowance) finding {
	key := e.links().Keys(e.anchors.Case).InCopy(e.anchors.Case.Key(file.Real))
	isHidden := e.sandbox.exists() && !e.leaving
	switch {
	case !e.copy.isOwners(key):
	case writes(use), use == command.MayUse && allowed.level < levelExact, use == command.Read && isHidden:
		return e.ownersCheckoutFinding(file.Real)
	}
	return finding{}
}

// checkFolderOf refuses a command that would work in the owner's checkout.
func (e *evaluator) checkFolderOf(op shell.Operation) {
	if op.Kind == shell.Command && !op.ReadOnly && e.copy.isOwners(e.anchors.Case.Key(op.Dir)) {
		e.addFileFinding(op.Text, e.ownersCheckoutFinding(op.Dir))
	}
}

// removesOwnersCheckout reports whether the owner's checkout would go with a folder.
func (e *evaluator) removesOwnersCheckout(key string) bool {
	isBelow := func(folder string) bool { return paths.Within(key, folder) }
	return (!e.sandbox.exists() || e.leaving) && slices.ContainsFunc(e.copy.owners, isBelow)
}

func (e *evaluator) ownersCheckoutFinding(name string) finding {
	const advice = "This was not done: %s is the owner's own checkout, and you work in a private copy of it. Nobody " +
		"needs to be asked: use %s in its place, and try again."
	refusal := findingAbout(core.Deny, e.displayPath(name), core.Say("confine.owners_checkout"))
	refusal.advice = fmt.Sprintf(advice, e.copy.Original, e.copy.Root)
	return refusal
}

// isLeftToLanding reports whether a steering file needs no protection, because it acts only after the run, and a change
// to it waits for the owner. A file that git does not track would never be shown to them.
func (e *evaluator) isLeftToLanding(key string, file disk.File) bool {
	if !e.hasLocal() || e.leaving || !e.copy.keys.Holds(key) || !e.places.actsOnlyLater(key) {
		return false
	}
	names, _ := e.tracked.In(e.copy.Root)
	return !file.Exists || slices.ContainsFunc(names, func(name string) bool { return paths.Within(file.Real, name) })
}

// NamedFiles gives the absolute paths that exact Read and Edit allow rules name. A faulty rule names none, and neither
// does an Edit rule for a folder, since what a run writes there is meant to be a part of its change.
func NamedFiles(rules core.Rules, dir, home string) (names []string) {
	allowed := ruleList{allows: true}
	_ = allowed.add(rule.Anchors{Dir: disk.Real(dir), Home: disk.Real(home)}, rules.Allow...)
	for _, one := range slices.Concat(allowed.reads, allowed.edits) {
		for _, key := range one.ExactKeys() {
			if name := filepath.FromSlash(key); one.Tool == core.ToolRead || !disk.Resolve(name, name).IsDir {
				names = append(names, name)
			}
		}
	}
	return core.Unique(names)
}
