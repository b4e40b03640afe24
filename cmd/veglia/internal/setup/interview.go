package setup

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/preset"
	"github.com/veglia-bot/veglia/core/scheduler"
)

// interview fills in the plan. It leaves no file behind.
func (w *Wizard) interview(ctx context.Context) error {
	for _, ask := range []func(context.Context) error{
		w.askChat, w.askTokens, w.askDir, w.askPreset, w.askTests, w.askAgent, w.askSchedule,
		w.askSandbox, w.findRegistries, w.tryTests,
	} {
		if err := ask(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *Wizard) askChat(ctx context.Context) error {
	choices := append(w.Types.ChatNames(), NoChat)
	text := core.Say("setup.ask_chat").WithPhrase("Choices", config.Alternatives(choices))
	err := w.ask(ctx, question{text, w.Chat, choices[0], oneOf(&w.Chat, choices...)})
	w.chatType = w.Types.Chat(w.Chat)
	return err
}

func (w *Wizard) askDir(ctx context.Context) error {
	here, _ := os.Getwd()
	return w.ask(ctx, question{core.Say("setup.ask_dir"), w.Dir, here, func(typed string) (err error) {
		// A folder that is dropped on a terminal comes in quotes, or with its spaces escaped.
		for _, spelling := range []string{typed, strings.Trim(typed, `"'`), strings.ReplaceAll(typed, `\ `, " ")} {
			if w.Dir, err = absolute(spelling); err != nil {
				return err
			}
			if info, err := os.Stat(w.Dir); err == nil && info.IsDir() {
				return nil
			}
		}
		return core.Say("setup.no_folder").With("Dir", w.Dir)
	}})
}

func absolute(path string) (string, error) {
	if rest, inHome := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/"); inHome {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(path)
}

func (w *Wizard) askPreset(ctx context.Context) error {
	folder, err := preset.Examine(ctx, w.Dir, os.Environ())
	if err != nil {
		return err
	}
	return w.ask(ctx, question{core.Say("setup.ask_preset"), w.Preset, folder.Suggested(), func(answer string) error {
		if err := oneOf(&w.Preset, preset.Names()...)(answer); err != nil {
			return err
		}
		w.preset, _ = preset.Find(w.Preset)
		return folder.Check(w.preset)
	}})
}

func (w *Wizard) askTests(ctx context.Context) error {
	const none = "-"
	if !w.preset.Commits() && w.Tests == "" {
		return nil
	}
	suggested := preset.GuessTests(w.Dir)
	if suggested == "" {
		suggested = none
	}
	return w.ask(ctx, question{core.Say("setup.ask_tests"), w.Tests, suggested, func(answer string) error {
		if answer == none {
			w.Tests = ""
			return nil
		}
		w.Tests = answer
		return policy.CheckRule(preset.TestsRule(answer))
	}})
}

// askAgent asks only when the programs of several agents are installed.
func (w *Wizard) askAgent(ctx context.Context) error {
	choices := preset.OfferedAgents(w.Types)
	installed, suggested := preset.InstalledAgents(w.Types)
	given := w.Agent
	if given == "" && len(installed) < 2 {
		given = suggested
	}
	text := core.Say("setup.ask_agent").WithPhrase("Choices", config.Alternatives(choices))
	err := w.ask(ctx, question{text, given, suggested, oneOf(&w.Agent, choices...)})
	w.agentType = w.Types.Agent(w.Agent)
	return err
}

func (w *Wizard) askSchedule(ctx context.Context) error {
	return w.ask(ctx, question{core.Say("setup.ask_schedule"), w.Schedule, "daily 02:00", func(answer string) error {
		schedule, err := scheduler.Parse(answer, time.Local)
		if err == nil && schedule.Next(time.Now()).IsZero() {
			return core.Say("setup.never")
		}
		w.Schedule = answer
		return err
	}})
}
