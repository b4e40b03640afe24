package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// Chat is the section of one chat service.
type Chat struct {
	// Service is the Name of its ChatType.
	Service string
	// Tokens has a value for each token that the type declares. Unless the config was loaded with
	// NeedSecrets, the value is empty when its variable is not set.
	Tokens map[TokenKey]string
	Owners []string
	// Address is where notices go. When zero, they go to each owner's private chat.
	Address core.Address
	APIURL  string
}

// Chat returns the section of a chat service, or nil if that service is not set up.
func (c *Config) Chat(service string) *Chat {
	for i := range c.Chats {
		if c.Chats[i].Service == service {
			return &c.Chats[i]
		}
	}
	return nil
}

func (l *loader) readChats(top section) (chats []Chat) {
	for _, chatType := range l.config.types.Chats {
		if v := top.get(chatType.Name); v.isSet() {
			chats = append(chats, l.readChat(chatType, v.section(chatKeys(chatType))))
		}
	}
	return chats
}

func (l *loader) readChat(chatType ChatType, s section) Chat {
	chat := Chat{Service: chatType.Name, Tokens: map[TokenKey]string{}}
	for _, tokenType := range chatType.Tokens {
		token := s.require(string(tokenType.Key)).ownSecret()
		chat.Tokens[tokenType.Key] = token
		if tokenType.SecretPart == nil {
			continue
		}
		if part := tokenType.SecretPart(token); len(part) >= shortestSecretPart {
			l.hide(part)
		}
	}
	api := s.get("api_url")
	chat.APIURL = strings.TrimRight(cmp.Or(api.webURL(api.expanded(nil)), chatType.DefaultAPIURL), "/")
	for _, owner := range s.get("owners").names(nil) {
		if id := owner.id(chatType.UserID); slices.Contains(chatType.SharedUsers, id) {
			owner.fail(core.Say("config.shared_user").With("ID", id))
		} else if id != "" {
			chat.Owners = append(chat.Owners, id)
		}
	}
	chat.Owners = core.Unique(chat.Owners)
	chat.Address = l.readAddress(chatType, s, "")
	return chat
}

// readAddress reads a chat type's address keys from its own section or from a job. A topic without a
// chat is a topic of defaultChat.
func (l *loader) readAddress(chatType ChatType, s section, defaultChat string) core.Address {
	chat, topic := chatType.Chat.valueIn(s), chatType.Topic.valueIn(s)
	if !chat.isSet() && !topic.isSet() {
		return core.Address{}
	}
	// Without NeedSecrets, defaultChat may be empty only because its variable is not set.
	if defaultChat == "" && l.options.NeedSecrets {
		s.require(chatType.Chat.Name)
	}
	return core.Address{
		Service: chatType.Name,
		Chat:    cmp.Or(chat.id(chatType.Chat.Format), defaultChat),
		Topic:   topic.id(chatType.Topic.Format),
	}
}

// readJobAddresses reads where a job's own notices go.
func (l *loader) readJobAddresses(job section) (addresses []core.Address) {
	for _, chatType := range l.config.types.Chats {
		own := section{value: job.value}
		for _, key := range chatType.addressKeys() {
			if field := job.get(key.Name); field.isSet() && l.serviceMeantBy(field) == chatType.Name {
				own.fields = append(own.fields, field)
			}
		}
		if len(own.fields) == 0 {
			continue
		}
		chat, defaultChat := l.config.Chat(chatType.Name), ""
		if chat != nil {
			defaultChat = chat.Address.Chat
		}
		addresses = append(addresses, l.readAddress(chatType, own, defaultChat))
		if chat == nil {
			job.fail(core.Say("config.no_chat").With("Chat", chatType.Name))
		}
	}
	return addresses
}

// serviceMeantBy chooses among the chat types that declare an address key of a job. It prefers a type
// whose format the id has, then a type that is set up, and then the first in the list.
func (l *loader) serviceMeantBy(field value) (service string) {
	id, best := strings.TrimSpace(field.expanded(nil)), -1
	for _, chatType := range l.config.types.Chats {
		for _, key := range chatType.addressKeys() {
			if key.Name != field.key {
				continue
			}
			score := 0
			if key.Format.Matches(id) {
				score += 2
			}
			if l.config.Chat(chatType.Name) != nil {
				score++
			}
			if score > best {
				service, best = chatType.Name, score
			}
		}
	}
	return service
}

// addressKeys lists those of Chat and Topic that the type declares.
func (t ChatType) addressKeys() []AddressKey {
	switch {
	case t.Chat.Name == "":
		return nil
	case t.Topic.Name == "":
		return []AddressKey{t.Chat}
	}
	return []AddressKey{t.Chat, t.Topic}
}

// valueIn returns the key's value in a section. A key that the chat type does not declare is never set.
func (k AddressKey) valueIn(s section) value {
	if k.Name == "" {
		s.fields = nil
	}
	return s.get(k.Name)
}

// id reads an id of the given format. Its problem does not quote the value, which may be a token that
// was pasted on the wrong line.
func (v value) id(format IDFormat) string {
	id := strings.TrimSpace(v.expanded(nil))
	if id != "" && !format.Matches(id) {
		v.fail(format.Fix)
	}
	return id
}
