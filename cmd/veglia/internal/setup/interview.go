package setup

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/scheduler"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/transports/discord"
	"github.com/veglia-bot/veglia/transports/telegram"
)

// CheckToken asks a chat service whose token it is given.
func CheckToken(ctx context.Context, channel string, chat config.Chat) (core.Bot, error) {
	if channel == core.Discord {
		return discord.Check(ctx, chat)
	}
	return telegram.Check(ctx, chat)
}

// interview fills in the plan. It writes nothing.
func (w *Wizard) interview(ctx context.Context) error {
	for _, step := range []func(context.Context) error{w.askChat, w.askToken, w.askDir, w.askPreset, w.askTests, w.askAgent, w.askSchedule} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *Wizard) askChat(ctx context.Context) error {
	return w.ask(ctx, question{core.Say("setup.ask_chat"), w.Chat, core.Telegram, oneOf(&w.Chat, core.Telegram, core.Discord, noChat)})
}

func (w *Wizard) askToken(ctx context.Context) error {
	if w.Chat == noChat {
		return nil
	}
	draft, err := config.Parse(w.Path, []byte(w.top(w.printer.Say)), config.Options{})
	if err != nil {
		return err
	}
	chat, variable := *draft.Chat(w.Chat), w.tokenVariable()
	// The environment comes before the secrets file, so a typed token would not be the one in use.
	if token := strings.TrimSpace(os.Getenv(variable)); token != "" {
		w.say(core.Say("setup.token_in_environment").With("Name", variable))
		return w.acceptToken(ctx, chat, token)
	}
	w.paragraph(core.Say("setup.token_from_" + w.Chat))
	for refusal := error(core.Say("setup.no_token").With("Name", variable)); ; w.say(config.PhraseOf(refusal)) {
		token, err := w.secret(ctx, core.Say("setup.ask_token"))
		if errors.Is(err, io.EOF) {
			return core.Say("setup.no_token").With("Name", variable)
		}
		if err != nil {
			return err
		}
		if token = strings.Trim(token, `"'`); token != "" {
			if refusal = w.acceptToken(ctx, chat, token); refusal == nil {
				return nil
			}
		}
		if w.silent {
			return refusal
		}
	}
}

func (w *Wizard) acceptToken(ctx context.Context, chat config.Chat, token string) error {
	chat.Token = token
	bot, err := CheckToken(ctx, w.Chat, chat)
	if errors.Is(err, core.Say("telegram.bad_token")) || errors.Is(err, core.Say("discord.bad_token")) {
		return core.Say("setup.bad_token")
	}
	if err == nil {
		w.token = token
		w.say(core.Say("setup.bot").With("Bot", bot.Name))
	}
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
	var names []string
	byName := map[string]preset{}
	for _, one := range presets() {
		names, byName[one.name] = append(names, one.name), one
	}
	return w.ask(ctx, question{core.Say("setup.ask_preset"), w.Preset, names[0], func(answer string) error {
		if err := oneOf(&w.Preset, names...)(answer); err != nil {
			return err
		}
		w.preset = byName[w.Preset]
		if _, err := git.Open(w.Dir); err != nil && w.preset.commits {
			return core.Say("setup.no_repository").With("Dir", w.Dir)
		}
		return nil
	}})
}

func (w *Wizard) askTests(ctx context.Context) error {
	const none = "-"
	if !w.preset.commits && w.Tests == "" {
		return nil
	}
	usual := usualTests(w.Dir)
	if usual == "" {
		usual = none
	}
	return w.ask(ctx, question{core.Say("setup.ask_tests"), w.Tests, usual, func(answer string) error {
		if w.Tests = ""; answer == none {
			return nil
		}
		w.Tests = answer
		return policy.CheckRule(testsRule(answer))
	}})
}

// askAgent has nothing to ask unless both programs are installed.
func (w *Wizard) askAgent(ctx context.Context) error {
	q := question{core.Say("setup.ask_agent"), w.Agent, core.ClaudeAgent, oneOf(&w.Agent, core.ClaudeAgent, core.CodexAgent)}
	switch {
	case q.given != "":
	case !isInstalled(core.CodexAgent):
		q.given = core.ClaudeAgent
	case !isInstalled(core.ClaudeAgent):
		q.given = core.CodexAgent
	}
	return w.ask(ctx, q)
}

func isInstalled(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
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
