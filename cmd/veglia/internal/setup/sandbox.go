package setup

import (
	"context"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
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
	if w.preset.commits() && !w.NoSandbox {
		w.registries = registryRules(ctx, w.Dir)
	}
	return ctx.Err()
}

// allowRules gives the preset's rules as this machine can enforce them.
func (p Plan) allowRules() []string {
	// A config that fails to start for want of a sandbox says to turn it off, which must then be all that it takes.
	if p.NoSandbox || p.Sandbox.Level == core.LevelNone {
		return slices.DeleteFunc(slices.Clone(p.preset.allow), func(text string) bool { return text == rule.Local })
	}
	return slices.Concat(p.preset.allow, p.registries)
}
