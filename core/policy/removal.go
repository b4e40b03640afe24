package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
)

// checkRemoval checks the deletion or the move of a file, or of a folder with all that it holds.
func (e *evaluator) checkRemoval(file disk.File, use command.Use, allowed allowance) (result finding) {
	key := e.anchors.Case.Key(file.Real)
	if e.removesOwnersCheckout(key) || e.copy.isOwners(key) {
		return e.ownersCheckoutFinding(file.Real)
	}
	reason := e.places.removalReason(key, use)
	if !reason.IsZero() && !allowed.overrides(core.Serious) && (!e.underLocal || e.sandbox.canChangeWithin(key)) {
		result = findingAbout(core.Serious, e.displayPath(file.Real), reason)
	}
	if use == command.RemoveSome {
		return result
	}
	result = result.or(e.checkUse(file, command.Write, allowed))
	if use == command.Move {
		// A move counts as a read too, since under its new name no rule would protect the file.
		result = result.or(e.checkUse(file, command.Read, allowed))
		result = result.or(e.checkRulesBelow(file, false, allowed))
	}
	if e.isInJob(file.Real) {
		result = result.or(e.checkRulesBelow(file, true, allowed))
	}
	return result
}

// checkRulesBelow finds the strictest rule against reading, or with writes changing, anything within a folder.
func (e *evaluator) checkRulesBelow(dir disk.File, writes bool, allowed allowance) (result finding) {
	for _, list := range e.prohibitions() {
		if !dir.IsDir || len(list.paths(writes)) == 0 || allowed.overrides(list.verdict) || result.isSet() {
			continue
		}
		// If the folder is too big to walk, only the entries that were seen count.
		_ = disk.Walk{}.Visit(dir.Real, func(entry disk.Entry) error {
			if matched, ok := list.matchingPath(writes, e.anchors.Case.Key(entry.Real)); ok {
				result = ruleFinding(list.verdict, e.displayPath(entry.Real), matched)
				return filepath.SkipAll
			}
			return nil
		})
	}
	return result
}

// emptiesJob reports whether the removed files are everything that "*" matches in the job's folder.
func (e *evaluator) emptiesJob(removed []disk.File) bool {
	if len(removed) < 2 {
		return false
	}
	entries, _ := os.ReadDir(e.anchors.Dir)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") })
	return len(entries) > 1 && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := filepath.Join(e.anchors.Dir, entry.Name())
		return !slices.ContainsFunc(removed, func(file disk.File) bool {
			return file.Real == name || slices.Contains(file.Aliases, name)
		})
	})
}
