package digest

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// maxFailureLines is about as many as the Failed section has room for.
	maxFailureLines = 3000
	// maxOtherFailures bounds the earlier failures of one line that Details lists.
	maxOtherFailures = 5
)

type runTallies struct {
	// groups has a tally for each standing, so that what went well never takes the place of what did not.
	groups   [fine + 1]tally[runGroup]
	troubles tally[runTrouble]
	warnings tally[checkoutWarning]
	// lastDone has the latest success of each job and member that has a line for a failure.
	lastDone map[key]success
	// unfinishedJobs counts the jobs that have unfinished work.
	unfinishedJobs counter
}

type success struct {
	run   core.RunID
	ended time.Time
}

func newRunTallies() runTallies {
	tallies := runTallies{lastDone: map[key]success{}}
	tallies.groups[broken].maxLines = maxFailureLines
	return tallies
}

// runGroup is the chains that share a line: those of one job and member that ended the same way.
type runGroup struct {
	job      string
	standing standing
	// status is that of the latest run.
	status core.RunStatus
	// first is the first run of the group's first chain, and latest the last run of its latest.
	first, latest core.RunID
	// count counts the chains, and the slots of one that stands for several.
	count int
	// mixed says that the chains are of different members, since the job had too many for a line each.
	mixed   bool
	causes  []core.Cause
	links   []string
	commits commitList
	// failures are the first few different ways in which the chains failed.
	failures []failureKind
}

// failureKind is the failed chains of a group that have the same reason and output.
type failureKind struct {
	key    key
	latest core.RunID
	count  int
}

func (b *builder) countChain(s *squad, chain runChain) {
	run, tally := chain.last(), &b.runs.groups[chain.standing]
	switch {
	case chain.standing == unfinished:
		b.runs.unfinishedJobs.add(keyOf(run.Job))
		b.totals.Unfinished = b.runs.unfinishedJobs.count
		b.totals.UnfinishedJobs = withName(b.totals.UnfinishedJobs, run.Job)
	case run.Status.IsLive():
		b.totals.Running++
	}
	who := keyOf(run.Job, run.Name)
	_, hasFailed := b.runs.lastDone[who]
	if hasFailed && run.Status == core.RunDone {
		b.runs.lastDone[who] = success{run.ID, endOf(run)}
	}

	if b.standsForChain(s.change, chain) {
		return
	}
	group := groupOf(tally, chain)
	if group == nil {
		return
	}
	group.job, group.standing, group.status = run.Job, chain.standing, run.Status
	group.first, group.latest = cmp.Or(group.first, chain.runs[0].ID), run.ID
	group.count += max(run.Slots, 1)
	for _, run := range chain.runs {
		if wasStarted(run) && !slices.Contains(group.causes, run.Cause) {
			group.causes = append(group.causes, run.Cause)
		}
	}
	if len(group.links) < maxLinks {
		group.links = withLinks(group.links, chain.links(), &tally.extras)
	}
	s.listOwnCommits(chain, &group.commits, &tally.extras)
	if chain.standing == broken {
		group.countFailure(run)
		if !hasFailed && !group.mixed {
			b.runs.lastDone[who] = success{}
		}
	}
}

// groupOf gives a chain that is live, or can be continued, a group of its own. When a job has too many lines, its
// further chains are grouped only by how they ended.
func groupOf(tally *tally[runGroup], chain runChain) *runGroup {
	run := chain.last()
	ending := []string{run.Job, string(chain.outcome.Status), run.Reason.ID, string(run.Failure)}
	alone := ""
	if run.Status.IsLive() || run.CanContinue() {
		alone = run.ID.String()
	}
	if own := keyOf(slices.Concat(ending, []string{run.Name, alone})...); !tally.isCrowded(run.Job, own) {
		return tally.line(run.Job, own)
	}
	group := tally.essentialLine(run.Job, keyOf(ending...))
	if group != nil {
		group.mixed = group.count > 0
	}
	return group
}

func failureKeyOf(run core.Run) key { return keyOf(run.Reason.Error(), run.Summary) }

func (g *runGroup) countFailure(run core.Run) {
	k := failureKeyOf(run)
	at := slices.IndexFunc(g.failures, func(kind failureKind) bool { return kind.key == k })
	if at < 0 {
		if len(g.failures) > maxOtherFailures {
			return
		}
		at, g.failures = len(g.failures), append(g.failures, failureKind{key: k})
	}
	g.failures[at].latest = run.ID
	g.failures[at].count += max(run.Slots, 1)
}

func (b *builder) addRuns() {
	var groups []*runGroup
	for standing := range fine + 1 {
		groups = append(groups, b.runs.groups[standing].lines...)
		b.omit(sectionOf(standing), b.runs.groups[standing].omitted)
	}
	slices.SortFunc(groups, func(x, y *runGroup) int { return cmp.Compare(x.first, y.first) })
	// A team's steps stay together, though other jobs began between them.
	groups = slices.Concat(groupBy(groups, func(group *runGroup) string { return group.job })...)
	// What did not happen, or is not over, comes before what went well.
	order := []core.RunStatus{core.RunQueued, core.RunWaiting, core.RunRunning, core.RunDone}
	slices.SortStableFunc(groups, func(x, y *runGroup) int {
		return cmp.Or(
			cmp.Compare(x.standing, y.standing),
			cmp.Compare(slices.Index(order, x.status), slices.Index(order, y.status)),
		)
	})
	for _, group := range groups {
		b.add(b.runFact(group))
	}
}

func sectionOf(standing standing) core.Section {
	switch standing {
	case broken:
		return core.FailedSection
	case awaitsOwner:
		return core.WaitingSection
	default:
		return core.JobsSection
	}
}

func (b *builder) runFact(group *runGroup) core.Fact {
	latest := b.readChain(group.latest)
	run, status := latest.last(), latest.outcome.Status
	fact := factAbout(run, sectionOf(group.standing))
	if group.mixed {
		fact.Member = ""
	}
	fact.Statement, fact.Quote = statementOf(latest, group.count), latest.words()
	fact.Remarks, fact.Links = causeRemarks(group.causes), group.links
	if latest.ranCommands(run) {
		fact.Links = linksIn(fact.Quote)
	}
	group.commits.showAsMade(&fact)

	isPlainSuccess := status == core.RunDone && group.count == 1 && group.commits.count == 0
	switch {
	case group.standing == broken:
		fact.Weight, fact.Run = core.Always, run.ID
		if done := b.runs.lastDone[keyOf(run.Job, run.Name)]; done.run > run.ID {
			fact.Remarks = append(fact.Remarks, core.Say("report.recovered").WithTime("When", done.ended))
		}
		if fact.Member == "" && group.commits.count == 0 {
			b.leftovers.moveTo(&fact)
		}
	case group.standing == awaitsOwner:
		fact.Weight, fact.Run = core.Always, run.ID
	case status == core.RunLimited || status.IsLive() || status == core.RunQueued && run.Continues != 0:
		fact.Weight = core.Always
	case isPlainSuccess && (run.Parent != 0 || len(latest.fixes()) > 0):
		// The parent's line, or the line of the fix, already says what was done.
		fact.Weight = core.DetailOnly
	}
	return fact
}

// addOtherFailures lists, behind Details, the earlier failures of each group whose reason or output differs from
// that of the latest, which the group's own line shows. They get the room that the Failed section has left.
func (b *builder) addOtherFailures() {
	for _, group := range b.runs.groups[broken].lines {
		if len(group.failures) < 2 {
			continue
		}
		latest, _ := b.tx.Runs().Get(group.latest)
		shown := failureKeyOf(latest)
		others := slices.DeleteFunc(group.failures, func(kind failureKind) bool { return kind.key == shown })
		for _, kind := range others[:min(len(others), maxOtherFailures)] {
			chain := b.readChain(kind.latest)
			fact := factAbout(chain.last(), core.FailedSection)
			fact.Weight, fact.Statement, fact.Quote = core.DetailOnly, statementOf(chain, kind.count), chain.words()
			if !b.addIfRoom(fact) {
				return
			}
		}
	}
}

func followUpFact(run core.Run) core.Fact {
	fact := factAbout(run, core.ScheduledSection)
	fact.Statement = core.Say("report.follow_up").WithTime("When", cmp.Or(run.NotBefore, run.Slot, run.Created))
	fact.Run, fact.Quote = run.ID, plainText(run.Params.Prompt)
	return fact
}
