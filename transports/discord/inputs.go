package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/slash"
)

// withID is any object of which only the id is needed. The library cannot decode a message
// that has a newer kind of component.
type withID struct {
	ID string `json:"id"`
}

// interaction is like the library's type of that name, but decodes its message and its data more
// leniently.
type interaction struct {
	ID        string                    `json:"id"`
	Token     string                    `json:"token"`
	Type      discordgo.InteractionType `json:"type"`
	GuildID   string                    `json:"guild_id"`
	ChannelID string                    `json:"channel_id"`
	Member    *discordgo.Member         `json:"member"`
	User      *discordgo.User           `json:"user"`
	Message   *withID                   `json:"message"`
	Context   *interactionContext       `json:"context"`
	// Installs has the id of whatever has added the application, for each install that allows this interaction.
	Installs map[install]string `json:"authorizing_integration_owners"`
	Data     struct {
		discordgo.ApplicationCommandInteractionData
		// ID shadows the command's id, which is a string, because a button sends a number under the same
		// key.
		ID       json.RawMessage `json:"id"`
		CustomID string          `json:"custom_id"`
		Fields   []filledField   `json:"components"`
	} `json:"data"`
}

// directChannel is the interaction's channel if that is the bot's own with the user, and otherwise empty.
func (i interaction) directChannel() string {
	if i.Context == nil || *i.Context != inBotsDirectChannel {
		return ""
	}
	return i.ChannelID
}

// botsServer is the interaction's server if the bot is in it, and otherwise empty. A user who has added the
// application to their account may use it where the bot cannot write, and is then answered in a direct message.
func (i interaction) botsServer() string {
	if _, isMember := i.Installs[serverInstall]; !isMember && len(i.Installs) > 0 {
		return ""
	}
	return i.GuildID
}

type directMessage struct {
	ID          string                        `json:"id"`
	GuildID     string                        `json:"guild_id"`
	ChannelID   string                        `json:"channel_id"`
	Author      *discordgo.User               `json:"author"`
	Content     string                        `json:"content"`
	Timestamp   time.Time                     `json:"timestamp"`
	Type        discordgo.MessageType         `json:"type"`
	Flags       discordgo.MessageFlags        `json:"flags"`
	Reference   *discordgo.MessageReference   `json:"message_reference"`
	Attachments []discordgo.MessageAttachment `json:"attachments"`
}

// decode reads an input's event. The receiver is told of one that cannot be read, which is then skipped.
func decode[Payload any](receiver core.Receiver, event *discordgo.Event) (payload Payload, ok bool) {
	err := json.Unmarshal(event.RawData, &payload)
	if err == nil {
		return payload, true
	}
	var sender struct {
		Author withID `json:"author"`
		User   withID `json:"user"`
		Member struct {
			User withID `json:"user"`
		} `json:"member"`
	}
	// Whatever this cannot read either stays empty.
	_ = json.Unmarshal(event.RawData, &sender)
	receiver.Unreadable(cmp.Or(sender.Author.ID, sender.User.ID, sender.Member.User.ID), err)
	return payload, false
}

func (t *Transport) onInteraction(ctx context.Context, receiver core.Receiver, event interaction) error {
	user := event.User
	if event.Member != nil {
		user = event.Member.User
	}
	if user == nil || user.Bot {
		return nil
	}
	input := t.newInput(event.ID, user, event.botsServer(), event.ChannelID)
	input.Token = interactionRef{id: event.ID, token: event.Token}.String()
	// An interaction has no date but the one in its id. It can be old, since a resumed session replays it.
	if made, err := discordgo.SnowflakeTimestamp(event.ID); err == nil {
		input.At = t.clock.Now().Add(-time.Since(made))
	}
	if event.Message != nil {
		input.About = new(refTo(input.From, event.ChannelID, event.Message.ID))
	}
	command := event.Data.ApplicationCommandInteractionData
	switch event.Type {
	case discordgo.InteractionApplicationCommandAutocomplete:
		go t.suggest(ctx, input, receiver.Complete(input.Sender, command.Name, optionValue(command, nameOption)))
		return nil
	case discordgo.InteractionApplicationCommand:
		readCommand(command, &input)
	case discordgo.InteractionMessageComponent:
		input.Press = pressOf(event.Data.CustomID)
	case discordgo.InteractionModalSubmit:
		input.Press, input.Form = pressOf(event.Data.CustomID), true
		input.Text = typedIn(event.Data.Fields)
	default:
		return nil
	}
	t.trackInteraction(ctx, input, event.directChannel())
	err := hand(receiver, input)
	if err != nil {
		// The interaction is left unanswered, so that Discord shows the sender that it failed.
		t.claim(event.ID)
	}
	return err
}

// hand gives inputs to the receiver. Those that it keeps in memory count as delivered, because the gateway cannot
// both leave an event unconfirmed and go on to the next.
func hand(receiver core.Receiver, inputs ...core.Input) error {
	if len(inputs) == 0 {
		return nil
	}
	if err := receiver.Receive(inputs); !errors.Is(err, core.ErrKeptInMemory) {
		return err
	}
	return nil
}

// inputsOf translates a direct message, whose text the bot may read without a privileged intent. It gives one
// input or none.
func (t *Transport) inputsOf(message directMessage) []core.Input {
	isReply := message.Type == discordgo.MessageTypeReply
	isText := isReply || message.Type == discordgo.MessageTypeDefault
	if message.Author == nil || message.Author.Bot || message.GuildID != "" || !isText {
		return nil
	}
	input := t.newInput(message.ID, message.Author, "", message.ChannelID)
	line := slash.Parse(message.Content)
	input.Command, input.Text, input.At = line.Command, line.Text, message.Timestamp
	if isReply && message.Reference != nil {
		input.About = new(refTo(input.From, message.ChannelID, message.Reference.MessageID))
	}
	for _, file := range message.Attachments {
		upload := uploadOf(file)
		upload.Voice = message.Flags&discordgo.MessageFlagsIsVoiceMessage != 0
		input.Files = append(input.Files, upload)
	}
	if input.Command == "" && input.Text == "" && len(input.Files) == 0 {
		return nil
	}
	return []core.Input{input}
}

func (t *Transport) newInput(id string, user *discordgo.User, guild, channel string) core.Input {
	from := core.Address{Service: Name, Chat: channel}
	if guild == "" && channel != t.chat.Address.Chat {
		from = core.Address{Service: Name, User: user.ID}
	}
	sender := core.Sender{ID: user.ID, Name: cmp.Or(user.GlobalName, user.Username)}
	return core.Input{ID: core.InputID(Name + ":" + id), From: from, Sender: sender}
}

func uploadOf(file discordgo.MessageAttachment) core.Upload {
	return core.Upload{Name: file.Filename, Size: int64(file.Size), Handle: file.URL}
}
