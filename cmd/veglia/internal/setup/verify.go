package setup

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/daemon"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/preset"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// tryTests makes the test command the job's verify, unless it fails where a night would run it. It is never tried
// outside a sandbox, since it may be only a guess, in a project that the owner has not read.
func (w *Wizard) tryTests(ctx context.Context) error {
	if !w.preset.Commits() {
		return nil
	}
	if w.Tests == "" {
		w.paragraph(core.Say("setup.no_tests"))
		w.sayIfLandsUnverified()
		return nil
	}
	w.setup = preset.GuessSetup(w.Dir)
	if w.TestsTimeout == 0 || w.NoSandbox || w.Sandbox.Level == core.LevelNone {
		w.paragraph(core.Say("setup.tests_untried").With("Command", w.Tests))
		return nil
	}
	w.paragraph(core.Say("setup.trying_tests").With("Command", w.Tests).WithDuration("Limit", w.TestsTimeout))
	verification, err := w.verifyOnce(ctx)
	if _, isInvalid := errors.AsType[*config.Invalid](err); isInvalid {
		return err
	}
	switch {
	case ctx.Err() != nil:
		return core.Say("setup.interrupted")
	case err != nil:
		w.say(config.PhraseOf(err))
	case !verification.Passed:
		w.print(literal.Prose(verification.Failing))
	default:
		w.say(core.Say("setup.tests_passed"))
		return nil
	}
	w.testsFailed = true
	w.say(core.Say("setup.tests_failed"))
	w.sayIfLandsUnverified()
	return nil
}

func (w *Wizard) sayIfLandsUnverified() {
	if w.preset.Land != core.LandReview {
		w.say(core.Say("setup.lands_unverified"))
	}
}

// verifyOnce runs the plan's verify with a temporary data folder, beside which a daemon may be running.
func (w *Wizard) verifyOnce(ctx context.Context) (core.Verification, error) {
	draft, _, err := w.parse(w.Plan)
	if err != nil {
		return core.Verification{}, err
	}
	plan := w.Plan
	if plan.DataDir, err = os.MkdirTemp("", "veglia-init-"); err != nil {
		return core.Verification{}, err
	}
	// What cannot be removed is left to the system, with its other temporary files.
	defer func() { _ = safefile.RemoveAll(plan.DataDir) }()
	scratch, _, err := w.parse(plan)
	if err != nil {
		return core.Verification{}, err
	}
	scratch.Protected.Private = append(scratch.Protected.Private, draft.Protected.Private...)
	slog.SetDefault(slog.New(slog.DiscardHandler))
	return daemon.TryVerify(ctx, scratch, os.Environ(), w.TestsTimeout)
}
