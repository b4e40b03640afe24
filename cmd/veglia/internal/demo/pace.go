package demo

import (
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

const (
	// stuckAfter ends a demo in which something never happens.
	stuckAfter   = time.Minute
	pollInterval = 50 * time.Millisecond
)

var owner = api.Caller{Role: api.AsOwner, Actor: core.Actor{Name: "demo", Via: core.Console}}

// advanceToJob announces a job, and moves the clock to its slot.
func (n *night) advanceToJob(ctx context.Context, name string, words core.Phrase) error {
	job, _ := n.config.Job(name)
	slot := job.Schedule.Next(n.clock.Now())
	err := n.narrate(ctx, words.With("Time", n.printer.Clock(slot)), 3)
	n.clock.Set(slot)
	return err
}

// awaitCard waits for a job's request to be shown. A job that ends first has none to show.
func (n *night) awaitCard(ctx context.Context, job string) (request core.Request, err error) {
	var run core.Run
	err = n.waitUntilPrinted(ctx, func(tx *core.Tx) bool {
		run, _ = core.First(tx.Runs().NewestIn(core.RunsOfJob(job)))
		request, _ = core.First(tx.Requests().In(core.RequestsOfRun(run.ID)))
		return request.ID != "" || run.ID != 0 && run.Status.HasEnded()
	})
	if err == nil && request.ID == "" {
		err = cutShort(run)
	}
	return request, err
}

func cutShort(run core.Run) error {
	return core.Say("demo.cut_short").With("Job", run.Job).WithPhrase("Reason", run.Reason)
}

// invite gives the viewer some time to do something, and reports whether they did.
func (n *night) invite(ctx context.Context, words core.Phrase, isDone func(*core.Tx) bool) (done bool, _ error) {
	wait := answerUnits * n.pauseUnit
	if err := n.narrate(ctx, words.WithDuration("Wait", wait), 0); err != nil {
		return false, err
	}
	deadline := time.Now().Add(wait)
	err := n.waitUntil(ctx, func(tx *core.Tx) bool {
		done = isDone(tx)
		return done || time.Now().After(deadline)
	})
	return done, err
}

func (n *night) awaitEnd(ctx context.Context, job string) (run core.Run, err error) {
	err = n.waitUntilPrinted(ctx, func(tx *core.Tx) bool {
		run, _ = core.First(tx.Runs().NewestIn(core.RunsOfJob(job)))
		return run.ID != 0 && run.Status.HasEnded()
	})
	return run, err
}

// waitUntilPrinted waits for a condition, and then for the console to have printed every notice that is due.
func (n *night) waitUntilPrinted(ctx context.Context, holds func(*core.Tx) bool) error {
	if err := n.waitUntil(ctx, holds); err != nil {
		return err
	}
	time.Sleep(n.pauseUnit / 2)
	return n.waitUntil(ctx, func(*core.Tx) bool {
		status, err := api.GetStatus.Call(ctx, n.API, owner, api.None{})
		return err != nil || status.Outbox == status.Held
	})
}

func (n *night) waitUntil(ctx context.Context, holds func(*core.Tx) bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stuckAfter, core.Say("demo.stuck"))
	defer cancel()
	for {
		if held, err := core.Read(n.Store, holds); held || err != nil {
			return err
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (n *night) narrate(ctx context.Context, words core.Phrase, pauseUnits int, more ...core.Block) error {
	blocks := append([]core.Block{core.TextBlock(core.Quote, n.printer.Say(words))}, more...)
	if _, err := n.console.Send(ctx, core.Envelope{Message: core.Message{Blocks: blocks}}); err != nil {
		return err
	}
	return sleep(ctx, time.Duration(pauseUnits)*n.pauseUnit)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
