package digest

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// mostCommits bounds the commits that one line names. Its tally has their number.
const mostCommits = 20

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

// commitsOf lists what stories made, as it stands after the pushes of all the night's runs.
func (n *night) commitsOf(stories ...story) (commits []core.Commit) {
	for _, told := range stories {
		for _, run := range told.runs {
			if run.Git == nil {
				continue
			}
			for _, commit := range run.Git.Commits {
				if pushed, found := n.pushed[commit.Hash]; found {
					commit.Pushed, commit.Unpushed, commit.URL = true, false, pushed.URL
				}
				commit.Subject = literal.Excerpt(commit.Subject, subjectLength)
				commits = append(commits, commit)
			}
		}
	}
	return commits
}

// addCommits puts on a run's line the commits that no line under Fixed or Failed has.
func (n *night) addCommits(fact *core.Fact, group []story) {
	var commits []core.Commit
	for _, told := range group {
		made := slices.DeleteFunc(n.commitsOf(told), func(commit core.Commit) bool { return commit.Unpushed })
		if len(made) > 0 {
			fixing := n.fixingCommits(told.last().Squad)
			commits = append(commits, slices.DeleteFunc(made, func(commit core.Commit) bool { return fixing[commit.Hash] })...)
		}
	}
	if len(commits) == 0 {
		return
	}
	count := core.Say("report.commits_pushed")
	if slices.ContainsFunc(commits, func(commit core.Commit) bool { return !commit.Pushed }) {
		count = core.Say("report.commits_made")
	}
	setCommits(fact, count, commits)
}

func setCommits(fact *core.Fact, tally core.Phrase, commits []core.Commit) {
	fact.CommitsLabel, fact.Commits = tally.Counting(len(commits)), commits[:min(len(commits), mostCommits)]
}

func (n *night) fixingCommits(squad core.RunID) map[string]bool {
	hashes := map[string]bool{}
	for _, member := range n.squads[squad] {
		for _, fix := range member.fixes() {
			if commit, found := commitOf(fix, n.commitsOf(n.squads[squad]...)); found {
				hashes[commit.Hash] = true
			}
		}
	}
	return hashes
}

var hashPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[0-9a-f]{7,64}\b`) })

// commitOf finds the commit that a fix names, by hash, address or subject. One that names none
// gets the only commit there is.
func commitOf(fix core.Fix, made []core.Commit) (core.Commit, bool) {
	named := strings.TrimSpace(fix.Commit)
	hashes := hashPattern().FindAllString(strings.ToLower(named), -1)
	for _, commit := range made {
		begins := func(hash string) bool { return strings.HasPrefix(commit.Hash, hash) }
		if slices.ContainsFunc(hashes, begins) || named == commit.Subject || named == "" && len(made) == 1 {
			return commit, true
		}
	}
	return core.Commit{}, false
}

// fixFact checks a claim against what git shows for the whole squad, since one member may fix and
// another commit. A claim with no commit behind it is a failure.
func (n *night) fixFact(told story, fix core.Fix) core.Fact {
	squad := n.squads[told.last().Squad]
	fact := factAbout(told.last(), core.FixedSection)
	fact.Quote, fact.Links = plainWords(fix.Symptom), linksIn(fix.Symptom, fix.Cause)
	if cause := plainWords(fix.Cause); cause != "" {
		fact.Remarks = append(fact.Remarks, core.Say("report.cause").With("Cause", strings.TrimSuffix(literal.Excerpt(cause, briefWords), ".")))
	}
	made := n.commitsOf(squad...)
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
	case !n.gitWasSeen(told):
		fact.Remarks = append(fact.Remarks, core.Say("report.fix_unchecked"))
	case len(made) == 0:
		fact.Section, fact.Weight, fact.Statement = core.FailedSection, core.Always, core.Say("report.fix_without_commit")
		fact.Remarks = nil
	case strings.TrimSpace(fix.Commit) != "":
		fact.Weight, fact.Remarks = core.Always, append(fact.Remarks, core.Say("report.fix_wrong_commit"))
	}
	return fact
}

// gitWasSeen reports whether the range has git's facts for all that a story's squad did. A crash
// leaves none, and the rest of a squad may be in another report.
func (n *night) gitWasSeen(told story) bool {
	for run := range n.tx.Runs().In(core.RunsOfSquad(told.last().Squad)) {
		_, inRange := n.runs[run.ID]
		switch {
		case !run.Status.HasEnded(), hasRun(run) && run.Git == nil:
			return false
		case !inRange && run.Git != nil && len(run.Git.Commits) > 0:
			return false
		}
	}
	return true
}

// tellLooseEnds flags, once for each job, the work that stayed on the machine. It joins the line
// of the job's failure, if there is one.
func (n *night) tellLooseEnds() {
	failures := map[string]int{}
	for i, fact := range n.report.Facts {
		if fact.Section == core.FailedSection && fact.Run != 0 && fact.Member == "" && len(fact.Commits) == 0 {
			failures[fact.Job] = i
		}
	}
	for _, group := range groupBy(n.stories, func(told story) string { return told.last().Job }) {
		files, unsure := uncommitted(group)
		unpushed := slices.DeleteFunc(n.commitsOf(group...), func(commit core.Commit) bool { return !commit.Unpushed })
		if len(files)+len(unpushed) == 0 {
			continue
		}
		job := group[0].last().Job
		place, found := failures[job]
		if !found {
			place = len(n.report.Facts)
			n.add(core.Fact{Section: core.FailedSection, Weight: core.Always, Job: job})
		}
		fact := &n.report.Facts[place]
		if len(files) > 0 {
			fact.Remarks = append(fact.Remarks, core.Say("report.uncommitted").Counting(len(files)).With("Files", namesOf(files)))
		}
		if unsure {
			fact.Remarks = append(fact.Remarks, core.Say("report.unsure"))
		}
		if len(unpushed) > 0 {
			setCommits(fact, core.Say("report.unpushed"), unpushed)
		}
	}
}

// uncommitted lists the files that a job's runs left, less those that a later one of them cleared.
// Another job's run does not count: its checkout may be another, with files of the same names.
func uncommitted(group []story) (files []string, unsure bool) {
	var runs []core.Run
	for _, told := range group {
		runs = append(runs, told.runs...)
	}
	slices.SortStableFunc(runs, func(a, b core.Run) int { return a.Ended.Compare(b.Ended) })
	isUnsure := map[string]bool{}
	for _, run := range runs {
		if run.Git == nil {
			continue
		}
		for _, file := range run.Git.Cleared {
			delete(isUnsure, file)
		}
		for _, file := range run.Git.Modified {
			isUnsure[file] = run.Git.Unsure
		}
	}
	return slices.Sorted(maps.Keys(isUnsure)), slices.Contains(slices.Collect(maps.Values(isUnsure)), true)
}

func namesOf(files []string) string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = literal.Excerpt(path.Base(file), nameLength)
	}
	return someOf(names)
}
