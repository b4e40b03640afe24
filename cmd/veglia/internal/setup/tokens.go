package setup

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// askTokens gets each of the chat's tokens, and has the service check them together. When the check
// fails, it asks again for those that were typed, for as long as someone is answering.
func (w *Wizard) askTokens(ctx context.Context) error {
	if w.Chat == NoChat {
		return nil
	}
	draft, err := config.Parse(w.Path, []byte(w.textWithoutJob(w.printer.Say)), w.Types, config.Options{})
	if err != nil {
		return err
	}
	chat := *draft.Chat(w.Chat)
	var toType []config.TokenType
	for _, token := range w.chatType.Tokens {
		// The environment takes precedence over the secrets file, so a typed token would not be used.
		chat.Tokens[token.Key] = strings.TrimSpace(os.Getenv(token.Variable))
		if chat.Tokens[token.Key] == "" {
			toType = append(toType, token)
		} else {
			w.say(core.Say("setup.token_in_environment").With("Name", token.Variable))
		}
	}
	for attempt := 0; ; attempt++ {
		for _, token := range toType {
			// With several tokens, the help is what says which one is being asked for.
			if attempt == 0 || len(w.chatType.Tokens) > 1 {
				w.paragraph(token.Help)
			}
			if chat.Tokens[token.Key], err = w.readToken(ctx, token); err != nil {
				return err
			}
		}
		err := w.checkTokens(ctx, chat)
		if err == nil || ctx.Err() != nil || w.silent || len(toType) == 0 {
			return err
		}
		w.say(config.PhraseOf(err))
	}
}

// readToken asks until the answer is not empty.
func (w *Wizard) readToken(ctx context.Context, token config.TokenType) (string, error) {
	missing := core.Say("setup.no_token").With("Name", token.Variable)
	for {
		typed, err := w.secret(ctx, core.Say("setup.ask_token"))
		typed = strings.Trim(typed, `"'`)
		switch {
		case errors.Is(err, io.EOF):
			return "", missing
		case err != nil || typed != "":
			return typed, err
		case w.silent:
			return "", missing
		}
		w.say(missing)
	}
}

// checkTokens keeps the tokens in the plan if the service accepts them.
func (w *Wizard) checkTokens(ctx context.Context, chat config.Chat) error {
	bot, err := w.chatType.Check(ctx, chat)
	if ctx.Err() != nil {
		return core.Say("setup.interrupted")
	}
	if errors.Is(err, core.ErrTokenRefused) {
		// The service's own phrase says to edit the config, which is not written yet.
		return core.Say("setup.bad_token")
	}
	if err != nil {
		return err
	}
	w.tokens = chat.Tokens
	w.say(core.Say("setup.bot").With("Bot", bot.Name))
	return nil
}

// saveTokens writes the tokens to the secrets file, under the variables that the config refers to.
func (w *Wizard) saveTokens(draft *config.Config) error {
	if len(w.tokens) == 0 {
		return nil
	}
	variables := map[string]string{}
	for _, token := range w.chatType.Tokens {
		variables[token.Variable] = w.tokens[token.Key]
	}
	kept, err := draft.SaveSecrets(variables)
	if err == nil && kept != "" {
		w.paragraph(core.Say("setup.token_kept").With("Path", kept))
	}
	return err
}
