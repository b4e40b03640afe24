package setup

import (
	"context"
	"os"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/preset"
)

// askSandbox says what this machine's sandbox lacks. Where there is none, it offers to do without.
func (w *Wizard) askSandbox(ctx context.Context) (err error) {
	switch {
	case w.NoSandbox:
	case w.Sandbox.Level == core.LevelFiles:
		w.paragraph(core.Say("setup.sandbox_files").WithPhrase("Problem", w.Sandbox.Problem))
	case w.Sandbox.Level == core.LevelNone:
		w.paragraph(core.Say("setup.sandbox_none").WithPhrase("Problem", w.Sandbox.Problem))
		if w.NoSandbox, err = w.Confirm(ctx, core.Say("setup.ask_no_sandbox")); err == nil && !w.NoSandbox {
			w.say(core.Say("setup.sandbox_needed"))
		}
	}
	return err
}

// findRegistries lets a job that builds and tests install its dependencies with nobody there to answer.
func (w *Wizard) findRegistries(ctx context.Context) error {
	if w.preset.Commits() && !w.NoSandbox {
		w.registries = preset.RegistryRules(ctx, w.Dir, os.Environ())
	}
	return ctx.Err()
}
