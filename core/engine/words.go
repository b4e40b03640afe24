package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/interpret"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// The bounds on reading a sentence. report.prose may lower the first two.
const (
	wordsWait                = 30 * time.Second
	wordsCost   core.Dollars = 0.10
	wordsAtOnce              = 3
)

// ErrNoModel says that the config has no model that could read a sentence.
var ErrNoModel = core.Say("words.no_model")

// Interpret has the model that writes the report's prose find the command which a sentence means, and waits for it.
// It carries nothing out.
func (e *Engine) Interpret(ctx context.Context, sentence string) (interpret.Meaning, error) {
	cfg := e.parts.Live.Current()
	switch {
	case cfg.Prose == nil:
		return interpret.Meaning{}, ErrNoModel
	case literal.Length(sentence) > interpret.MaxSentence:
		return interpret.Meaning{}, core.Say("words.too_long").Counting(interpret.MaxSentence)
	}
	prompt := interpret.Prompt(cfg, sentence, e.parts.Clock.Now().In(cfg.Preferences.Zone))
	wait := min(cfg.Prose.Wait, wordsWait)
	var run core.Run
	err := e.Transact(func(tx *txn.Tx) error {
		if err := e.checkMayInterpret(tx); err != nil {
			return err
		}
		run = squad.Begin(tx, squad.Trigger{
			Cause: core.ByWords, NotAfter: tx.Now.Add(wait),
			Conversation: &squad.Conversation{Agent: cfg.Prose.Agent, Model: cfg.Prose.Model},
			Params:       core.RunParams{Prompt: prompt, MaxCost: min(cmp.Or(cfg.Prose.MaxCost, wordsCost), wordsCost)},
		})
		return nil
	})
	if err == nil {
		run, err = e.awaitEnd(ctx, run, core.Say("words.late").WithDuration("Wait", wait))
	}
	if err != nil {
		return interpret.Meaning{}, err
	}
	if run.Status != core.RunDone {
		return interpret.Meaning{}, core.Say("words.no_answer").WithPhrase("Why", run.Reason)
	}
	return interpret.Read(cfg, run.Summary)
}

func (e *Engine) checkMayInterpret(tx *txn.Tx) error {
	if reason, isBlocked := e.parts.Troubles.Blocking(); isBlocked {
		return core.Say("words.no_answer").WithPhrase("Why", reason)
	}
	if tx.Pause().Get().All || e.IsHalted() {
		return core.Say("words.paused")
	}
	reading := 0
	for run := range tx.Runs().In(core.UnfinishedRunsOfJob("")) {
		if run.Cause == core.ByWords && run.Stopping.IsZero() {
			reading++
		}
	}
	if reading >= wordsAtOnce {
		return core.Say("words.busy")
	}
	return nil
}

// awaitEnd gives a run of this machine once it has ended. When its NotAfter comes first, or ctx ends, the run is
// stopped for the reason late, and is given with that Reason.
func (e *Engine) awaitEnd(ctx context.Context, run core.Run, late core.Phrase) (core.Run, error) {
	// Nothing signals the end of a run that admission gives up.
	const recheck = 200 * time.Millisecond
	for ctx.Err() == nil && e.parts.Clock.Now().Before(run.NotAfter) {
		_, ended := e.runners.live()
		stored, err := query(e, func(tx *txn.Tx) (core.Run, error) { return tx.Run(run.ID) })
		if err != nil || stored.Status.HasEnded() {
			return stored, err
		}
		e.parts.Clock.Sleep(ctx, core.Earliest(e.parts.Clock.Now().Add(recheck), run.NotAfter), ended)
	}
	run.Reason = late
	return run, cmp.Or(e.Transact(func(tx *txn.Tx) error {
		squad.Stop(tx, run, late)
		return nil
	}), ctx.Err())
}
