package digest

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// leftoverTally follows what each job has left uncommitted or unpushed.
type leftoverTally struct {
	byJob map[string]*leftovers
	// jobs are the keys of byJob, in the order in which they came.
	jobs []string
	// names bounds the file names that are remembered, and commits the commits.
	names, commits allowance
}

// leftovers are the files that one job's runs left, less those that a later one of them cleared, and the commits that
// they should have pushed. Another job's run clears nothing: its checkout may be another, with files of the same names.
type leftovers struct {
	// files has those that are known by name, and says whether each may be someone else's work.
	files     map[string]bool
	fileCount int
	// meantToCommit says that some of the files were left by a squad that was meant to commit.
	meantToCommit bool
	unpushed      commitList
}

func (t *leftoverTally) of(job string) *leftovers {
	if t.byJob[job] == nil {
		t.byJob[job], t.jobs = &leftovers{}, append(t.jobs, job)
	}
	return t.byJob[job]
}

func (b *builder) countLeftovers(s *squad) {
	var runs []core.Run
	for _, chain := range s.chains {
		runs = append(runs, chain.runs...)
		for _, commit := range chain.commits {
			if s.lacksPush(commit) {
				b.leftovers.of(s.job).unpushed.add(commit, &b.leftovers.commits)
			}
		}
		if s.meantToPush && chain.unlistedUnpushed > 0 {
			b.leftovers.of(s.job).unpushed.count += chain.unlistedUnpushed
		}
	}
	slices.SortStableFunc(runs, func(x, y core.Run) int { return x.Ended.Compare(y.Ended) })
	for _, run := range runs {
		if run.Git != nil && (run.Git.ModifiedCount() > 0 || b.leftovers.byJob[s.job] != nil) {
			b.leftovers.of(s.job).countFiles(*run.Git, s.meantToCommit, &b.leftovers.names)
		}
	}
}

// countFiles follows files by name. Once there is no room for a name, its file counts each time that a run leaves it.
func (l *leftovers) countFiles(git core.GitFacts, meantToCommit bool, room *allowance) {
	before := l.fileCount
	for _, file := range git.Cleared {
		if _, known := l.files[file]; known {
			delete(l.files, file)
			room.giveBack(len(file))
			l.fileCount--
		} else if l.fileCount > len(l.files) {
			l.fileCount--
		}
	}
	for _, file := range git.Modified {
		_, known := l.files[file]
		if !known {
			l.fileCount++
		}
		if known || room.take(len(file)) {
			if l.files == nil {
				l.files = map[string]bool{}
			}
			l.files[file] = git.Unsure
		}
	}
	if git.FileCounts != nil {
		l.fileCount = git.FileCounts.UncommittedAfter(before)
	}
	l.meantToCommit = l.meantToCommit || meantToCommit && git.ModifiedCount() > 0
	if l.fileCount <= 0 {
		l.files, l.fileCount, l.meantToCommit = nil, 0, false
	}
}

// moveTo puts the leftovers of a line's job on that line, so that they get none of their own.
func (t *leftoverTally) moveTo(fact *core.Fact) {
	left := t.byJob[fact.Job]
	if left == nil {
		return
	}
	delete(t.byJob, fact.Job)
	if left.fileCount > 0 {
		remark := core.Say("report.uncommitted").Counting(left.fileCount)
		fact.Remarks = append(fact.Remarks, remark.With("Files", namesOf(slices.Sorted(maps.Keys(left.files)))))
	}
	if slices.Contains(slices.Collect(maps.Values(left.files)), true) {
		fact.Remarks = append(fact.Remarks, core.Say("report.unsure"))
	}
	left.unpushed.show(fact, core.Say("report.unpushed"))
}

// addLeftovers gives a line to each job whose leftovers are not on the line of a failure. Files that the job was not
// meant to commit are no problem.
func (b *builder) addLeftovers() {
	for _, job := range b.leftovers.jobs {
		left := b.leftovers.byJob[job]
		if left == nil || left.fileCount+left.unpushed.count == 0 {
			continue
		}
		fact := core.Fact{Section: core.JobsSection, Job: job}
		if left.meantToCommit || left.unpushed.count > 0 {
			fact.Section, fact.Weight = core.FailedSection, core.Always
			b.problems.incompleteJobs[job] = true
		}
		b.leftovers.moveTo(&fact)
		b.add(fact)
	}
}

func namesOf(files []string) string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = literal.Excerpt(path.Base(file), nameLength)
	}
	return cmp.Or(someOf(names), "…")
}
