package digest

import (
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// story is a run with those that it took up, oldest first. The last says how it stands.
type story struct {
	runs  []core.Run
	notes []core.Notes
	// runsCommands is Input.RunsCommands.
	runsCommands func(agent string) bool
}

func (s story) last() core.Run { return s.runs[len(s.runs)-1] }

// worked is zero when it is not known: a run that a crash cut short ends only once the daemon is back.
func (s story) worked() (total time.Duration) {
	for _, run := range s.runs {
		if run.EndUnknown {
			return 0
		}
		if !run.Started.IsZero() && !run.Ended.IsZero() {
			total += run.Ended.Sub(run.Started)
		}
	}
	return total
}

// finalNotes are those of the runs that have ended. The others are told as part of the run's line.
func (s story) finalNotes() []core.Notes {
	if _, live := s.liveNotes(); live {
		return s.notes[:len(s.notes)-1]
	}
	return s.notes
}

func (s story) liveNotes() (core.Notes, bool) {
	if len(s.notes) == 0 {
		return core.Notes{}, false
	}
	latest := lastOf(s.notes)
	return latest, latest.Run == s.last().ID && !s.last().Status.HasEnded()
}

// soFar is all that a live run has noted for the owner.
func soFar(notes core.Notes) string {
	parts := []string{notes.InBrief}
	for _, fix := range notes.Fixed {
		parts = append(parts, fix.Symptom)
	}
	return strings.Join(append(parts, notes.ToCheck...), "\n\n")
}

// words are the agent's latest account: its notes in brief, or else its last message.
func (s story) words() string {
	if notes, live := s.liveNotes(); live {
		return plainWords(soFar(notes))
	}
	for _, run := range slices.Backward(s.runs) {
		noted := slices.IndexFunc(s.notes, func(notes core.Notes) bool { return notes.Run == run.ID && notes.InBrief != "" })
		switch {
		case noted >= 0:
			return plainWords(s.notes[noted].InBrief)
		case run.Summary == "":
		case !s.runsCommands(run.Agent):
			return plainWords(run.Summary)
		case run.Status == core.RunFailed:
			return firstError(withoutColours(run.Summary))
		default:
			return lastLines(withoutColours(run.Summary))
		}
	}
	return ""
}

// links are those of the agent's messages and its notes in brief. What a command printed is not
// an agent's choice, and a frequent job could print hundreds.
func (s story) links() (links []string) {
	for _, run := range s.runs {
		if !s.runsCommands(run.Agent) {
			links = append(links, linksIn(run.Summary)...)
		}
	}
	for _, notes := range s.finalNotes() {
		links = append(links, linksIn(notes.InBrief)...)
	}
	if notes, live := s.liveNotes(); live {
		links = append(links, linksIn(soFar(notes))...)
	}
	return links
}

// fixes are the agent's claims. A resumed run may repeat one, and then its wording counts.
func (s story) fixes() (fixes []core.Fix) {
	var all []core.Fix
	for _, notes := range s.finalNotes() {
		all = append(all, notes.Fixed...)
	}
	for _, same := range groupBy(all, func(fix core.Fix) string { return fix.Symptom }) {
		fixes = append(fixes, lastOf(same))
	}
	return fixes
}
