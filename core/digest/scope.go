package digest

import (
	"cmp"
	"iter"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// scope says which records one report is about. It holds their numbers only.
type scope struct {
	// runs are those that ended since the last report or have not ended. Queued follow-ups and the runs that have no
	// job are not among them.
	runs    idSet[core.RunID]
	members []member
	// events are the other entries of the journal that the report has something to say about.
	events idSet[core.EventID]
	// changes are those that have moved since the last report, and workedOn those of them that a squad worked on.
	changes, workedOn idSet[core.ChangeID]
	// pushedBy has the run that pushed each commit which another run may have made, by the key of its hash.
	pushedBy map[key]core.RunID
}

// member is a run of a squad.
type member struct{ squad, run core.RunID }

// findScope reads the journal after the last report, and the runs that have not ended.
func (b *builder) findScope() {
	b.scope = scope{
		runs: idSet[core.RunID]{}, events: idSet[core.EventID]{}, pushedBy: map[key]core.RunID{},
		changes: idSet[core.ChangeID]{}, workedOn: idSet[core.ChangeID]{},
	}
	for event := range b.tx.Journal().After(b.report.LastEvent) {
		b.report.LastEvent = event.ID
		switch event.Kind {
		case core.RunEnded:
			if run, found := b.tx.Runs().Get(event.Run); found {
				b.includeRun(run)
			}
		case core.ChangeSettled:
			b.scope.changes.add(event.Change)
			if event.By.Via == "" {
				b.scope.workedOn.add(event.Change)
			}
		case core.RequestSettled, core.ActionDenied, core.NoticeHeld, core.NoticeSetAside, core.Trouble,
			core.TroubleEnded, core.SandboxCrossed, core.RequestJudged:
			b.scope.events.add(event.ID)
		}
	}
	for _, index := range []core.Index[core.Run]{core.LiveRuns, core.QueuedRuns} {
		for run := range b.tx.Runs().In(index) {
			b.includeRun(run)
		}
	}
	slices.SortFunc(b.scope.members, func(x, y member) int {
		return cmp.Or(cmp.Compare(x.squad, y.squad), cmp.Compare(x.run, y.run))
	})
}

func (b *builder) includeRun(run core.Run) {
	switch {
	case b.scope.runs.has(run.ID):
		return
	case run.Job == "":
		b.countRunTroubles(run)
		return
	case isFollowUp(run):
		b.add(followUpFact(run))
		return
	}
	b.scope.runs.add(run.ID)
	b.scope.members = append(b.scope.members, member{run.Squad, run.ID})
	b.timeline.survey(run)
	if run.Git == nil {
		return
	}
	for _, commit := range run.Git.AlsoPushed {
		b.scope.pushedBy[keyOf(commit.Hash)] = run.ID
	}
	for _, commit := range run.Git.Commits {
		if commit.Pushed && commit.Unsure {
			b.scope.pushedBy[keyOf(commit.Hash)] = run.ID
		}
	}
}

func isFollowUp(run core.Run) bool {
	return run.Status == core.RunQueued && run.Cause == core.ByFollowUp
}

// squadsInScope reads the runs one squad at a time, oldest first.
func (b *builder) squadsInScope() iter.Seq[*squad] {
	return func(yield func(*squad) bool) {
		var runs []core.Run
		for i, one := range b.scope.members {
			runs = append(runs, b.readRun(one.run))
			if next := i + 1; next < len(b.scope.members) && b.scope.members[next].squad == one.squad {
				continue
			}
			if !yield(b.newSquad(runs)) {
				return
			}
			runs = nil
		}
	}
}

// readSquad reads again a squad that squadsInScope gave.
func (b *builder) readSquad(id core.RunID) *squad {
	members := b.scope.members
	first, _ := slices.BinarySearchFunc(members, id, func(m member, id core.RunID) int {
		return cmp.Compare(m.squad, id)
	})
	var runs []core.Run
	for i := first; i < len(members) && members[i].squad == id; i++ {
		runs = append(runs, b.readRun(members[i].run))
	}
	return b.newSquad(runs)
}

// readChain reads again the chain that ends with a run.
func (b *builder) readChain(last core.RunID) runChain {
	run := b.readRun(last)
	runs := []core.Run{run}
	for b.scope.runs.has(run.Continues) {
		earlier := b.readRun(run.Continues)
		if earlier.ContinuedBy != run.ID {
			break
		}
		run, runs = earlier, slices.Insert(runs, 0, earlier)
	}
	return b.newChain(runs)
}
