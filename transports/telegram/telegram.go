// Package telegram is the core.Transport for Telegram's Bot API.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/transports/internal/remote"
	"github.com/veglia-bot/veglia/transports/internal/split"
)

const (
	maxMenuItems   = 100
	maxDescription = 256
)

// Transport is one bot.
type Transport struct {
	api    *bot.Bot
	client *http.Client
	apiURL string
	// botID is the public half of the token, and secret the other.
	botID  string
	secret string
	clock  core.Clock

	username atomic.Pointer[string]
	// menuCheck is woken after any activity, so that the menu is registered again soon after the language
	// changes.
	menuCheck core.Waker
	catchUps  remote.CatchUps
}

// New makes no call, so it works while Telegram is out of reach.
func New(chat config.Chat) *Transport {
	token := cmp.Or(strings.TrimSpace(chat.Tokens[tokenKey]), "missing")
	t := &Transport{
		client:    remote.NewClient(),
		apiURL:    strings.TrimRight(cmp.Or(chat.APIURL, defaultAPIURL), "/"),
		secret:    token,
		clock:     clock.New(),
		menuCheck: core.NewWaker(),
	}
	if id, secret, ok := strings.Cut(token, ":"); ok {
		t.botID, t.secret = id, secret
	}
	// With these options, only an empty token fails.
	t.api, _ = bot.New(url.PathEscape(token), bot.WithSkipGetMe(), bot.WithServerURL(t.apiURL),
		bot.WithHTTPClient(pollLength, errorReader{t.client, t.secret}), bot.WithErrorsHandler(func(error) {}))
	return t
}

// Check asks whose token this is, without polling. Its errors are those of config.ChatType.Check.
func Check(ctx context.Context, chat config.Chat) (core.Bot, error) {
	t := New(chat)
	defer t.client.CloseIdleConnections()
	name, err := t.botName(ctx)
	if refused, ok := errors.AsType[*apiError](err); ok && refused.isBadToken() {
		return core.Bot{}, fmt.Errorf("%w: %w", core.ErrTokenRefused, t.trouble(err))
	}
	if err != nil {
		return core.Bot{}, t.trouble(err)
	}
	return core.Bot{Name: "@" + name, Link: chatLink(name)}, nil
}

// Name implements core.Transport.
func (t *Transport) Name() string { return Name }

// RateLimit keeps to a message a second in a private chat, and to 20 a minute in a group.
func (t *Transport) RateLimit(to core.Address) core.RateLimit {
	if strings.HasPrefix(to.Chat, "-") || strings.HasPrefix(to.Chat, "@") {
		return core.RateLimit{Every: 4 * time.Second, Burst: 5}
	}
	return core.RateLimit{Every: time.Second, Burst: 3}
}

// Invitation implements core.Transport.
func (t *Transport) Invitation(ctx context.Context, code string) (core.Phrase, error) {
	name, err := t.botName(ctx)
	if err != nil {
		return core.Phrase{}, t.trouble(err)
	}
	return core.Say("telegram.invitation").With("Link", chatLink(name)+"?start="+url.QueryEscape(code)), nil
}

func chatLink(username string) string { return "https://t.me/" + username }

func (t *Transport) botName(ctx context.Context) (string, error) {
	if known := t.username.Load(); known != nil {
		return *known, nil
	}
	ctx, cancel := context.WithTimeout(ctx, remote.CallTimeout)
	defer cancel()
	me, err := t.api.GetMe(ctx)
	if err != nil {
		return "", err
	}
	t.username.Store(&me.Username)
	return me.Username, nil
}

// register sets the menu. It learns the bot's name too, so that no command has to wait for it.
func (t *Transport) register(ctx context.Context, menu []core.MenuItem) error {
	validName := regexp.MustCompile(`^[a-z0-9_]{1,32}$`)
	commands := []models.BotCommand{}
	for _, item := range menu {
		if name := strings.ToLower(item.Name); validName.MatchString(name) && len(commands) < maxMenuItems {
			description := split.Label(item.Description, maxDescription)
			commands = append(commands, models.BotCommand{Command: name, Description: description})
		}
	}
	_, nameErr := t.botName(ctx)
	ctx, cancel := context.WithTimeout(ctx, remote.CallTimeout)
	defer cancel()
	_, menuErr := t.api.SetMyCommands(ctx, &bot.SetMyCommandsParams{Commands: commands})
	if err := errors.Join(nameErr, menuErr); err != nil {
		return t.scrub(err)
	}
	return nil
}
