package setup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/preset"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// Wizard is one use of veglia init.
type Wizard struct {
	Plan
	*Dialogue
	// Types are the chats and the agents to choose from.
	Types config.Types
	// Path is the config to write, and Force lets it replace one without asking.
	Path  string
	Force bool
	// Wait is how long the owner has to pair, and then to tap. Zero leaves both out.
	Wait time.Duration
	// TestsTimeout bounds the trial of the project's tests. Zero leaves it out.
	TestsTimeout time.Duration
}

// Write asks what the plan lacks, and saves the config and the token.
func (w *Wizard) Write(ctx context.Context) (*config.Config, error) {
	old, err := os.ReadFile(w.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unusable(w.Path, err)
	}
	if len(old) > 0 {
		if err := w.agreeToReplace(ctx); err != nil {
			return nil, err
		}
	}
	if w.DataDir != "" {
		if w.DataDir, err = absolute(w.DataDir); err != nil {
			return nil, err
		}
	}
	if err := w.interview(ctx); err != nil {
		return nil, err
	}
	draft, text, err := w.parse(w.Plan)
	if err != nil {
		return nil, err
	}
	if err := w.save(draft, string(text), old); err != nil {
		return nil, err
	}
	return draft.Reload()
}

// parse gives the config that a plan becomes, and its file's content.
func (w *Wizard) parse(plan Plan) (*config.Config, []byte, error) {
	text, err := plan.text(w.Types, w.printer.Say)
	if err != nil {
		return nil, nil, err
	}
	parsed, err := config.Parse(w.Path, text, w.Types, config.Options{})
	return parsed, text, err
}

// agreeToReplace fails unless the old config may be replaced. The new one then keeps the old data folder,
// with its history and its owners, unless a flag names another.
func (w *Wizard) agreeToReplace(ctx context.Context) (err error) {
	if !w.Force {
		if w.Force, err = w.Confirm(ctx, core.Say("setup.ask_replace").With("Path", w.Path)); err != nil {
			return err
		}
	}
	if !w.Force {
		return core.Say("setup.exists").With("Path", w.Path)
	}
	if old, err := config.LoadOutline(w.Path); err == nil && w.DataDir == "" {
		w.DataDir = old.DataDir
	}
	return nil
}

func (w *Wizard) save(draft *config.Config, text string, old []byte) error {
	if len(old) > 0 {
		// The copy goes in the data folder, which agents may not read, because it may hold tokens.
		kept := filepath.Join(draft.DataDir, time.Now().Format("config-2006-01-02-150405.000.yaml"))
		if err := safefile.WritePrivate(kept, string(old)); err != nil {
			return unusable(kept, err)
		}
		w.paragraph(core.Say("setup.kept").With("Path", kept))
	}
	if err := w.saveTokens(draft); err != nil {
		return unusable(draft.SecretsFile(), err)
	}
	if err := safefile.WritePrivate(draft.Path, text); err != nil {
		return unusable(draft.Path, err)
	}
	w.paragraph(core.Say("setup.written").With("Path", draft.Path))
	if len(w.tokens) > 0 {
		w.say(core.Say("setup.token_saved").With("Path", draft.SecretsFile()))
	}
	return nil
}

// unusable adds the fix to an error of the file system. An error that is a phrase already has one.
func unusable(path string, err error) error {
	if _, hasFix := errors.AsType[core.Phrase](err); hasFix {
		return err
	}
	return core.Say("setup.unusable").With("Path", path).With("Cause", err.Error())
}

// SayWhatIsNext tells when the first run is, and what must be true by then.
func (w *Wizard) SayWhatIsNext(cfg *config.Config) {
	w.paragraph(firstRun(cfg))
	w.say(core.Say("setup.need_daemon"))
	w.say(core.Say("setup.need_awake"))
	if installed, _ := preset.InstalledAgents(w.Types); slices.Contains(installed, w.Agent) {
		w.say(core.Say("setup.need_login").With("Agent", w.Agent))
	} else {
		w.say(core.Say("setup.need_agent").With("Agent", w.Agent))
	}
	if w.preset.Land == core.LandPR {
		w.say(core.Say("setup.need_forge"))
	}
	w.say(core.Say("setup.try_now").With("Job", cfg.Jobs[0].Name))
}

func firstRun(cfg *config.Config) core.Phrase {
	job := cfg.Jobs[0]
	slot := job.Schedule.Next(time.Now()).In(cfg.Preferences.Zone)
	reportAt := cfg.Preferences.ReportAt.Next(slot)
	return core.Say("setup.first_run").With("Job", job.Name).WithTime("When", slot).WithTime("Report", reportAt)
}
