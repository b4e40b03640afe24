package discord

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// Name is the key of Discord's section in the config, and the Service of its addresses.
const Name = "discord"

const defaultAPIURL = "https://discord.com"

const tokenKey config.TokenKey = "token"

// Type declares Discord for the table of chats.
func Type() config.ChatType {
	return config.ChatType{
		Name:          Name,
		DefaultAPIURL: defaultAPIURL,
		Tokens: []config.TokenType{
			{Key: tokenKey, Variable: "DISCORD_BOT_TOKEN", Help: core.Say("discord.token_help")},
		},
		UserID: config.NumericID(),
		Chat:   config.AddressKey{Name: "channel", Format: config.NumericID()},
		Check:  Check,
		New: func(chat config.Chat, store core.Store, clock core.Clock) core.Transport {
			return New(chat, store, clock)
		},
	}
}
