package digest

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// problems counts what the headline calls problems: the different causes behind the Failed section. One cause can
// have many lines, as when a lost login fails three jobs, or a failed child fails its parent.
type problems struct {
	causes counter
	// brokenJobs have a squad that failed. incompleteJobs left work uncommitted or unpushed, claimed a fix that git
	// does not show, or have a change that failed verify. For a job that also failed, that is no other problem.
	brokenJobs, incompleteJobs map[string]bool
	// runs are the members of the squads that are a problem.
	runs idSet[core.RunID]
}

func newProblems() problems {
	return problems{brokenJobs: map[string]bool{}, incompleteJobs: map[string]bool{}, runs: idSet[core.RunID]{}}
}

func (p *problems) count() int {
	count := p.causes.count
	for job := range p.incompleteJobs {
		if !p.brokenJobs[job] {
			count++
		}
	}
	return count
}

// countProblems counts at most one problem for a squad, whatever went wrong in it.
func (b *builder) countProblems(s *squad) {
	cause, isBroken := causeOfSquad(s)
	if isBroken {
		b.problems.causes.add(cause)
		b.problems.brokenJobs[s.job] = true
	}
	if !isBroken && !slices.ContainsFunc(s.commits, s.lacksPush) {
		return
	}
	for _, chain := range s.chains {
		for _, run := range chain.runs {
			b.problems.runs.add(run.ID)
		}
	}
}

// causeOfSquad prefers a cause that other jobs may share, and then the failure of a step to that of a child.
func causeOfSquad(s *squad) (cause key, isBroken bool) {
	for _, chain := range s.chains {
		if chain.standing != broken {
			continue
		}
		run := chain.outcome
		if trouble := troubleBehind(run); !trouble.IsZero() {
			return causeOf(trouble), true
		}
		if !isBroken || run.Parent == 0 {
			cause, isBroken = keyOf(run.Job, string(run.Status), run.Reason.ID, string(run.Failure)), true
		}
	}
	return cause, isBroken
}

// troubleBehind gives what ended a run from outside its job, if anything did.
func troubleBehind(run core.Run) core.Phrase {
	switch {
	case run.Failure == core.FailedLogin || run.Failure == core.FailedCredit:
		return core.ProfileTrouble(run.Agent, run.Failure)
	case run.Status == core.RunSkipped && run.Failure == core.FailedBudget:
		return core.BudgetTrouble(0)
	case run.Status == core.RunMissed || run.Status == core.RunInterrupted:
		return run.Reason
	}
	return core.Phrase{}
}

// causeOf is the same for a trouble and for a phrase that gives it as the reason, for troubles that blame one part,
// and for those that end in the same error.
func causeOf(trouble core.Phrase) key {
	if part := partBehind(trouble); part != "" {
		return keyOf("Part", string(part))
	}
	for _, v := range trouble.Vars {
		switch {
		case v.Name == "Error" && v.Text != "":
			return keyOf(v.Name, v.Text)
		case v.Phrase != nil && !v.Phrase.IsZero():
			return causeOf(*v.Phrase)
		}
	}
	return keyOf(trouble.Cause())
}

// partBehind gives the machine that a trouble names, or else the part that its innermost reason blames.
func partBehind(trouble core.Phrase) core.Part {
	for _, v := range trouble.Vars {
		if v.Name == "Host" && v.Text != "" {
			return core.Part("host " + v.Text)
		}
		if v.Phrase != nil {
			if part := partBehind(*v.Phrase); part != "" {
				return part
			}
		}
	}
	return trouble.Part
}
