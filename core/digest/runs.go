package digest

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// outcome is the status of a chain's last run. If that is a resumption which was skipped, it is the status of
// the run that was cut short.
func (b *builder) outcome(chain runChain) core.RunStatus {
	run := chain.last()
	for run.Status == core.RunSkipped && run.Continues != 0 {
		earlier, found := b.tx.Runs().Get(run.Continues)
		if !found || earlier.Status == core.RunDone {
			break
		}
		run = earlier
	}
	return run.Status
}

// addRuns gives each chain a line. Those of one job that ended the same way share one, unless they are live or
// can be continued.
func (b *builder) addRuns() {
	type groupKey struct {
		job, member, reason string
		status              core.RunStatus
		alone               core.RunID
	}
	groups := groupBy(b.chains, func(chain runChain) groupKey {
		run := chain.last()
		key := groupKey{job: run.Job, member: run.Name, status: b.outcome(chain), reason: run.Reason.ID}
		if run.Status.IsLive() || run.CanContinue() {
			key.alone = run.ID
		}
		return key
	})
	// What did not happen, or is not over, comes before what went well.
	rank := func(group []runChain) int {
		order := []core.RunStatus{core.RunQueued, core.RunWaiting, core.RunRunning, core.RunDone}
		return slices.Index(order, group[0].last().Status)
	}
	// A team's steps stay together, though other jobs began between them.
	groups = slices.Concat(groupBy(groups, func(group []runChain) string { return group[0].last().Job })...)
	slices.SortStableFunc(groups, func(x, y []runChain) int { return cmp.Compare(rank(x), rank(y)) })

	lastDone := map[[2]string]core.Run{}
	for _, chain := range b.chains {
		if run := chain.last(); run.Status == core.RunDone {
			lastDone[[2]string{run.Job, run.Name}] = run
		}
	}
	for _, group := range groups {
		run := lastOf(group).last()
		fact := b.runFact(group)
		done := lastDone[[2]string{run.Job, run.Name}]
		if fact.Section == core.FailedSection && done.ID > run.ID {
			fact.Remarks = append(fact.Remarks, core.Say("report.recovered").WithTime("When", endOf(done)))
		}
		b.add(fact)
		if fact.Section == core.FailedSection {
			b.addOtherFailures(group)
		}
	}
}

// addOtherFailures lists, behind Details, the earlier failures of a group whose reason or output differs from
// that of the latest, which the group's own line shows.
func (b *builder) addOtherFailures(group []runChain) {
	const limit = 5
	cause := func(chain runChain) [2]string { return [2]string{chain.last().Reason.Error(), chain.last().Summary} }
	shown := cause(lastOf(group))
	differing := slices.DeleteFunc(slices.Clone(group), func(chain runChain) bool { return cause(chain) == shown })
	others := groupBy(differing, cause)
	for _, same := range others[max(len(others)-limit, 0):] {
		fact := factAbout(same[0].last(), core.FailedSection)
		fact.Weight = core.DetailOnly
		fact.Statement, fact.Quote = b.statementOf(same, b.outcome(same[0])), same[0].words()
		b.add(fact)
	}
}

func (b *builder) runFact(group []runChain) core.Fact {
	latest := lastOf(group)
	run, status := latest.last(), b.outcome(latest)
	fact := factAbout(run, core.JobsSection)
	fact.Statement, fact.Quote = b.statementOf(group, status), latest.words()
	fact.Remarks = causeRemarks(group)
	for _, chain := range group {
		fact.Links = append(fact.Links, chain.links()...)
	}
	if latest.ranCommands(run) {
		fact.Links = linksIn(fact.Quote)
	}
	fact.Links = core.Unique(fact.Links)
	b.addCommits(&fact, group)

	isPlainSuccess := status == core.RunDone && len(group) == 1 && len(fact.Commits) == 0
	switch {
	case status == core.RunFailed || status == core.RunMissed || status == core.RunInterrupted || run.IsSkippedStep():
		fact.Section, fact.Weight, fact.Run = core.FailedSection, core.Always, run.ID
	case run.CanContinue():
		fact.Section, fact.Weight, fact.Run = core.WaitingSection, core.Always, run.ID
	case status == core.RunLimited || status.IsLive() || status == core.RunQueued && run.Continues != 0:
		fact.Weight = core.Always
	case isPlainSuccess && (run.Parent != 0 || len(latest.fixes()) > 0):
		// The parent's line, or the line of the fix, already says what was done.
		fact.Weight = core.DetailOnly
	}
	return fact
}

func (b *builder) statementOf(group []runChain, status core.RunStatus) core.Phrase {
	latest := lastOf(group)
	run, count := latest.last(), 0
	for _, chain := range group {
		count += max(chain.last().Slots, 1)
	}
	switch {
	case status == core.RunDone && count == 1 && latest.duration() >= time.Second:
		return core.Say("report.done_in").WithDuration("Took", rounded(latest.duration()))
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
	statement := core.Say("report.run_"+string(status)).Counting(count).WithTime("When", when)
	switch {
	case run.Status != status:
		statement = core.Say("report.not_resumed").WithPhrase("What", statement)
	case status == core.RunLimited:
		return statement
	}
	return because(statement, run.Reason)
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

// causeRemarks says which of a group's runs were resumptions, retries or late starts, and why.
func causeRemarks(group []runChain) (remarks []core.Phrase) {
	var causes []core.Cause
	for _, chain := range group {
		for _, run := range chain.runs {
			if wasStarted(run) {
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

func (b *builder) addFollowUps() {
	for _, run := range b.followUps {
		fact := factAbout(run, core.ScheduledSection)
		fact.Statement = core.Say("report.follow_up").WithTime("When", cmp.Or(run.NotBefore, run.Slot, run.Created))
		fact.Run, fact.Quote = run.ID, plainText(run.Params.Prompt)
		b.add(fact)
	}
}
