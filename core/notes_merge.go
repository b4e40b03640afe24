package core

import (
	"cmp"
	"slices"
	"strings"
)

// MaxDecisions bounds the "to decide" items that one run can put on the owner's list.
const MaxDecisions = 20

// WordsKey is equal for two texts that differ only in case and white space.
func WordsKey(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// Plus adds to the notes whatever other notes say and these do not. In each part, these come first.
func (n NoteParts) Plus(other NoteParts) NoteParts {
	return NoteParts{
		InBrief:  joinTexts(n.InBrief, other.InBrief),
		ToDecide: joinItems(n.ToDecide, other.ToDecide),
		ToCheck:  joinItems(n.ToCheck, other.ToCheck),
		Fixed:    joinFixes(n.Fixed, other.Fixed),
		Details:  joinTexts(n.Details, other.Details),
	}
}

// joinTexts gives the paragraphs of first, and then those of second that first lacks.
func joinTexts(first, second string) string {
	known := map[string]bool{}
	for paragraph := range strings.SplitSeq(first, "\n\n") {
		known[WordsKey(paragraph)] = true
	}
	added := slices.DeleteFunc(strings.Split(second, "\n\n"), func(text string) bool { return known[WordsKey(text)] })
	return strings.TrimSpace(first + "\n\n" + strings.Join(added, "\n\n"))
}

// joinItems leaves out blank items and repeats.
func joinItems(first, second []string) (items []string) {
	known := map[string]bool{"": true}
	for _, item := range slices.Concat(first, second) {
		if key := WordsKey(item); !known[key] {
			items, known[key] = append(items, item), true
		}
	}
	return items
}

// joinFixes makes one fix of those with the same symptom, unless they name different commits.
func joinFixes(first, second []Fix) (fixes []Fix) {
	places := map[string]int{}
	for _, fix := range slices.Concat(first, second) {
		key := WordsKey(fix.Symptom)
		at, known := places[key]
		if known && mayBeOneCommit(fixes[at].Commit, fix.Commit) {
			fixes[at].Cause = joinTexts(fixes[at].Cause, fix.Cause)
			fixes[at].Commit = cmp.Or(fixes[at].Commit, fix.Commit)
			continue
		}
		places[key], fixes = len(fixes), append(fixes, fix)
	}
	return fixes
}

// mayBeOneCommit reports whether one hash is the other, a short form of it, or missing.
func mayBeOneCommit(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }
