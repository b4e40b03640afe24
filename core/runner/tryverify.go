package runner

import (
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies"
)

// TryVerify runs a job's setup and verify commands as a landing would, on the commit at which its next change would
// begin. The job has one step. Each command gets the time limit. An error means that they could not be run.
func (r *Runner) TryVerify(ctx context.Context, job *core.Job, limit time.Duration) (core.Verification, error) {
	const id = 1
	step := job.Steps[0]
	trial := newRun(id, core.Assignment{
		Job: job.Name, Dir: job.Dir, Rules: step.Rules, Sandbox: step.Sandbox,
		Timeout: limit, IdleTimeout: limit,
		Copy: &core.CopyAssignment{CopySettings: job.Copy, Change: id, JobRules: step.Rules},
	}, r)
	defer trial.cancel(nil)
	defer context.AfterFunc(ctx, func() { trial.halt(interrupted()) })()
	trial.log.open(trial.config.LogFile(id), trial.config.Preferences.Zone)
	defer trial.closeLog()
	if err := trial.resolveDir(); err != nil {
		return core.Verification{}, trial.phraseOf(err)
	}
	start, err := copies.FindStart(ctx, trial.copySpec())
	if err != nil {
		return core.Verification{}, err
	}
	return trial.verify(start.Commit)
}
