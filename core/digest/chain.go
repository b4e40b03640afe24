package digest

import (
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// runChain is a run and the resumptions and retries that continued it, oldest first. The report treats it as one
// run, whose status is that of the last.
type runChain struct {
	runs  []core.Run
	notes []core.Notes
	// outcome is the run whose status the report gives for the chain.
	outcome  core.Run
	standing standing
	// commits are those that its runs list. unlisted counts those that were too many to list, and unlistedUnpushed
	// those of them that are not pushed.
	commits                    []core.Commit
	unlisted, unlistedUnpushed int
	// runsCommands is Input.RunsCommands.
	runsCommands func(agent string) bool
}

func (b *builder) newChain(runs []core.Run) runChain {
	chain := runChain{runs: runs, outcome: b.outcomeOf(lastOf(runs)), runsCommands: b.RunsCommands}
	chain.standing = standingOf(chain, b.Now)
	for _, run := range runs {
		if notes, noted := b.tx.Notes().Get(run.ID); noted {
			chain.notes = append(chain.notes, notes)
		}
	}
	b.readCommits(&chain)
	return chain
}

func (c runChain) last() core.Run { return c.runs[len(c.runs)-1] }

// ranCommands reports whether a run's summary is the output of commands. The config is asked only for a run that did
// not record this: it knows neither a worker's profiles nor those since removed.
func (c runChain) ranCommands(run core.Run) bool { return run.RanCommands || c.runsCommands(run.Agent) }

// duration is how long the runs worked in all. It is zero when that is not known, as when a crash cut one short
// and its end was recorded only at the next start.
func (c runChain) duration() (total time.Duration) {
	for _, run := range c.runs {
		if run.EndUnknown {
			return 0
		}
		if !run.Started.IsZero() && !run.Ended.IsZero() {
			total += run.Ended.Sub(run.Started)
		}
	}
	return total
}

// finalNotes are the notes of the runs that have ended. A live run's notes may still change, so they are only
// quoted on its line.
func (c runChain) finalNotes() []core.Notes {
	if _, live := c.liveNotes(); live {
		return c.notes[:len(c.notes)-1]
	}
	return c.notes
}

func (c runChain) liveNotes() (core.Notes, bool) {
	if len(c.notes) == 0 {
		return core.Notes{}, false
	}
	latest := lastOf(c.notes)
	return latest, latest.Run == c.last().ID && !c.last().Status.HasEnded()
}

// notesSoFar is all that a live run has noted for the owner.
func notesSoFar(notes core.Notes) string {
	parts := []string{notes.InBrief}
	for _, fix := range notes.Fixed {
		parts = append(parts, fix.Symptom)
	}
	return strings.Join(append(parts, notes.ToCheck...), "\n\n")
}

// words are the latest that the agent said: the In brief part of its notes, or else its last message. For shell
// commands they are a part of the output.
func (c runChain) words() string {
	if notes, live := c.liveNotes(); live {
		return plainText(notesSoFar(notes))
	}
	for _, run := range slices.Backward(c.runs) {
		noted := slices.IndexFunc(c.notes, func(n core.Notes) bool { return n.Run == run.ID && n.InBrief != "" })
		switch {
		case noted >= 0:
			return plainText(c.notes[noted].InBrief)
		case run.Summary == "":
		case !c.ranCommands(run):
			return plainText(run.Summary)
		case run.Status == core.RunFailed:
			return firstError(withoutColours(run.Summary))
		default:
			return lastLines(withoutColours(run.Summary))
		}
	}
	return ""
}

// links are the web addresses in the agent's last messages and in the In brief part of its notes. Those that a
// command printed are left out: nobody chose them, and a frequent job could print hundreds.
func (c runChain) links() (links []string) {
	for _, run := range c.runs {
		if !c.ranCommands(run) {
			links = append(links, linksIn(run.Summary)...)
		}
	}
	for _, notes := range c.finalNotes() {
		links = append(links, linksIn(notes.InBrief)...)
	}
	if notes, live := c.liveNotes(); live {
		links = append(links, linksIn(notesSoFar(notes))...)
	}
	return links
}

// fixes are the fixes that the agent claims. If a resumed run repeats one, its later version is kept.
func (c runChain) fixes() (fixes []core.Fix) {
	var all []core.Fix
	for _, notes := range c.finalNotes() {
		all = append(all, notes.Fixed...)
	}
	for _, same := range groupBy(all, func(fix core.Fix) string { return fix.Symptom }) {
		fixes = append(fixes, lastOf(same))
	}
	return fixes
}
