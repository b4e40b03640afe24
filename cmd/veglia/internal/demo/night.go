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
	// answerBeats is how long the person at the keyboard has for the first card.
	answerBeats = 25
	// stuckAfter ends a demo in which something never happens.
	stuckAfter = time.Minute
	glance     = 50 * time.Millisecond
)

// demoOwner answers in place of the viewer.
var demoOwner = api.Caller{Role: api.AsOwner, Actor: core.Actor{Name: "demo", Via: core.Console}}

// night is the narrator, who also moves the clock.
type night struct {
	*daemon.Daemon
	config  *config.Config
	clock   *clock.Clock
	console core.Transport
	printer locales.Printer
	// beat is the unit of the pauses that let a person read.
	beat time.Duration
}

func (n *night) play(ctx context.Context) error {
	for _, act := range []func(context.Context) error{n.evening, n.answered, n.unanswered, n.failure, n.morning} {
		if err := act(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (n *night) evening(ctx context.Context) error {
	err := n.until(ctx, func(tx *core.Tx) bool { return !tx.ReportState().Get().Claimed.IsZero() })
	return errors.Join(err, n.narrate(ctx, core.Say("demo.evening"), 5))
}

// answered is the job whose reads pass, and whose edit waits for the keyboard.
func (n *night) answered(ctx context.Context) error {
	if err := n.reach(ctx, fixer, core.Say("demo.fixer")); err != nil {
		return err
	}
	request, err := n.awaitCard(ctx, fixer)
	if err != nil {
		return err
	}
	if err := n.narrate(ctx, core.Say("demo.your_turn").WithDuration("Wait", answerBeats*n.beat), 0); err != nil {
		return err
	}
	patience := time.Now().Add(answerBeats * n.beat)
	if err := n.until(ctx, func(tx *core.Tx) bool {
		return tx.Requests().Count(core.OpenRequests) == 0 || time.Now().After(patience)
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

// unanswered is the job whose request runs out.
func (n *night) unanswered(ctx context.Context) error {
	if err := n.reach(ctx, updater, core.Say("demo.updater")); err != nil {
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
	// After a jump the engine first gives the chats some seconds to catch up. Hurry through them.
	if err := n.until(ctx, func(tx *core.Tx) bool {
		n.clock.Set(n.clock.Now().Add(2 * time.Second))
		return tx.Requests().Count(core.OpenRequests) == 0
	}); err != nil {
		return err
	}
	_, err = n.awaitEnd(ctx, updater)
	return err
}

func (n *night) failure(ctx context.Context) error {
	if err := n.reach(ctx, backup, core.Say("demo.backup")); err != nil {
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
	if err := n.settle(ctx, func(tx *core.Tx) bool {
		_, written := core.First(tx.Diary().Newest())
		return written
	}); err != nil {
		return err
	}
	return n.narrate(ctx, core.Say("demo.end"), 0)
}

// reach announces a job, and moves the clock to its slot.
func (n *night) reach(ctx context.Context, name string, words core.Phrase) error {
	job, _ := n.config.Job(name)
	slot := job.Schedule.Next(n.clock.Now())
	err := n.narrate(ctx, words.With("Time", n.printer.Clock(slot)), 3)
	n.clock.Set(slot)
	return err
}

// awaitCard waits for a job's request to be shown. A job that ends first has none to show.
func (n *night) awaitCard(ctx context.Context, job string) (request core.Request, err error) {
	var run core.Run
	err = n.settle(ctx, func(tx *core.Tx) bool {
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
	err = n.settle(ctx, func(tx *core.Tx) bool {
		run, _ = core.First(tx.Runs().NewestIn(core.RunsOfJob(job)))
		return run.ID != 0 && run.Status.HasEnded()
	})
	return run, err
}

// settle is until, and then waits for the console to have printed all that followed.
func (n *night) settle(ctx context.Context, holds func(*core.Tx) bool) error {
	if err := n.until(ctx, holds); err != nil {
		return err
	}
	time.Sleep(n.beat / 2)
	return n.until(ctx, func(*core.Tx) bool {
		status, err := api.GetStatus.Call(ctx, n.API, demoOwner, api.None{})
		return err != nil || status.Outbox == status.Held
	})
}

func (n *night) until(ctx context.Context, holds func(*core.Tx) bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stuckAfter, core.Say("demo.stuck"))
	defer cancel()
	for {
		if held, err := core.Read(n.Store, holds); held || err != nil {
			return err
		}
		if err := pause(ctx, glance); err != nil {
			return err
		}
	}
}

func (n *night) narrate(ctx context.Context, words core.Phrase, beats int, more ...core.Block) error {
	blocks := append([]core.Block{core.TextBlock(core.Quote, n.printer.Say(words))}, more...)
	if _, err := n.console.Send(ctx, core.Envelope{Message: core.Message{Blocks: blocks}}); err != nil {
		return err
	}
	return pause(ctx, time.Duration(beats)*n.beat)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
