package config

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

var (
	idForm           = pattern(`^\d+$`)
	telegramChatForm = pattern(`^(-?\d+|@\w+)$`)
)

func (l *loader) readTelegram(v value) *Chat {
	if !v.isSet() {
		return nil
	}
	s := v.section(telegramKeys)
	chat := readChat(s, "https://api.telegram.org")
	chat.Address = telegramAddress(s, "")
	// The part before the colon is the bot's public id.
	_, key, _ := strings.Cut(chat.Token, ":")
	if len(key) >= 2*shortestSecret {
		l.hide(key)
	}
	return chat
}

func readDiscord(v value) *Chat {
	if !v.isSet() {
		return nil
	}
	s := v.section(discordKeys)
	chat := readChat(s, "https://discord.com")
	chat.Address = discordAddress(s)
	return chat
}

func readChat(s section, defaultURL string) *Chat {
	api := s.get("api_url")
	chat := &Chat{
		Token:  s.need("token").ownToken(),
		APIURL: strings.TrimRight(cmp.Or(api.webURL(api.filled(nil)), defaultURL), "/"),
	}
	for _, owner := range s.get("owners").items() {
		if id := owner.id(idForm()); id != "" {
			chat.Owners = append(chat.Owners, id)
		}
	}
	chat.Owners = core.Unique(chat.Owners)
	return chat
}

// telegramAddress reads chat and topic. A topic alone is one of usualChat's.
func telegramAddress(s section, usualChat string) core.Address {
	chat, topic := s.get("chat"), s.get("topic")
	if !chat.isSet() && !topic.isSet() {
		return core.Address{}
	}
	if usualChat == "" && s.loader.options.NeedSecrets {
		s.need("chat")
	}
	return core.Address{Service: core.Telegram, Chat: cmp.Or(chat.id(telegramChatForm()), usualChat), Topic: topic.id(idForm())}
}

func discordAddress(s section) core.Address {
	if channel := s.get("channel"); channel.isSet() {
		return core.Address{Service: core.Discord, Chat: channel.id(idForm())}
	}
	return core.Address{}
}

// jobChats reads where a job's own notices go.
func (l *loader) jobChats(s section) (chats []core.Address) {
	usualChat := ""
	if l.config.Telegram != nil {
		usualChat = l.config.Telegram.Address.Chat
	}
	for _, address := range []core.Address{telegramAddress(s, usualChat), discordAddress(s)} {
		if address.IsZero() {
			continue
		}
		if l.config.Chat(address.Service) == nil {
			s.fail(core.Say("config.no_chat").With("Chat", address.Service))
		}
		chats = append(chats, address)
	}
	return chats
}

// id never quotes a wrong value, which may be a token on the wrong line.
func (v value) id(form *regexp.Regexp) string {
	id := strings.TrimSpace(v.filled(nil))
	if id != "" && !form.MatchString(id) {
		v.fail(core.Say("config.want_id"))
	}
	return id
}
