package telegram

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-telegram/bot/models"

	"github.com/veglia-bot/veglia/core"
)

// sharedUsers lists the accounts that Telegram puts in the place of the real sender. They are the same in every chat.
func sharedUsers() []string {
	const (
		anonymousAdmin = "1087968824"
		channel        = "136817688"
		// linkedChannel forwards a channel's posts to its discussion group.
		linkedChannel = "777000"
		// replies forwards the replies from discussion groups that a user has not joined.
		replies = "1271266957"
	)
	return []string{anonymousAdmin, channel, linkedChannel, replies}
}

func isPerson(user *models.User) bool {
	return user != nil && !user.IsBot && !slices.Contains(sharedUsers(), sender(user).ID)
}

func isFromPerson(message *models.Message) bool {
	return message.SenderChat == nil && isPerson(message.From)
}

// isAnonymous reports whether a person wrote a message under the name of a group or a channel.
func isAnonymous(message *models.Message) bool {
	return message.SenderChat != nil && !message.IsAutomaticForward
}

func sender(user *models.User) core.Sender {
	name := strings.TrimSpace(user.FirstName + " " + user.LastName)
	return core.Sender{ID: strconv.FormatInt(user.ID, 10), Name: cmp.Or(name, user.Username)}
}

// publicName is a chat's @name, or empty if it has none.
func publicName(chat models.Chat) string {
	if chat.Username == "" {
		return ""
	}
	return "@" + chat.Username
}
