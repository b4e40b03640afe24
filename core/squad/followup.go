package squad

import (
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/txn"
)

// The limits of follow-ups.
const (
	// MaxFollowUps bounds those that one job has waiting, and MaxChain how many can follow each other.
	MaxFollowUps = 3
	MaxChain     = 3
	// MaxFollowUpDelay is how far ahead one can be.
	MaxFollowUpDelay = 7 * 24 * time.Hour
)

// SetFollowUp queues a later, unattended squad with the agent and the rules of the run that asks.
func SetFollowUp(tx *txn.Tx, run core.Run, call core.FollowUpCall) (core.Run, error) {
	job, err := definition.Of(tx, run)
	if err != nil {
		return core.Run{}, err
	}
	at := call.At
	if at.IsZero() {
		at = tx.Now.Add(call.In)
	}
	waiting := 0
	for other := range tx.Runs().In(core.UnfinishedRunsOfJob(job.Name)) {
		if other.Cause == core.ByFollowUp && other.Status == core.RunQueued {
			waiting++
		}
	}
	switch {
	case run.Parent != 0:
		// A follow-up has the job's whole delegation, which a child may not.
		return core.Run{}, core.Say("error.follow_up_child")
	case strings.TrimSpace(call.Prompt) == "":
		return core.Run{}, core.Say("error.no_text")
	case !at.After(tx.Now) || at.Sub(tx.Now) > MaxFollowUpDelay:
		return core.Run{}, core.Say("error.follow_up_time").WithDuration("Max", MaxFollowUpDelay)
	case waiting >= MaxFollowUps:
		return core.Run{}, core.Say("error.follow_up_many").Counting(MaxFollowUps)
	case run.FollowUps >= MaxChain:
		return core.Run{}, core.Say("error.follow_up_chain").Counting(MaxChain)
	}
	next := Begin(tx, Trigger{
		Cause: core.ByFollowUp, Job: job, Definition: run.Definition, Step: run.Step,
		NotBefore: at, FollowUps: run.FollowUps + 1, Params: core.RunParams{Prompt: call.Prompt},
	})
	tx.Log(core.Event{Kind: core.FollowUpSet, Job: job.Name, Run: next.ID})
	return next, nil
}
