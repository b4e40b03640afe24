package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/typed"
)

// identified is any object of which only the id is needed. The library cannot decode a message
// that has a newer kind of component.
type identified struct {
	ID string `json:"id"`
}

// interaction is the library's, but for its message and its data.
type interaction struct {
	ID        string                    `json:"id"`
	Token     string                    `json:"token"`
	Type      discordgo.InteractionType `json:"type"`
	GuildID   string                    `json:"guild_id"`
	ChannelID string                    `json:"channel_id"`
	Member    *discordgo.Member         `json:"member"`
	User      *discordgo.User           `json:"user"`
	Message   *identified               `json:"message"`
	Data      struct {
		discordgo.ApplicationCommandInteractionData
		// ID hides the command's id, where a button has its own number.
		ID       json.RawMessage `json:"id"`
		CustomID string          `json:"custom_id"`
		Rows     []struct {
			Fields []struct {
				Value string `json:"value"`
			} `json:"components"`
		} `json:"components"`
	} `json:"data"`
}

type directMessage struct {
	ID          string                        `json:"id"`
	GuildID     string                        `json:"guild_id"`
	ChannelID   string                        `json:"channel_id"`
	Author      *discordgo.User               `json:"author"`
	Content     string                        `json:"content"`
	Timestamp   time.Time                     `json:"timestamp"`
	Type        discordgo.MessageType         `json:"type"`
	Reference   *discordgo.MessageReference   `json:"message_reference"`
	Attachments []discordgo.MessageAttachment `json:"attachments"`
}

func decode[Payload any](event *discordgo.Event) (payload Payload, ok bool) {
	if err := json.Unmarshal(event.RawData, &payload); err != nil {
		slog.Warn("skipped a Discord event that could not be read", "event", event.Type, "error", err)
		return payload, false
	}
	return payload, true
}

func (t *Transport) onInteraction(ctx context.Context, receiver core.Receiver, event interaction) error {
	user := event.User
	if event.Member != nil {
		user = event.Member.User
	}
	if user == nil {
		return nil
	}
	input := t.newInput(event.ID, user, event.GuildID, event.ChannelID)
	input.Token = handle{id: event.ID, token: event.Token}.String()
	if event.Message != nil {
		input.About = new(refTo(input.From, event.ChannelID, event.Message.ID))
	}
	switch command := event.Data.ApplicationCommandInteractionData; event.Type {
	case discordgo.InteractionApplicationCommandAutocomplete:
		go t.suggest(ctx, input, receiver.Complete(input.Sender, command.Name, optionValue(command, nameOption)))
		return nil
	case discordgo.InteractionApplicationCommand:
		readCommand(command, &input)
	case discordgo.InteractionMessageComponent:
		input.Press = pressOf(event.Data.CustomID)
	case discordgo.InteractionModalSubmit:
		input.Press, input.Form = pressOf(event.Data.CustomID), true
		if rows := event.Data.Rows; len(rows) > 0 && len(rows[0].Fields) > 0 {
			input.Text = rows[0].Fields[0].Value
		}
	default:
		return nil
	}
	t.await(ctx, input, event.ChannelID)
	err := receiver.Receive([]core.Input{input})
	if err != nil {
		// Unanswered, it shows as failed, which is the truth.
		t.claim(event.ID)
	}
	return err
}

// onMessage hears direct messages, whose text needs no privileged intent.
func (t *Transport) onMessage(receiver core.Receiver, message directMessage) error {
	isReply := message.Type == discordgo.MessageTypeReply
	if message.Author == nil || message.Author.Bot || message.GuildID != "" || !isReply && message.Type != discordgo.MessageTypeDefault {
		return nil
	}
	input := t.newInput(message.ID, message.Author, "", message.ChannelID)
	line := typed.Parse(message.Content)
	input.Command, input.Text, input.At = line.Command, line.Text, message.Timestamp
	if isReply && message.Reference != nil {
		input.About = new(refTo(input.From, message.ChannelID, message.Reference.MessageID))
	}
	for _, file := range message.Attachments {
		input.Files = append(input.Files, uploadOf(file))
	}
	if input.Command == "" && input.Text == "" && len(input.Files) == 0 {
		return nil
	}
	return receiver.Receive([]core.Input{input})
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
