package digest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// builder holds the records that one report is about, and the report so far.
type builder struct {
	Input
	tx     *core.Tx
	report core.Report

	events map[core.EventKind][]core.Event
	// runs are those that ended since the last report or have not ended. Queued follow-ups are kept apart, and
	// the runs that write a report's prose are left out.
	runs      map[core.RunID]core.Run
	followUps []core.Run
	chains    []runChain
	// squads has the chains of each squad.
	squads map[core.RunID][]runChain
	// settled are the requests that were settled since the last report.
	settled []core.Request
	// pushed has each commit that any run pushed, by hash.
	pushed map[string]core.Commit
	// uncounted becomes Draft.uncounted.
	uncounted []core.TaskID
}

func newBuilder(tx *core.Tx, input Input, previous core.Report) *builder {
	b := &builder{
		Input: input, tx: tx,
		report: core.Report{
			At: input.Now, Since: previous.At,
			LastEvent: previous.LastEvent, LastCharge: previous.LastCharge, LastTask: previous.LastTask,
		},
		events: map[core.EventKind][]core.Event{},
		runs:   map[core.RunID]core.Run{},
		squads: map[core.RunID][]runChain{},
	}
	for event := range tx.Journal().After(previous.LastEvent) {
		b.report.LastEvent = event.ID
		b.collectEvent(event)
	}
	for _, index := range []core.Index[core.Run]{core.LiveRuns, core.QueuedRuns} {
		for run := range tx.Runs().In(index) {
			b.collectRun(run)
		}
	}
	b.joinChains()
	b.pushed = pushedCommits(b.runs)
	b.countRuns()
	return b
}

func (b *builder) collectEvent(event core.Event) {
	switch event.Kind {
	case core.RunEnded:
		if run, found := b.tx.Runs().Get(event.Run); found {
			b.collectRun(run)
		}
	case core.RequestSettled:
		if request, found := b.tx.Requests().Get(event.Request); found {
			b.settled = append(b.settled, request)
		}
	case core.ActionDenied, core.NoticeHeld, core.NoticeSetAside, core.Trouble:
		b.events[event.Kind] = append(b.events[event.Kind], event)
	}
}

func (b *builder) collectRun(run core.Run) {
	switch {
	case run.Job == "":
	case isFollowUp(run):
		b.followUps = append(b.followUps, run)
	default:
		b.runs[run.ID] = run
	}
}

func isFollowUp(run core.Run) bool {
	return run.Status == core.RunQueued && run.Cause == core.ByFollowUp
}

// joinChains links each run to those that continued it.
func (b *builder) joinChains() {
	for _, id := range slices.Sorted(maps.Keys(b.runs)) {
		run := b.runs[id]
		if b.runs[run.Continues].ContinuedBy == id {
			continue
		}
		chain := runChain{runsCommands: b.RunsCommands}
		for found := true; found; run, found = b.runs[run.ContinuedBy] {
			chain.runs = append(chain.runs, run)
			if notes, noted := b.tx.Notes().Get(run.ID); noted {
				chain.notes = append(chain.notes, notes)
			}
		}
		b.chains = append(b.chains, chain)
		b.squads[chain.last().Squad] = append(b.squads[chain.last().Squad], chain)
	}
}

// countRuns counts a run that was resumed once, as the owner would.
func (b *builder) countRuns() {
	for _, members := range b.squads {
		before := b.report.Runs
		for _, member := range members {
			if member.last().Status.HasEnded() && slices.ContainsFunc(member.runs, wasStarted) {
				b.report.Runs++
			}
		}
		if b.report.Runs > before {
			b.report.Squads++
		}
	}
}

// wasStarted tells a run that did some work, or tried to, from one that was only queued, missed or skipped.
func wasStarted(run core.Run) bool {
	return !run.Started.IsZero() || run.Status == core.RunDone || run.Status == core.RunFailed
}

func (b *builder) add(fact core.Fact) { b.report.Facts = append(b.report.Facts, fact) }

// dropRepeatedLinks removes from the runs' lines the links that other lines have, since an agent's last message
// often repeats its notes. Every line that still has a link is then kept in the main message.
func (b *builder) dropRepeatedLinks() {
	isRunLine := func(fact core.Fact) bool { return fact.Section == core.JobsSection }
	elsewhere := map[string]bool{}
	for _, fact := range b.report.Facts {
		if isRunLine(fact) {
			continue
		}
		for _, link := range fact.Links {
			elsewhere[link] = true
		}
		if len(fact.Commits) == 1 && fact.Weight == core.Always {
			elsewhere[fact.Commits[0].URL] = true
		}
	}
	for i := range b.report.Facts {
		fact := &b.report.Facts[i]
		if isRunLine(*fact) {
			fact.Links = slices.DeleteFunc(fact.Links, func(link string) bool { return elsewhere[link] })
		}
		if len(fact.Links) > 0 {
			fact.Weight = core.Always
		}
	}
}

// factAbout begins a line with a run's job, and its name in a team or a squad.
func factAbout(run core.Run, section core.Section) core.Fact {
	fact := core.Fact{Section: section, Job: run.Job}
	if run.Name != run.Job {
		fact.Member = literal.Excerpt(run.Name, nameLength)
	}
	return fact
}

// factAboutRun is factAbout for a run that may be from before the last report, or have expired.
func (b *builder) factAboutRun(id core.RunID, job string, section core.Section) core.Fact {
	run, found := b.runs[id]
	if !found {
		run, _ = b.tx.Runs().Get(id)
	}
	run.Job = cmp.Or(run.Job, job)
	return factAbout(run, section)
}

// times is the remark for something that happened more than once.
func times(count int) []core.Phrase {
	if count < 2 {
		return nil
	}
	return []core.Phrase{core.Say("report.times").Counting(count)}
}
