package telegram

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// Name is the key of Telegram's section in the config, and the Service of its addresses.
const Name = "telegram"

const defaultAPIURL = "https://api.telegram.org"

const tokenKey config.TokenKey = "token"

// Type declares Telegram for the table of chats.
func Type() config.ChatType {
	return config.ChatType{
		Name:          Name,
		DefaultAPIURL: defaultAPIURL,
		Tokens: []config.TokenType{{
			Key:        tokenKey,
			Variable:   "TELEGRAM_BOT_TOKEN",
			Help:       core.Say("telegram.token_help"),
			SecretPart: afterBotID,
		}},
		UserID:      config.NumericID(),
		SharedUsers: sharedUsers(),
		Chat:        config.AddressKey{Name: "chat", Format: chatIDFormat()},
		Topic:       config.AddressKey{Name: "topic", Format: config.NumericID()},
		GroupHelp:   core.Say("chat.help_group"),
		Check:       Check,
		New:         func(chat config.Chat, _ core.Store, _ core.Clock) core.Transport { return New(chat) },
	}
}

// afterBotID returns a token without the bot's id, which stands before the colon and is public.
func afterBotID(token string) string {
	_, secret, _ := strings.Cut(token, ":")
	return secret
}

// chatIDFormat takes a number, which is negative for a group, or the @name of a public chat.
func chatIDFormat() config.IDFormat {
	format, form := config.NumericID(), core.LazyRegexp(`^(-?\d+|@\w+)$`)
	format.Matches = func(id string) bool { return form().MatchString(id) }
	return format
}
