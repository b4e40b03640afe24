package runner

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// fitNotes cuts notes to about maxCall bytes. The details give way first, then the long texts, and then the ends of
// the lists.
func fitNotes(notes core.NoteParts) (_ core.NoteParts, isCut bool) {
	withoutDetails := notes
	withoutDetails.Details = ""
	room := maxCall - sizeOfNotes(withoutDetails)
	if room >= len(notes.Details) {
		return notes, false
	}
	if room >= maxDetail {
		notes.Details = literal.Clip(notes.Details, room)
		return notes, true
	}
	const longestText = 4 << 10
	clip := func(text string) string { return literal.Clip(text, longestText) }
	fitted := core.NoteParts{InBrief: clip(notes.InBrief), Details: clip(notes.Details)}
	// Each list has a third of the room, so that a long one cannot push out the others.
	const share = (maxCall - 2*longestText) / 3
	fitted.ToDecide = fitList(notes.ToDecide, share, clip, sizeOfItem)
	fitted.ToCheck = fitList(notes.ToCheck, share, clip, sizeOfItem)
	fitted.Fixed = fitList(notes.Fixed, share, func(fix core.Fix) core.Fix {
		return core.Fix{Symptom: clip(fix.Symptom), Cause: clip(fix.Cause), Commit: clip(fix.Commit)}
	}, sizeOfFix)
	return fitted, true
}

func fitList[T any](items []T, room int, clip func(T) T, sizeOf func(T) int) (fitted []T) {
	for _, item := range items {
		item = clip(item)
		room -= sizeOf(item)
		if room < 0 {
			break
		}
		fitted = append(fitted, item)
	}
	return fitted
}

// sizeOfItem includes what JSON adds, so that a list of empty items is bounded too.
func sizeOfItem(item string) int { return len(item) + len(`"",`) }

func sizeOfFix(fix core.Fix) int { return sizeOfItem(fix.Symptom) + len(fix.Cause) + len(fix.Commit) }

func sizeOfNotes(notes core.NoteParts) int {
	size := len(notes.InBrief) + len(notes.Details)
	for _, item := range slices.Concat(notes.ToDecide, notes.ToCheck) {
		size += sizeOfItem(item)
	}
	for _, fix := range notes.Fixed {
		size += sizeOfFix(fix)
	}
	return size
}
