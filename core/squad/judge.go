package squad

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/judge"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// maxJudgements bounds the judge's runs for one squad, also when its tokens have no price.
	maxJudgements = 30
	// judgeShares divides a judge's max_cost: one decision may spend one such share.
	judgeShares = 5
	// leastForJudge is the least that is worth starting a judge for.
	leastForJudge core.Dollars = 0.01
)

// assignJudge tells a run what its job's judge may allow, and records that on the run.
func assignJudge(job *core.Job, run *core.Run, assignment *core.Assignment) {
	if run.JudgeRules = nil; job.Judge == nil {
		return
	}
	assignment.JudgeMayAllow = job.Judge.MayAllow
	for _, rule := range job.Judge.MayAllow {
		run.JudgeRules = append(run.JudgeRules, rule.Text)
	}
}

// PassOn takes a request that has just been routed to the parent or the judge that now has it. It stops the run of a
// judge that has had its time.
func PassOn(tx *txn.Tx, request core.Request) {
	switch {
	case len(request.Parents) > 0:
		AnswerAwaits(tx, request.Parents[0].Run)
	case request.IsWithJudge():
		if err := beginJudge(tx, request); err != nil {
			approval.Judged(tx, request, core.Judgement{Failure: config.PhraseOf(err)})
		}
	case request.WasJudged():
		if judging, found := tx.Runs().Get(request.Judgement.Run); found {
			Stop(tx, judging, request.Judgement.Failure)
		}
	}
}

// beginJudge queues the run that decides a request, on the machine of the run that asks.
func beginJudge(tx *txn.Tx, request core.Request) error {
	asker, _ := tx.Runs().Get(request.Run)
	job, err := judgedJob(tx, asker)
	if err != nil {
		return err
	}
	allowance, err := allowanceForJudge(tx, asker.Squad, job.Judge.MaxCost)
	if err != nil {
		return err
	}
	mask := tx.Config.Mask
	prompt, err := judge.Prompt(
		mask(job.Steps[asker.Step].Prompt), mask(job.Judge.Guidance), request.Action, tx.Preferences.Language)
	if err != nil {
		return err
	}
	judging := Begin(tx, Trigger{
		Cause: core.ByJudge, NotAfter: request.Judgement.Until,
		Conversation: &Conversation{Agent: job.Judge.Agent, Model: job.Judge.Model, Host: asker.Host},
		Params:       core.RunParams{Prompt: prompt, MaxCost: allowance, Judges: request.ID},
	})
	request.Judgement.Run, request.Judgement.Cost = judging.ID, allowance
	tx.Requests().Put(request)
	return nil
}

// judgedJob gives a run's job as it is in force, provided that its judge still has every rule that the run began with.
// Only the runner could tell which of them covers an action.
func judgedJob(tx *txn.Tx, asker core.Run) (*core.Job, error) {
	job, err := definition.InForce(tx, asker)
	switch {
	case err != nil:
		return nil, err
	case job.Judge == nil:
		return nil, core.Say("judge.removed")
	}
	for _, text := range asker.JudgeRules {
		if !slices.ContainsFunc(job.Judge.MayAllow, func(rule core.Rule) bool { return rule.Text == text }) {
			return nil, core.Say("judge.narrowed")
		}
	}
	return job, nil
}

// allowanceForJudge gives the most that the next decision for a squad may cost.
func allowanceForJudge(tx *txn.Tx, squad core.RunID, maxCost core.Dollars) (core.Dollars, error) {
	left, count := maxCost, 0
	for run := range tx.Runs().In(core.RunsOfSquad(squad)) {
		for request := range tx.Requests().In(core.JudgedRequestsOfRun(run.ID)) {
			left -= request.Judgement.Cost
			count++
		}
	}
	switch {
	case count >= maxJudgements:
		return 0, core.Say("judge.too_many").Counting(maxJudgements)
	case left < min(leastForJudge, maxCost):
		return 0, core.Say("judge.spent").WithMoney("Amount", maxCost)
	}
	return min(left, max(maxCost/judgeShares, leastForJudge)), nil
}

// finishJudge gives the result of a judge's run to its request, unless that has been settled or has moved on.
func finishJudge(tx *txn.Tx, run core.Run) {
	request, found := tx.Requests().Get(run.Params.Judges)
	if !found || request.Judgement == nil {
		return
	}
	asker, _ := tx.Runs().Get(request.Run)
	judgement := judge.Read(run.Summary)
	switch _, err := judgedJob(tx, asker); {
	case !request.IsWithJudge():
		request.Judgement.Cost = run.Cost.Dollars
		tx.Requests().Put(request)
		return
	case err != nil:
		judgement = core.Judgement{Failure: config.PhraseOf(err)}
	case run.Status != core.RunDone:
		judgement = core.Judgement{Failure: run.Reason}
	case run.Cost.Dollars > run.Allowance:
		judgement = core.Judgement{Failure: core.Say("runner.over_budget").WithMoney("Limit", run.Allowance)}
	}
	judgement.Run, judgement.Cost = run.ID, run.Cost.Dollars
	approval.Judged(tx, request, judgement)
}

// payerOf names the job whose cost a run adds to. A judge's is the job that it decides for.
func payerOf(tx *txn.Tx, run core.Run) string {
	if request, found := tx.Requests().Get(run.Params.Judges); found {
		return request.Job
	}
	return run.Job
}
