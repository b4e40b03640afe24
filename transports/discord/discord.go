// Package discord is the core.Transport for Discord.
//
// Calls and payloads go through discordgo, but its gateway loop does not: that one can hang for
// good, hides close codes, and identifies without a pause when it is refused.
package discord

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/internal/remote"
)

// Transport is one bot.
type Transport struct {
	api   *apiClient
	chat  config.Chat
	store core.Store
	clock core.Clock
	// menuCheck is woken after any activity, so that the menu is registered again soon after the language
	// changes.
	menuCheck core.Waker
	catchUps  remote.CatchUps
	// lowPriority is a semaphore for the answers that may be going to strangers.
	lowPriority chan struct{}

	mu          sync.Mutex
	application string
	// directChannels is each user's private channel.
	directChannels map[string]string
	// unanswered is the interactions that wait for Respond, by id.
	unanswered map[string]*pendingInteraction
}

// New makes no call, so it works while Discord is out of reach.
func New(chat config.Chat, store core.Store, clock core.Clock) *Transport {
	return &Transport{
		api: newAPIClient(chat), chat: chat, store: store, clock: clock,
		menuCheck: core.NewWaker(), lowPriority: make(chan struct{}, maxLowPriority),
		directChannels: map[string]string{}, unanswered: map[string]*pendingInteraction{},
	}
}

// Check asks whose token this is, without connecting to the gateway. Its errors are those of
// config.ChatType.Check.
func Check(ctx context.Context, chat config.Chat) (core.Bot, error) {
	api := newAPIClient(chat)
	defer api.client.CloseIdleConnections()
	return identity(ctx, api)
}

func identity(ctx context.Context, api *apiClient) (core.Bot, error) {
	var me discordgo.User
	err := api.do(ctx, call{method: http.MethodGet, path: "users/@me", into: &me})
	if isBadToken(err) {
		return core.Bot{}, fmt.Errorf("%w: %w", core.ErrTokenRefused, trouble(err))
	}
	if err != nil {
		return core.Bot{}, trouble(err)
	}
	const permissions int64 = discordgo.PermissionViewChannel | discordgo.PermissionSendMessages |
		discordgo.PermissionAttachFiles | discordgo.PermissionSendMessagesInThreads
	link := fmt.Sprintf("%s/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d",
		defaultAPIURL, me.ID, permissions)
	return core.Bot{Name: cmp.Or(me.GlobalName, me.Username), Link: link}, nil
}

// Name implements core.Transport.
func (t *Transport) Name() string { return Name }

// RateLimit stays just under a channel's five messages in five seconds. The client also obeys the limits
// in Discord's response headers.
func (t *Transport) RateLimit(core.Address) core.RateLimit {
	return core.RateLimit{Every: time.Second, Burst: 4}
}

// Invitation implements core.Transport.
func (t *Transport) Invitation(ctx context.Context, code string) (core.Phrase, error) {
	bot, err := identity(ctx, t.api)
	if err != nil {
		return core.Phrase{}, err
	}
	return core.Say("discord.invitation").With("Bot", bot.Name).With("Link", bot.Link).With("Code", code), nil
}

// Download fetches an attachment from its signed address, without the token.
func (t *Transport) Download(ctx context.Context, file core.Upload) (io.ReadCloser, error) {
	_, signature, _ := strings.Cut(file.Handle, "?")
	return remote.Download(ctx, t.api.client, file.Handle, signature)
}

// channelOf opens a user's private channel if it is not known yet.
func (t *Transport) channelOf(ctx context.Context, to core.Address) (string, error) {
	t.mu.Lock()
	channel := cmp.Or(to.Chat, t.directChannels[to.User])
	t.mu.Unlock()
	if channel != "" {
		return channel, nil
	}
	var opened withID
	recipient := struct {
		ID string `json:"recipient_id"`
	}{to.User}
	request := call{method: http.MethodPost, path: "users/@me/channels", body: recipient, into: &opened}
	if err := t.api.do(ctx, request); err != nil {
		return "", err
	}
	t.learnChannel(to.User, opened.ID)
	return opened.ID, nil
}

func (t *Transport) learnChannel(user, channel string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.directChannels[user] = channel
}

func (t *Transport) applicationID() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.application
}

// warmEvery is shorter than the time after which Discord's edge closes an idle connection.
const warmEvery = 4 * time.Minute

// keepWarm opens the owners' private channels ahead of time and keeps the HTTP connection alive, so that a
// send takes only one round trip.
func (t *Transport) keepWarm(ctx context.Context) {
	for ctx.Err() == nil {
		for _, user := range t.privateOwners() {
			// The error is dropped, because a send would meet the same one and return it.
			_, _ = t.channelOf(ctx, core.Address{User: user})
		}
		remote.Pause(ctx, t.clock, warmEvery)
		if ctx.Err() == nil {
			_, _ = t.api.gatewayURL(ctx)
		}
	}
}

// privateOwners lists the owners whose notices go to their private channels.
func (t *Transport) privateOwners() []string {
	if t.chat.Address.Chat != "" {
		return nil
	}
	// A send to an owner who is left out opens the channel itself.
	owners, _ := t.owners()
	return owners
}

// owners lists the ids of the owners. With an error, it has at least those of the config.
func (t *Transport) owners() ([]string, error) {
	paired, err := core.Read(t.store, func(tx *core.Tx) (users []string) {
		for owner := range tx.PairedOwners().All() {
			if owner.Service == Name {
				users = append(users, owner.User)
			}
		}
		return users
	})
	return append(paired, t.chat.Owners...), err
}
