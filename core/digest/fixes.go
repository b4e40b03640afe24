package digest

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// evidence is what git shows for a fix that an agent claims.
type evidence int

const (
	// committed means that the squad made the commit that the fix names, and someCommit that the fix names none.
	committed evidence = iota
	someCommit
	wrongCommit
	// leftForOwner means that the squad changed files and was not meant to commit them.
	leftForOwner
	noCommit
	unchecked
	// inChange means that the squad left a change. Its commits may have been replayed, or the fix may be in its rest.
	inChange
)

// checkFix compares a claim with what git shows for the whole squad, since one member may fix and another commit.
func (b *builder) checkFix(s *squad, fix core.Fix) (evidence, core.Commit) {
	commit, found := commitOf(fix, s.commits)
	switch {
	case s.change.ID != 0:
		return inChange, core.Commit{}
	case found:
		return committed, commit
	case !b.hasGitFacts(s):
		return unchecked, commit
	case len(s.commits) == 0 && !s.meantToCommit && s.leftFiles():
		return leftForOwner, commit
	case len(s.commits) == 0:
		return noCommit, commit
	case strings.TrimSpace(fix.Commit) != "":
		return wrongCommit, commit
	}
	return someCommit, commit
}

func (s *squad) leftFiles() bool {
	return slices.ContainsFunc(s.chains, func(chain runChain) bool {
		return slices.ContainsFunc(chain.runs, func(run core.Run) bool {
			return run.Git != nil && run.Git.ModifiedCount() > 0
		})
	})
}

// fixFact is the line of a fix, with no links or commits yet.
func fixFact(s *squad, run core.Run, fix core.Fix, shown evidence, commit core.Commit) core.Fact {
	fact := factAbout(run, core.FixedSection)
	fact.Quote = plainText(fix.Symptom)
	if cause := plainText(fix.Cause); cause != "" {
		cause = strings.TrimSuffix(literal.Excerpt(cause, briefLength), ".")
		fact.Remarks = append(fact.Remarks, core.Say("report.cause").With("Cause", cause))
	}
	switch {
	case shown == inChange:
		fact.Change, fact.Remarks = asSeen(s.change), append(fact.Remarks, fixState(s.change))
	case commit.Unpushed:
		fact.Remarks = append(fact.Remarks, core.Say("report.fix_unpushed"))
	case commit.URL != "":
		fact.Weight = core.Always
	case shown == unchecked:
		fact.Remarks = append(fact.Remarks, core.Say("report.fix_unchecked"))
	case shown == leftForOwner:
		fact.Remarks = append(fact.Remarks, core.Say("report.fix_uncommitted"))
	case shown == noCommit:
		fact.Section, fact.Weight = core.FailedSection, core.Always
		fact.Statement, fact.Remarks = core.Say("report.fix_without_commit"), nil
	case shown == wrongCommit:
		fact.Weight, fact.Remarks = core.Always, append(fact.Remarks, core.Say("report.fix_wrong_commit"))
	}
	return fact
}

func fixingCommits(s *squad) (hashes map[string]bool) {
	if len(s.commits) == 0 {
		return nil
	}
	hashes = map[string]bool{}
	for _, chain := range s.chains {
		for _, fix := range chain.fixes() {
			if commit, found := commitOf(fix, s.commits); found {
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

// hasGitFacts reports whether this report knows every commit that a squad made. It does not if a run has not ended,
// left no git facts (as after a crash), made too many to list, or has its commits in another report.
func (b *builder) hasGitFacts(s *squad) bool {
	hidesCommits := func(run core.Run) bool {
		if run.Git == nil {
			return !run.Status.HasEnded() || wasStarted(run)
		}
		return run.Git.EarlierCommits > 0 || len(run.Git.Commits) > 0 && !b.scope.runs.has(run.ID)
	}
	for _, chain := range s.chains {
		if slices.ContainsFunc(chain.runs, hidesCommits) {
			return false
		}
	}
	if first := s.chains[0].runs[0]; first.BeginsSquad() && first.Created.After(b.report.Since) {
		return true
	}
	for run := range b.tx.Runs().In(core.RunsOfSquad(s.id)) {
		if hidesCommits(run) {
			return false
		}
	}
	return true
}
