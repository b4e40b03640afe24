package demo

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/daemon"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/locales"
)

const (
	// answerUnits is how long the viewer has to answer the first card, in multiples of night.pauseUnit.
	answerUnits = 25
	// stuckAfter ends a demo in which something never happens.
	stuckAfter   = time.Minute
	pollInterval = 50 * time.Millisecond
)

// demoOwner answers in place of the viewer.
var demoOwner = api.Caller{Role: api.AsOwner, Actor: core.Actor{Name: "demo", Via: core.Console}}

// night narrates the demo on the console, and moves the daemon's clock from one job to the next.
type night struct {
	*daemon.Daemon
	config  *config.Config
	clock   *clock.Clock
	console core.Transport
	printer locales.Printer
	// pauseUnit is the unit of the pauses that give the viewer time to read.
	pauseUnit time.Duration
}

func (n *night) playAll(ctx context.Context) error {
	for _, part := range []func(context.Context) error{n.evening, n.answered, n.unanswered, n.failure, n.morning} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (n *night) evening(ctx context.Context) error {
	err := n.waitUntil(ctx, func(tx *core.Tx) bool { return !tx.ReportState().Get().Claimed.IsZero() })
	return errors.Join(err, n.narrate(ctx, core.Say("demo.evening"), 5))
}

// answered shows the job whose reads are allowed, and whose edit waits for the viewer's answer.
func (n *night) answered(ctx context.Context) error {
	if err := n.advanceToJob(ctx, fixer, core.Say("demo.fixer")); err != nil {
		return err
	}
	request, err := n.awaitCard(ctx, fixer)
	if err != nil {
		return err
	}
	if err := n.narrate(ctx, core.Say("demo.your_turn").WithDuration("Wait", answerUnits*n.pauseUnit), 0); err != nil {
		return err
	}
	deadline := time.Now().Add(answerUnits * n.pauseUnit)
	if err := n.waitUntil(ctx, func(tx *core.Tx) bool {
		return tx.Requests().Count(core.OpenRequests) == 0 || time.Now().After(deadline)
	}); err != nil {
		return err
	}
	allow := api.Answer{ID: string(request.ID), Answer: core.Answer{Outcome: core.Allowed}}
	_, err = api.AnswerRequest.Call(ctx, n.API, demoOwner, allow)
	if err != nil && !errors.Is(err, api.ErrSettled) {
		return err
	}
	run, err := n.awaitEnd(ctx, fixer)
	if err != nil {
		return err
	}
	log, err := os.ReadFile(n.config.LogFile(run.ID))
	if err != nil {
		return err
	}
	return n.narrate(ctx, core.Say("demo.log"), 6, core.TextBlock(core.Preformatted, string(log)))
}

// unanswered shows the job whose request expires.
func (n *night) unanswered(ctx context.Context) error {
	if err := n.advanceToJob(ctx, updater, core.Say("demo.updater")); err != nil {
		return err
	}
	request, err := n.awaitCard(ctx, updater)
	if err != nil {
		return err
	}
	if err := n.narrate(ctx, core.Say("demo.asleep"), 5); err != nil {
		return err
	}
	n.clock.Set(request.Deadline)
	// After the clock jumps, the engine waits some seconds for late answers before it expires a request.
	// Moving the clock on skips that wait.
	if err := n.waitUntil(ctx, func(tx *core.Tx) bool {
		n.clock.Set(n.clock.Now().Add(2 * time.Second))
		return tx.Requests().Count(core.OpenRequests) == 0
	}); err != nil {
		return err
	}
	_, err = n.awaitEnd(ctx, updater)
	return err
}

func (n *night) failure(ctx context.Context) error {
	if err := n.advanceToJob(ctx, backup, core.Say("demo.backup")); err != nil {
		return err
	}
	_, err := n.awaitEnd(ctx, backup)
	return err
}

func (n *night) morning(ctx context.Context) error {
	at := n.config.Preferences.ReportAt.Next(n.clock.Now().In(n.config.Preferences.Zone))
	if err := n.narrate(ctx, core.Say("demo.morning").With("Time", n.printer.Clock(at)), 2); err != nil {
		return err
	}
	n.clock.Set(at)
	if err := n.waitUntilPrinted(ctx, func(tx *core.Tx) bool {
		_, written := core.First(tx.Diary().Newest())
		return written
	}); err != nil {
		return err
	}
	return n.narrate(ctx, core.Say("demo.end"), 0)
}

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
		err = core.Say("demo.cut_short").With("Job", job).WithPhrase("Reason", run.Reason)
	}
	return request, err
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
		status, err := api.GetStatus.Call(ctx, n.API, demoOwner, api.None{})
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
