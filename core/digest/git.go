package digest

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// maxCommits bounds the commits that one line names. Its label still gives their full number.
const maxCommits = 20

// readCommits lists the commits that a chain made. One counts as pushed if any run in the report pushed it.
func (b *builder) readCommits(chain *runChain) {
	pushers := map[core.RunID]core.Run{}
	for _, run := range chain.runs {
		if run.Git == nil {
			continue
		}
		chain.unlisted += run.Git.EarlierCommits
		for i, commit := range run.Git.Commits {
			if id, found := b.scope.pushedBy[keyOf(commit.Hash)]; found && !commit.Pushed {
				if _, known := pushers[id]; !known {
					pushers[id], _ = b.tx.Runs().Get(id)
				}
				commit = asPushedBy(pushers[id], commit)
			}
			// The unlisted commits are older than the listed ones, so a push of the oldest of those took them along.
			if i == 0 && !commit.Pushed {
				chain.unlistedUnpushed += run.Git.EarlierUnpushed
			}
			chain.commits = append(chain.commits, commit)
		}
	}
}

func asPushedBy(pusher core.Run, commit core.Commit) core.Commit {
	if pusher.Git == nil {
		return commit
	}
	for _, pushed := range slices.Concat(pusher.Git.AlsoPushed, pusher.Git.Commits) {
		if pushed.Hash == commit.Hash {
			commit.Pushed, commit.Unpushed, commit.URL = true, false, pushed.URL
		}
	}
	return commit
}

// lacksPush reports whether one of the squad's commits should have been pushed, and was not.
func (s *squad) lacksPush(commit core.Commit) bool { return commit.Unpushed && s.meantToPush }

// listOwnCommits adds a chain's commits to those of its line, except those that have a line elsewhere: the ones
// that lack a push under Failed, and those of fixes under Fixed.
func (s *squad) listOwnCommits(chain runChain, list *commitList, room *allowance) {
	for _, commit := range chain.commits {
		if !s.lacksPush(commit) && !s.fixing[commit.Hash] {
			list.add(commit, room)
		}
	}
	list.count += chain.unlisted
	if s.meantToPush {
		list.count -= chain.unlistedUnpushed
	}
}

// commitList counts any number of commits, and keeps the first few.
type commitList struct {
	count    int
	first    []core.Commit
	anyLocal bool
}

func (l *commitList) add(commit core.Commit, room *allowance) {
	l.count++
	l.anyLocal = l.anyLocal || !commit.Pushed
	if len(l.first) < maxCommits && room.take(len(commit.Hash)+subjectLength+len(commit.URL)) {
		commit.Subject = literal.Excerpt(commit.Subject, subjectLength)
		l.first = append(l.first, commit)
	}
}

// show puts the commits on a line, after a label that gives their number.
func (l *commitList) show(fact *core.Fact, label core.Phrase) {
	if l.count > 0 {
		fact.CommitsLabel, fact.Commits = label.Counting(l.count), l.first
	}
}

func (l *commitList) showAsMade(fact *core.Fact) {
	if l.anyLocal {
		l.show(fact, core.Say("report.commits_made"))
	} else {
		l.show(fact, core.Say("report.commits_pushed"))
	}
}
