package digest

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// outcome is how a story stands. When a resumption was skipped, it is what cut the work short.
func (n *night) outcome(told story) core.RunStatus {
	run := told.last()
	for run.Status == core.RunSkipped && run.Continues != 0 {
		earlier, found := n.tx.Runs().Get(run.Continues)
		if !found || earlier.Status == core.RunDone {
			break
		}
		run = earlier
	}
	return run.Status
}

// tellRuns gives each story a line. Those of one job that ended alike share it.
func (n *night) tellRuns() {
	type likeness struct {
		job, member, reason string
		status              core.RunStatus
		alone               core.RunID
	}
	groups := groupBy(n.stories, func(told story) likeness {
		run := told.last()
		alike := likeness{job: run.Job, member: run.Name, status: n.outcome(told), reason: run.Reason.ID}
		if run.Status.IsLive() || run.CanContinue() {
			alike.alone = run.ID
		}
		return alike
	})
	// What did not happen, or is not over, comes before what went well.
	rank := func(group []story) int {
		return slices.Index([]core.RunStatus{core.RunQueued, core.RunWaiting, core.RunRunning, core.RunDone}, group[0].last().Status)
	}
	// A team's steps stay together, though other jobs began between them.
	groups = slices.Concat(groupBy(groups, func(group []story) string { return group[0].last().Job })...)
	slices.SortStableFunc(groups, func(a, b []story) int { return cmp.Compare(rank(a), rank(b)) })

	lastDone := map[[2]string]core.Run{}
	for _, told := range n.stories {
		if run := told.last(); run.Status == core.RunDone {
			lastDone[[2]string{run.Job, run.Name}] = run
		}
	}
	for _, group := range groups {
		run := lastOf(group).last()
		fact := n.runFact(group)
		if done := lastDone[[2]string{run.Job, run.Name}]; fact.Section == core.FailedSection && done.ID > run.ID {
			fact.Remarks = append(fact.Remarks, core.Say("report.recovered").WithTime("When", endOf(done)))
		}
		n.add(fact)
		if fact.Section == core.FailedSection {
			n.tellOtherCauses(group)
		}
	}
}

// tellOtherCauses keeps, behind Details, the earlier failures of a line that read differently.
func (n *night) tellOtherCauses(group []story) {
	const most = 5
	cause := func(told story) [2]string { return [2]string{told.last().Reason.Error(), told.last().Summary} }
	shown := cause(lastOf(group))
	others := groupBy(slices.DeleteFunc(slices.Clone(group), func(told story) bool { return cause(told) == shown }), cause)
	for _, same := range others[max(len(others)-most, 0):] {
		fact := factAbout(same[0].last(), core.FailedSection)
		fact.Weight, fact.Statement, fact.Quote = core.DetailOnly, n.leadOf(same, n.outcome(same[0])), same[0].words()
		n.add(fact)
	}
}

func (n *night) runFact(group []story) core.Fact {
	latest := lastOf(group)
	run, status := latest.last(), n.outcome(latest)
	fact := factAbout(run, core.JobsSection)
	fact.Statement, fact.Quote = n.leadOf(group, status), latest.words()
	fact.Remarks = historyOf(group)
	for _, told := range group {
		fact.Links = append(fact.Links, told.links()...)
	}
	if n.RunsCommands(run.Agent) {
		fact.Links = linksIn(fact.Quote)
	}
	fact.Links = core.Unique(fact.Links)
	n.addCommits(&fact, group)

	switch {
	case status == core.RunFailed || status == core.RunMissed || status == core.RunInterrupted || run.IsSkippedStep():
		fact.Section, fact.Weight, fact.Run = core.FailedSection, core.Always, run.ID
	case run.CanContinue():
		fact.Section, fact.Weight, fact.Run = core.WaitingSection, core.Always, run.ID
	case status == core.RunLimited || status.IsLive() || status == core.RunQueued && run.Continues != 0:
		fact.Weight = core.Always
	case status == core.RunDone && len(group) == 1 && len(fact.Commits) == 0 && (run.Parent != 0 || len(latest.fixes()) > 0):
		// The parent's line or the fix has told the gist.
		fact.Weight = core.DetailOnly
	}
	return fact
}

func (n *night) leadOf(group []story, status core.RunStatus) core.Phrase {
	latest := lastOf(group)
	run, count := latest.last(), 0
	for _, told := range group {
		count += max(told.last().Slots, 1)
	}
	switch {
	case status == core.RunDone && count == 1 && latest.worked() >= time.Second:
		return core.Say("report.done_in").WithDuration("Took", rounded(latest.worked()))
	case status == core.RunDone:
		return core.Say("report.run_done").Counting(count)
	case status.IsLive():
		return core.Say("report.still_running").WithTime("When", cmp.Or(latest.runs[0].Started, run.Created))
	case status == core.RunQueued && run.Continues != 0:
		return because(core.Say("report.will_resume"), run.Reason)
	case run.IsBetweenSteps():
		return because(core.Say("report.between_steps"), run.Reason)
	case status == core.RunQueued:
		return because(core.Say("report.queued"), run.Reason)
	}
	when := endOf(run)
	if len(latest.runs) > 1 && run.Status == core.RunSkipped {
		when = endOf(latest.runs[len(latest.runs)-2])
	}
	lead := core.Say("report.run_"+string(status)).Counting(count).WithTime("When", when)
	switch {
	case run.Status != status:
		lead = core.Say("report.not_resumed").WithPhrase("What", lead)
	case status == core.RunLimited:
		return lead
	}
	return because(lead, run.Reason)
}

// reasonVar is the variable under which because nests a phrase that another part of Veglia made.
const reasonVar = "Why"

// because adds a reason to a statement, if there is one.
func because(what, why core.Phrase) core.Phrase {
	if why.IsZero() {
		return what
	}
	return core.Say("report.because").WithPhrase("What", what).WithPhrase(reasonVar, why)
}

// endOf is when a run ended or, if it never began, when it should have.
func endOf(run core.Run) time.Time {
	if run.Started.IsZero() {
		return cmp.Or(run.Slot, run.Ended, run.Created)
	}
	return cmp.Or(run.Ended, run.Started)
}

// rounded drops seconds where minutes will do.
func rounded(d time.Duration) time.Duration {
	if d < time.Minute {
		return d
	}
	return d.Round(time.Minute)
}

// historyOf says what the stories had to get over on the way.
func historyOf(group []story) (remarks []core.Phrase) {
	var causes []core.Cause
	for _, told := range group {
		for _, run := range told.runs {
			if hasRun(run) {
				causes = append(causes, run.Cause)
			}
		}
	}
	for _, cause := range core.Unique(causes) {
		switch cause {
		case core.ByRestart, core.ByReset, core.ByFallback, core.ByRetry, core.ByShare, core.ByOwner, core.ByCatchUp:
			remarks = append(remarks, core.Say("report.after_"+string(cause)))
		}
	}
	return remarks
}

func (n *night) tellFollowUps() {
	for _, run := range n.followUps {
		fact := factAbout(run, core.ScheduledSection)
		fact.Statement = core.Say("report.follow_up").WithTime("When", cmp.Or(run.NotBefore, run.Slot, run.Created))
		fact.Run, fact.Quote = run.ID, plainWords(run.Params.Prompt)
		n.add(fact)
	}
}
