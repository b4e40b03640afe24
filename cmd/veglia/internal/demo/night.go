package demo

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/daemon"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/locales"
)

// answerUnits is how long the viewer has to press a button, in multiples of night.pauseUnit.
const answerUnits = 12

// night narrates the demo on the console, and moves the daemon's clock from one job to the next.
type night struct {
	*daemon.Daemon
	config  *config.Config
	clock   *clock.Clock
	console *terminal
	printer locales.Printer
	project project
	// setting says what this machine can show.
	setting core.Phrase
	// pauseUnit is the unit of the pauses that give the viewer time to read.
	pauseUnit time.Duration
	// fix is the change that fixer left. Without git it is zero.
	fix core.ChangeID
}

func (n *night) playAll(ctx context.Context) error {
	for _, part := range []func(context.Context) error{n.evening, n.unasked, n.asked, n.failure, n.morning, n.review} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return n.narrate(ctx, core.Say("demo.end"), 0)
}

func (n *night) evening(ctx context.Context) error {
	err := n.waitUntil(ctx, func(tx *core.Tx) bool { return !tx.ReportState().Get().Claimed.IsZero() })
	return errors.Join(err, n.narrate(ctx, core.Say("demo.evening"), 3), n.narrate(ctx, n.setting, 4))
}

// unasked shows the job that needs no card.
func (n *night) unasked(ctx context.Context) error {
	if err := n.advanceToJob(ctx, fixer, core.Say("demo.fixer")); err != nil {
		return err
	}
	run, err := n.awaitEnd(ctx, fixer)
	if err != nil {
		return err
	}
	if run.Status != core.RunDone {
		return cutShort(run)
	}
	log, err := os.ReadFile(n.config.LogFile(run.ID))
	if err != nil {
		return err
	}
	words := core.Say("demo.log")
	if n.project.hasGit {
		n.fix, words = run.Change, core.Say("demo.verified")
	}
	// The temporary folder's name would fill half of each line.
	short := strings.ReplaceAll(string(log), n.project.folder, "…")
	return n.narrate(ctx, words, 6, core.TextBlock(core.Preformatted, strings.TrimSpace(short)))
}

// asked shows the job that needs the owner. Its request expires unless the viewer answers.
func (n *night) asked(ctx context.Context) error {
	words := core.Say("demo.updater_installs")
	if n.project.hasGit {
		words = core.Say("demo.updater_pushes")
	}
	if err := n.advanceToJob(ctx, updater, words); err != nil {
		return err
	}
	request, err := n.awaitCard(ctx, updater)
	if err != nil {
		return err
	}
	isSettled := func(tx *core.Tx) bool { return tx.Requests().Count(core.OpenRequests) == 0 }
	isAnswered, err := n.invite(ctx, core.Say("demo.your_turn"), isSettled)
	if err == nil && !isAnswered {
		err = n.narrate(ctx, core.Say("demo.asleep"), 2)
		n.clock.Set(request.Deadline)
		// After the clock jumps, the engine waits some seconds for late answers before it expires a request.
		// Moving the clock on skips that wait.
		err = errors.Join(err, n.waitUntil(ctx, func(tx *core.Tx) bool {
			n.clock.Set(n.clock.Now().Add(2 * time.Second))
			return isSettled(tx)
		}))
	}
	if err == nil {
		_, err = n.awaitEnd(ctx, updater)
	}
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
	return n.waitUntilPrinted(ctx, func(tx *core.Tx) bool {
		_, written := core.First(tx.Diary().Newest())
		return written
	})
}

// review has fixer's change read and merged, unless the viewer has done something else with it.
func (n *night) review(ctx context.Context) error {
	if !n.project.hasGit {
		return nil
	}
	if err := n.havePressed(ctx, core.PressDiff, core.Say("demo.diff")); err != nil {
		return err
	}
	if err := n.havePressed(ctx, core.PressMerge, core.Say("demo.merge")); err != nil {
		return err
	}
	var fix core.Change
	if err := n.waitUntilPrinted(ctx, func(tx *core.Tx) bool {
		fix, _ = tx.Changes().Get(n.fix)
		return fix.Pending == nil && (fix.Status != core.ChangeWaiting || !fix.Reason.IsZero() || fix.InUse)
	}); err != nil || fix.Status != core.ChangeMerged {
		return err
	}
	history, err := n.project.history(ctx)
	if err != nil {
		return err
	}
	words := core.Say("demo.merged").With("File", draftFile)
	return n.narrate(ctx, words, 2, core.TextBlock(core.Preformatted, history))
}

// havePressed asks the viewer to press a button of fixer's change, and presses it if they do not.
func (n *night) havePressed(ctx context.Context, verb core.Verb, words core.Phrase) error {
	var press core.Press
	isOver := func(tx *core.Tx) bool {
		fix, _ := tx.Changes().Get(n.fix)
		press = view.Press(verb, fix)
		return n.console.wasPressed(press) || !fix.Allows(core.ActionMerge)
	}
	var button shownButton
	var over, isShown bool
	err := n.waitUntil(ctx, func(tx *core.Tx) bool {
		over = isOver(tx)
		button, isShown = n.console.buttonFor(press)
		return over || isShown
	})
	if over || err != nil {
		return err
	}
	over, err = n.invite(ctx, words.With("Button", button.Label), isOver)
	if err == nil && !over {
		err = n.console.press(button)
	}
	if err != nil {
		return err
	}
	return n.waitUntilPrinted(ctx, isOver)
}
