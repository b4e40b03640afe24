package bundled_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// The made-up service's name, the two tokens that it accepts, and its only user.
const (
	teamchatName = "teamchat"
	botToken     = "bot-dummy-0123456789"
	appToken     = "app-dummy-9876543210"
	userID       = "U012AB3CD"
)

// teamchat is a made-up chat service that differs from the built-in ones: it has two tokens, its ids
// are not numbers, and its key for a channel has the same name as Discord's. Its user sends every
// pairing code back, and allows every request.
type teamchat struct {
	inputs chan core.Input

	mu sync.Mutex
	// opened has the section that each transport was made from.
	opened []config.Chat
	sent   []core.Envelope
}

func newTeamchat() *teamchat { return &teamchat{inputs: make(chan core.Input, 100)} }

// chatType is all that the service's folder would declare. Its phrases have no messages in the
// locales, so they are shown as their ids.
func (c *teamchat) chatType() config.ChatType {
	format := func(expression, fix string) config.IDFormat {
		return config.IDFormat{Matches: regexp.MustCompile(expression).MatchString, Fix: core.Say(fix)}
	}
	return config.ChatType{
		Name:          teamchatName,
		DefaultAPIURL: "http://127.0.0.1:1",
		Tokens: []config.TokenType{
			{Key: "bot_token", Variable: "TEAMCHAT_BOT_TOKEN", Help: core.Say("teamchat.bot_token_help")},
			{Key: "app_token", Variable: "TEAMCHAT_APP_TOKEN", Help: core.Say("teamchat.app_token_help")},
		},
		UserID: format(`^U[A-Z0-9]+$`, "teamchat.want_user"),
		Chat:   config.AddressKey{Name: "channel", Format: format(`^C[A-Z0-9]+$`, "teamchat.want_channel")},
		Check: func(_ context.Context, chat config.Chat) (core.Bot, error) {
			if chat.Tokens["bot_token"] != botToken || chat.Tokens["app_token"] != appToken {
				return core.Bot{}, fmt.Errorf("%w: %w", core.ErrTokenRefused, core.Say("teamchat.bad_token"))
			}
			return core.Bot{Name: "TeamBot"}, nil
		},
		New: func(chat config.Chat, _ core.Store, _ core.Clock) core.Transport {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.opened = append(c.opened, chat)
			return c
		},
	}
}

func (c *teamchat) openedWith() []config.Chat {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.opened)
}

func (c *teamchat) envelopes() []core.Envelope {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.sent)
}

// fromUser queues something that the user did in the private chat.
func (c *teamchat) fromUser(input core.Input) {
	input.ID = core.InputID(rand.Text())
	input.From = core.Address{Service: teamchatName, User: userID}
	input.Sender = core.Sender{ID: userID, Name: "Ada"}
	c.inputs <- input
}

func (c *teamchat) CatchUp(context.Context) error { return nil }

func (c *teamchat) Listen(ctx context.Context, receiver core.Receiver) {
	receiver.Connected(false)
	for {
		select {
		case <-ctx.Done():
			return
		case input := <-c.inputs:
			if receiver.Receive([]core.Input{input}) != nil {
				c.inputs <- input
			}
		}
	}
}

func (c *teamchat) Send(_ context.Context, envelope core.Envelope) (core.MessageRef, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent = append(c.sent, envelope)
	ref := core.MessageRef{At: envelope.To, ID: rand.Text()}
	if rows := envelope.Message.Buttons; len(rows) > 0 && rows[0][0].Press.Verb == core.PressAllow {
		c.fromUser(core.Input{Press: &rows[0][0].Press, About: &ref})
	}
	return ref, nil
}

func (c *teamchat) Invitation(_ context.Context, code string) (core.Phrase, error) {
	c.fromUser(core.Input{Command: "pair", Text: code})
	return core.Say("teamchat.invitation"), nil
}

func (c *teamchat) Name() string { return teamchatName }

func (c *teamchat) Split(message core.Message) []core.Message { return []core.Message{message} }

func (c *teamchat) Edit(context.Context, core.MessageRef, core.Message) error { return nil }

func (c *teamchat) RateLimit(core.Address) core.RateLimit { return core.RateLimit{} }

func (c *teamchat) Respond(context.Context, core.Input, core.Response) error { return nil }

func (c *teamchat) Download(context.Context, core.Upload) (io.ReadCloser, error) {
	return nil, errors.ErrUnsupported
}
