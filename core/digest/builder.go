package digest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// night is all that one report is about, and the report so far.
type night struct {
	Input
	tx     *core.Tx
	report core.Report

	events map[core.EventKind][]core.Event
	// runs are those that ended in the range or have not ended, without follow-ups and prose.
	runs      map[core.RunID]core.Run
	followUps []core.Run
	stories   []story
	squads    map[core.RunID][]story
	// settled are the requests that were settled in the range.
	settled []core.Request
	// pushed has each commit that any run pushed, by hash.
	pushed map[string]core.Commit
	// uncounted becomes Draft.uncounted.
	uncounted []core.TaskID
}

func readNight(tx *core.Tx, input Input, previous core.Report) *night {
	n := &night{
		Input: input, tx: tx,
		report: core.Report{
			At: input.Now, Since: previous.At,
			LastEvent: previous.LastEvent, LastCharge: previous.LastCharge, LastTask: previous.LastTask,
		},
		events: map[core.EventKind][]core.Event{},
		runs:   map[core.RunID]core.Run{},
		squads: map[core.RunID][]story{},
	}
	for event := range tx.Journal().After(previous.LastEvent) {
		n.report.LastEvent = event.ID
		n.read(event)
	}
	for _, index := range []core.Index[core.Run]{core.LiveRuns, core.QueuedRuns} {
		for run := range tx.Runs().In(index) {
			n.addRun(run)
		}
	}
	n.joinStories()
	n.pushed = pushedCommits(n.runs)
	n.countRuns()
	return n
}

func (n *night) read(event core.Event) {
	switch event.Kind {
	case core.RunEnded:
		if run, found := n.tx.Runs().Get(event.Run); found {
			n.addRun(run)
		}
	case core.RequestSettled:
		if request, found := n.tx.Requests().Get(event.Request); found {
			n.settled = append(n.settled, request)
		}
	case core.ActionDenied, core.NoticeHeld, core.NoticeSetAside, core.Trouble:
		n.events[event.Kind] = append(n.events[event.Kind], event)
	}
}

func (n *night) addRun(run core.Run) {
	switch {
	case run.Job == "":
	case isFollowUp(run):
		n.followUps = append(n.followUps, run)
	default:
		n.runs[run.ID] = run
	}
}

func isFollowUp(run core.Run) bool {
	return run.Status == core.RunQueued && run.Cause == core.ByFollowUp
}

func (n *night) joinStories() {
	for _, id := range slices.Sorted(maps.Keys(n.runs)) {
		run := n.runs[id]
		if n.runs[run.Continues].ContinuedBy == id {
			continue
		}
		told := story{runsCommands: n.RunsCommands}
		for found := true; found; run, found = n.runs[run.ContinuedBy] {
			told.runs = append(told.runs, run)
			if notes, noted := n.tx.Notes().Get(run.ID); noted {
				told.notes = append(told.notes, notes)
			}
		}
		n.stories = append(n.stories, told)
		n.squads[told.last().Squad] = append(n.squads[told.last().Squad], told)
	}
}

// countRuns counts a run that was resumed once, as the owner would.
func (n *night) countRuns() {
	for _, members := range n.squads {
		before := n.report.Runs
		for _, member := range members {
			if member.last().Status.HasEnded() && slices.ContainsFunc(member.runs, hasRun) {
				n.report.Runs++
			}
		}
		if n.report.Runs > before {
			n.report.Squads++
		}
	}
}

func hasRun(run core.Run) bool {
	return !run.Started.IsZero() || run.Status == core.RunDone || run.Status == core.RunFailed
}

func (n *night) add(fact core.Fact) { n.report.Facts = append(n.report.Facts, fact) }

// placeLinks takes from a run's line the links that it would only repeat, as agents end with a
// message that repeats their notes. No line that still has one goes behind Details.
func (n *night) placeLinks() {
	isAccount := func(fact core.Fact) bool { return fact.Section == core.JobsSection }
	elsewhere := map[string]bool{}
	for _, fact := range n.report.Facts {
		if isAccount(fact) {
			continue
		}
		for _, link := range fact.Links {
			elsewhere[link] = true
		}
		if len(fact.Commits) == 1 && fact.Weight == core.Always {
			elsewhere[fact.Commits[0].URL] = true
		}
	}
	for i := range n.report.Facts {
		fact := &n.report.Facts[i]
		if isAccount(*fact) {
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

// factAboutRun is factAbout for a run that may be older than the range, or gone.
func (n *night) factAboutRun(id core.RunID, job string, section core.Section) core.Fact {
	run, found := n.runs[id]
	if !found {
		run, _ = n.tx.Runs().Get(id)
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
