package discord

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/remote"
	"github.com/veglia-bot/veglia/transports/internal/split"
)

const (
	// answerWindow is how long Discord waits for an interaction's first answer. Respond has
	// answerPatience of it; then a bare acknowledgement goes out.
	answerWindow   = 3 * time.Second
	answerPatience = 2 * time.Second
	answerRetry    = 100 * time.Millisecond
	// maxChores keeps a stranger's flood from taking the connections that owners need.
	maxChores = 16

	// maxToast fits a message however much escaping it needs.
	maxToast       = 600
	maxFormLine    = 45
	maxPlaceholder = 100
)

// handle is what answering an interaction takes. It is an input's Token.
type handle struct{ id, token string }

func (h handle) String() string { return h.id + "/" + h.token }

func handleOf(input core.Input) handle {
	id, token, _ := strings.Cut(input.Token, "/")
	return handle{id, token}
}

// awaited is an interaction that has not been answered.
type awaited struct {
	fallback *time.Timer
	channel  string
}

// await acknowledges an interaction in time if nobody responds to it.
func (t *Transport) await(ctx context.Context, input core.Input, channel string) {
	id := handleOf(input).id
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unanswered[id] = &awaited{channel: channel, fallback: time.AfterFunc(answerPatience, func() {
		if t.claim(id) != nil {
			t.chore(ctx, input, firstAnswer(input, core.Response{}))
		}
	})}
}

// claim gives the right to the first answer, once.
func (t *Transport) claim(id string) *awaited {
	t.mu.Lock()
	defer t.mu.Unlock()
	claimed := t.unanswered[id]
	if claimed != nil {
		claimed.fallback.Stop()
		delete(t.unanswered, id)
	}
	return claimed
}

// Respond implements core.Transport. Only an interaction that still waits can open a form.
func (t *Transport) Respond(ctx context.Context, input core.Input, response core.Response) error {
	interaction := handleOf(input)
	if claimed := t.claim(interaction.id); claimed != nil {
		// Learning it only now keeps strangers out of the map.
		if input.From.User != "" {
			t.learnChannel(input.From.User, claimed.channel)
		}
		return t.answer(ctx, interaction, firstAnswer(input, response))
	}
	switch {
	case response.Form != nil:
		return errors.New("it is too late to open a form")
	case response.Toast == "":
		return nil
	case input.Token == "":
		_, err := t.Send(ctx, core.Envelope{To: input.From, Message: core.Message{Blocks: toastBlocks(response.Toast)}, Silent: true})
		return err
	}
	return t.rest.do(ctx, call{
		method: http.MethodPost, path: "webhooks/" + t.applicationID() + "/" + interaction.token,
		secret: interaction.token, body: private(response.Toast),
	})
}

// firstAnswer is never the deferred one that shows "thinking": that needs a second call, and
// would stay if the call were lost. A command is echoed to its sender instead.
func firstAnswer(input core.Input, response core.Response) discordgo.InteractionResponse {
	message := discordgo.InteractionResponseChannelMessageWithSource
	switch {
	case response.Form != nil && !input.Form:
		return discordgo.InteractionResponse{Type: discordgo.InteractionResponseModal, Data: modal(*response.Form)}
	case strings.TrimSpace(response.Toast) != "":
		return discordgo.InteractionResponse{Type: message, Data: private(response.Toast)}
	case input.About != nil:
		return discordgo.InteractionResponse{Type: discordgo.InteractionResponseDeferredMessageUpdate}
	case input.Command != "":
		return discordgo.InteractionResponse{Type: message, Data: private("/" + input.Command + " " + input.Text)}
	}
	return discordgo.InteractionResponse{Type: message, Data: private(input.Text)}
}

func toastBlocks(text string) []core.Block {
	return []core.Block{core.TextBlock(core.Line, split.Label(text, maxToast))}
}

// private is a message that only the sender sees.
func private(text string) *discordgo.InteractionResponseData {
	return &discordgo.InteractionResponseData{
		Content: render(toastBlocks(text), false), AllowedMentions: noMentions(),
		Flags: discordgo.MessageFlagsEphemeral | discordgo.MessageFlagsSuppressEmbeds | discordgo.MessageFlagsSuppressNotifications,
	}
}

func modal(form core.Form) *discordgo.InteractionResponseData {
	field := discordgo.TextInput{
		CustomID: textOption, Style: discordgo.TextInputParagraph, Required: true, Label: split.Label(form.Label, maxFormLine),
	}
	if field.Label != form.Label {
		field.Placeholder = split.Label(form.Label, maxPlaceholder)
	}
	return &discordgo.InteractionResponseData{
		CustomID: customID(0, form.Press), Title: split.Label(form.Title, maxFormLine),
		Components: []discordgo.MessageComponent{discordgo.ActionsRow{Components: []discordgo.MessageComponent{field}}},
	}
}

// suggest answers a command that is being typed. The library would leave out an empty list.
func (t *Transport) suggest(ctx context.Context, input core.Input, values []string) {
	var suggestions struct {
		Type discordgo.InteractionResponseType `json:"type"`
		Data struct {
			Choices []discordgo.ApplicationCommandOptionChoice `json:"choices"`
		} `json:"data"`
	}
	suggestions.Type, suggestions.Data.Choices = discordgo.InteractionApplicationCommandAutocompleteResult, choicesOf(values)
	if len(values) == 0 {
		t.chore(ctx, input, suggestions)
	} else {
		logUnanswered(t.answer(ctx, handleOf(input), suggestions))
	}
}

// chore gives an answer that may be a stranger's, when its turn comes in time.
func (t *Transport) chore(ctx context.Context, input core.Input, body any) {
	ctx, cancel := context.WithTimeout(ctx, answerWindow)
	defer cancel()
	select {
	case t.chores <- struct{}{}:
		logUnanswered(t.answer(ctx, handleOf(input), body))
		<-t.chores
	case <-ctx.Done():
	}
}

func logUnanswered(err error) {
	if err != nil {
		slog.Debug("a Discord interaction was not answered", "error", err)
	}
}

// answer tries again while there is time, which is safe because only one answer can count.
func (t *Transport) answer(ctx context.Context, interaction handle, body any) error {
	ctx, cancel := context.WithTimeout(ctx, answerWindow)
	defer cancel()
	for failures := 1; ; failures++ {
		err := t.rest.do(ctx, call{
			method: http.MethodPost, path: "interactions/" + interaction.String() + "/callback", secret: interaction.token, body: body,
		})
		if err == nil || refusedWith(err, discordgo.ErrCodeUnknownInteraction, discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged) {
			return nil
		}
		pause := core.Backoff{First: answerRetry, Longest: answerWindow}.After(failures)
		if refused, ok := errors.AsType[*refusal](err); ok && refused.Status == http.StatusTooManyRequests {
			pause = refused.retryAfter()
		} else if ok && refused.Status < http.StatusInternalServerError {
			return err
		}
		if remote.Pause(ctx, t.clock, pause); ctx.Err() != nil {
			return err
		}
	}
}
