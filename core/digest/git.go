package digest

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// maxCommits bounds the commits that one line names. Its label still gives their full number.
const maxCommits = 20

func pushedCommits(runs map[core.RunID]core.Run) map[string]core.Commit {
	pushed := map[string]core.Commit{}
	for _, run := range runs {
		if run.Git == nil {
			continue
		}
		for _, commit := range run.Git.AlsoPushed {
			pushed[commit.Hash] = commit
		}
		for _, commit := range run.Git.Commits {
			if commit.Pushed {
				pushed[commit.Hash] = commit
			}
		}
	}
	return pushed
}

// commitsOf lists the commits that chains made. One counts as pushed if any run in the report pushed it.
func (b *builder) commitsOf(chains ...runChain) (commits []core.Commit) {
	for _, chain := range chains {
		for _, run := range chain.runs {
			if run.Git == nil {
				continue
			}
			for _, commit := range run.Git.Commits {
				if pushed, found := b.pushed[commit.Hash]; found {
					commit.Pushed, commit.Unpushed, commit.URL = true, false, pushed.URL
				}
				commit.Subject = literal.Excerpt(commit.Subject, subjectLength)
				commits = append(commits, commit)
			}
		}
	}
	return commits
}

// addCommits puts a group's commits on its line, except those that have a line elsewhere: the unpushed ones
// under Failed, and those of fixes under Fixed.
func (b *builder) addCommits(fact *core.Fact, group []runChain) {
	var commits []core.Commit
	earlier, earlierUnpushed := b.unlistedCommits(group)
	for _, chain := range group {
		made := slices.DeleteFunc(b.commitsOf(chain), func(commit core.Commit) bool { return commit.Unpushed })
		if len(made) > 0 {
			fixing := b.fixingCommits(chain.last().Squad)
			made = slices.DeleteFunc(made, func(commit core.Commit) bool { return fixing[commit.Hash] })
			commits = append(commits, made...)
		}
	}
	if len(commits) == 0 {
		return
	}
	count := core.Say("report.commits_pushed")
	if slices.ContainsFunc(commits, func(commit core.Commit) bool { return !commit.Pushed }) {
		count = core.Say("report.commits_made")
	}
	setCommits(fact, count, commits, earlier-earlierUnpushed)
}

func setCommits(fact *core.Fact, label core.Phrase, commits []core.Commit, unlisted int) {
	fact.CommitsLabel, fact.Commits = label.Counting(len(commits)+unlisted), commits[:min(len(commits), maxCommits)]
}

// unlistedCommits counts the commits that chains made beyond those that their runs name, and how many of them are not
// pushed. They are older than the named ones, so a push of the oldest of those took them along.
func (b *builder) unlistedCommits(chains []runChain) (all, unpushed int) {
	for _, chain := range chains {
		for _, run := range chain.runs {
			if run.Git == nil || run.Git.EarlierCommits == 0 {
				continue
			}
			all += run.Git.EarlierCommits
			if _, pushed := b.pushed[run.Git.Commits[0].Hash]; !pushed {
				unpushed += run.Git.EarlierUnpushed
			}
		}
	}
	return all, unpushed
}

func (b *builder) fixingCommits(squad core.RunID) map[string]bool {
	hashes := map[string]bool{}
	for _, member := range b.squads[squad] {
		for _, fix := range member.fixes() {
			if commit, found := commitOf(fix, b.commitsOf(b.squads[squad]...)); found {
				hashes[commit.Hash] = true
			}
		}
	}
	return hashes
}

var hashPattern = core.LazyRegexp(`\b[0-9a-f]{7,64}\b`)

// commitOf finds the commit that a fix names, by hash, web address or subject. A fix that names none is matched
// with the only commit, if there is exactly one.
func commitOf(fix core.Fix, made []core.Commit) (core.Commit, bool) {
	claimed := strings.TrimSpace(fix.Commit)
	hashes := hashPattern().FindAllString(strings.ToLower(claimed), -1)
	for _, commit := range made {
		begins := func(hash string) bool { return strings.HasPrefix(commit.Hash, hash) }
		if slices.ContainsFunc(hashes, begins) || claimed == commit.Subject || claimed == "" && len(made) == 1 {
			return commit, true
		}
	}
	return core.Commit{}, false
}

// fixFact checks an agent's claim of a fix against what git shows for the whole squad, since one member may fix
// and another commit. A claim from a squad that made no commit is listed as a failure.
func (b *builder) fixFact(chain runChain, fix core.Fix) core.Fact {
	squad := b.squads[chain.last().Squad]
	fact := factAbout(chain.last(), core.FixedSection)
	fact.Quote, fact.Links = plainText(fix.Symptom), linksIn(fix.Symptom, fix.Cause)
	if cause := plainText(fix.Cause); cause != "" {
		cause = strings.TrimSuffix(literal.Excerpt(cause, briefLength), ".")
		fact.Remarks = append(fact.Remarks, core.Say("report.cause").With("Cause", cause))
	}
	made := b.commitsOf(squad...)
	commit, found := commitOf(fix, made)
	if !found || commit.URL == "" {
		fact.Links = append(fact.Links, linksIn(fix.Commit)...)
	}
	switch {
	case found && commit.Unpushed:
		fact.Remarks = append(fact.Remarks, core.Say("report.fix_unpushed"))
	case found:
		fact.CommitsLabel, fact.Commits = core.Say("report.fix_commit"), []core.Commit{commit}
		if commit.URL != "" {
			fact.Weight = core.Always
		}
	case !b.hasGitFacts(chain):
		fact.Remarks = append(fact.Remarks, core.Say("report.fix_unchecked"))
	case len(made) == 0:
		fact.Section, fact.Weight = core.FailedSection, core.Always
		fact.Statement, fact.Remarks = core.Say("report.fix_without_commit"), nil
	case strings.TrimSpace(fix.Commit) != "":
		fact.Weight, fact.Remarks = core.Always, append(fact.Remarks, core.Say("report.fix_wrong_commit"))
	}
	return fact
}

// hasGitFacts reports whether this report knows every commit that a chain's squad made. It does not if a run has
// not ended, left no git facts (as after a crash), made too many to list, or has its commits in another report.
func (b *builder) hasGitFacts(chain runChain) bool {
	for run := range b.tx.Runs().In(core.RunsOfSquad(chain.last().Squad)) {
		_, inRange := b.runs[run.ID]
		switch {
		case !run.Status.HasEnded(), wasStarted(run) && run.Git == nil:
			return false
		case run.Git != nil && (run.Git.EarlierCommits > 0 || !inRange && len(run.Git.Commits) > 0):
			return false
		}
	}
	return true
}

// addUnpushedWork lists, once for each job, the files left uncommitted and the commits not pushed. They go on
// the line of the job's failure, if there is one.
func (b *builder) addUnpushedWork() {
	failures := map[string]int{}
	for i, fact := range b.report.Facts {
		if fact.Section == core.FailedSection && fact.Run != 0 && fact.Member == "" && len(fact.Commits) == 0 {
			failures[fact.Job] = i
		}
	}
	for _, group := range groupBy(b.chains, func(chain runChain) string { return chain.last().Job }) {
		files, count, unsure := uncommitted(group)
		unpushed := slices.DeleteFunc(b.commitsOf(group...), func(c core.Commit) bool { return !c.Unpushed })
		if count+len(unpushed) == 0 {
			continue
		}
		job := group[0].last().Job
		place, found := failures[job]
		if !found {
			place = len(b.report.Facts)
			b.add(core.Fact{Section: core.FailedSection, Weight: core.Always, Job: job})
		}
		fact := &b.report.Facts[place]
		if count > 0 {
			remark := core.Say("report.uncommitted").Counting(count).With("Files", namesOf(files))
			fact.Remarks = append(fact.Remarks, remark)
		}
		if unsure {
			fact.Remarks = append(fact.Remarks, core.Say("report.unsure"))
		}
		if len(unpushed) > 0 {
			_, unlisted := b.unlistedCommits(group)
			setCommits(fact, core.Say("report.unpushed"), unpushed, unlisted)
		}
	}
}

// uncommitted counts the files that a job's runs left, less those that a later one of them cleared, and names some.
// Another job's run does not count: its checkout may be another, with files of the same names.
func uncommitted(group []runChain) (files []string, count int, unsure bool) {
	var runs []core.Run
	for _, chain := range group {
		runs = append(runs, chain.runs...)
	}
	slices.SortStableFunc(runs, func(a, b core.Run) int { return a.Ended.Compare(b.Ended) })
	isUnsure := map[string]bool{}
	for _, run := range runs {
		if run.Git == nil {
			continue
		}
		named := len(isUnsure)
		for _, file := range run.Git.Cleared {
			delete(isUnsure, file)
		}
		for _, file := range run.Git.Modified {
			isUnsure[file] = run.Git.Unsure
		}
		if run.Git.FileCounts == nil {
			count = max(count+len(isUnsure)-named, 0)
			continue
		}
		count = run.Git.FileCounts.UncommittedAfter(count)
		if count == 0 {
			clear(isUnsure)
		}
	}
	return slices.Sorted(maps.Keys(isUnsure)), count, slices.Contains(slices.Collect(maps.Values(isUnsure)), true)
}

func namesOf(files []string) string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = literal.Excerpt(path.Base(file), nameLength)
	}
	return cmp.Or(someOf(names), "…")
}
