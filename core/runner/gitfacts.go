package runner

import (
	"context"
	"errors"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// watchCheckout begins to follow the run's checkout. If git fails, the run goes on and has no git facts.
func (r *run) watchCheckout() {
	watch, err := r.runner.checkouts.Watch(r.ctx, r.assignment.Job, r.dir, r.assignment.NotesFile)
	if err != nil && !errors.Is(err, git.ErrNoRepository) && r.ctx.Err() == nil {
		r.troubles.addAlways(core.Say("runner.no_git_facts").Because(err))
	}
	r.checkout = watch
	r.evaluator.checkout.Store(watch)
}

// gitFacts is nil outside a checkout, and when git failed: half the facts would mislead.
func (r *run) gitFacts() *core.GitFacts {
	if r.checkout == nil {
		return nil
	}
	facts, err := r.checkout.Facts(context.WithoutCancel(r.ctx))
	if err != nil {
		r.troubles.addAlways(core.Say("runner.no_git_facts").Because(err))
		return nil
	}
	return r.shownFacts(facts)
}

func (r *run) shownFacts(facts core.GitFacts) *core.GitFacts {
	r.shortenSubjects(facts.Commits)
	r.shortenSubjects(facts.AlsoPushed)
	r.noteGitIntent(&facts)
	return &facts
}

func (r *run) shortenSubjects(commits []core.Commit) {
	for i := range commits {
		commits[i].Subject = r.secrets.line(commits[i].Subject)
	}
}
