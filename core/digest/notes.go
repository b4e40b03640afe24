package digest

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// noteTallies give a line to each fix and each thing to check in the agents' notes, and merge a job's repeats. The
// notes' Details never go into a report.
type noteTallies struct {
	// falseFixes are those that made no commit, which go under Failed.
	fixes, falseFixes tally[fixLine]
	toCheck           tally[core.Fact]
	// wrongCommits counts the fixes that name a commit which their squad did not make.
	wrongCommits counter
}

// fixLine is the latest claim of a fix, with the links and the commits of all.
type fixLine struct {
	fact    core.Fact
	links   []string
	commits commitList
}

func (b *builder) countNotes(s *squad, chain runChain) {
	run := chain.last()
	for _, fix := range chain.fixes() {
		b.countFix(s, run, fix)
	}
	for _, notes := range chain.finalNotes() {
		for _, item := range notes.ToCheck {
			fact := b.notes.toCheck.line(run.Job, keyOf(run.Job, item))
			if fact != nil && fact.Section == "" {
				*fact = factAbout(run, core.CheckSection)
				fact.Quote, fact.Links = plainText(item), withLinks(nil, linksIn(item), &b.notes.toCheck.extras)
			}
		}
	}
}

func (b *builder) countFix(s *squad, run core.Run, fix core.Fix) {
	shown, commit := b.checkFix(s, fix)
	tally := &b.notes.fixes
	switch shown {
	case noCommit:
		tally, b.problems.incompleteJobs[run.Job] = &b.notes.falseFixes, true
	case wrongCommit:
		b.notes.wrongCommits.add(keyOf(run.Job, fix.Symptom))
	}
	line := tally.line(run.Job, keyOf(run.Job, fix.Symptom))
	if line == nil {
		return
	}
	line.fact = fixFact(s, run, fix, shown, commit)
	links := linksIn(fix.Symptom, fix.Cause)
	if commit.URL == "" {
		links = append(links, linksIn(fix.Commit)...)
	}
	line.links = withLinks(line.links, links, &tally.extras)
	isSame := func(other core.Commit) bool { return other.Hash == commit.Hash }
	if shown == committed && !s.lacksPush(commit) && !slices.ContainsFunc(line.commits.first, isSame) {
		line.commits.add(commit, &tally.extras)
	}
}

func (b *builder) addNotes() {
	for _, line := range slices.Concat(b.notes.falseFixes.lines, b.notes.fixes.lines) {
		fact := line.fact
		fact.Links = line.links
		if len(line.commits.first) > 0 {
			fact.CommitsLabel, fact.Commits = core.Say("report.fix_commit"), line.commits.first
		}
		b.add(fact)
	}
	for _, fact := range b.notes.toCheck.lines {
		b.add(*fact)
	}
	b.omit(core.FailedSection, b.notes.falseFixes.omitted)
	b.omit(core.FixedSection, b.notes.fixes.omitted)
	b.omit(core.CheckSection, b.notes.toCheck.omitted)
	b.totals.ToCheck += b.notes.wrongCommits.count
}
