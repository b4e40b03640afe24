package discordtest

import (
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// Person is a user in one channel. It implements transporttest.Person. As in Discord, what a person
// does while the bot has no session is lost.
type Person struct {
	server  *Server
	id      string
	channel string
}

// Owner implements transporttest.Fake.
func (s *Server) Owner() transporttest.Person { return s.User(OwnerID) }

// Stranger implements transporttest.Fake.
func (s *Server) Stranger() transporttest.Person { return s.User(StrangerID) }

// User is a person in direct messages with the bot, who exists from then on.
func (s *Server) User(id string) Person {
	s.Change(func() {
		if s.channels[directChannel(id)] == nil {
			s.channels[directChannel(id)] = &channel{user: id}
		}
	})
	return Person{server: s, id: id, channel: directChannel(id)}
}

// In is the same person in a server's channel.
func (p Person) In(channel string) Person {
	p.channel = channel
	return p
}

// ID implements transporttest.Person.
func (p Person) ID() string { return p.id }

// Type uses a slash command where the app would offer one, and else sends a message. For a line
// that begins with a slash, it first waits for the commands to be registered.
func (p Person) Type(text string) transporttest.Action { return p.enter(text, nil) }

// Upload implements transporttest.Person.
func (p Person) Upload(text string, file core.File) transporttest.Action { return p.enter(text, &file) }

// Reply answers one of the bot's messages.
func (p Person) Reply(to transporttest.Message, text string) (action transporttest.Action) {
	p.server.Change(func() {
		reference := object{"message_id": to.ID, "channel_id": to.Chat}
		action = p.write(object{"content": text, "type": 19, "message_reference": reference})
	})
	return action
}

// Speak sends a voice message, as a reply unless to is zero. It has a flag, no text and one attachment.
func (p Person) Speak(to transporttest.Message, sound []byte) (action transporttest.Action) {
	const isVoiceMessage = 1 << 13
	p.server.Change(func() {
		note := p.server.attach(core.File{Name: "voice-message.ogg", Data: sound})
		note["content_type"], note["duration_secs"], note["waveform"] = "audio/ogg", 2.5, "AAAA"
		message := object{"content": "", "type": 0, "flags": isVoiceMessage, "attachments": []object{note}}
		if to.ID != "" {
			message["type"], message["message_reference"] = 19, object{"message_id": to.ID, "channel_id": to.Chat}
		}
		action = p.write(message)
	})
	return action
}

// Tap implements transporttest.Person.
func (p Person) Tap(message transporttest.Message, label string) (action transporttest.Action) {
	p.server.TB.Helper()
	data := object{"id": 2, "component_type": 2, "custom_id": p.server.ButtonOf(message, label).Data}
	p.server.Change(func() { action = p.interact(typeButton, data, &message) })
	return action
}

// Fill implements transporttest.Person.
func (p Person) Fill(text string) (action transporttest.Action) {
	s := p.server
	s.TB.Helper()
	s.Await("a form", func() bool { return s.forms[p.id].id != "" })
	s.Change(func() {
		open := s.forms[p.id]
		delete(s.forms, p.id)
		field := object{"type": componentText, "id": 2, "custom_id": open.field, "value": text}
		label := object{"type": componentLabel, "id": 1, "component": field}
		action = p.interact(typeFormReply, object{"custom_id": open.id, "components": []object{label}}, open.about)
	})
	return action
}

// Complete returns what the bot suggests while the first argument of a command is being typed.
func (p Person) Complete(name, typed string) []string {
	s := p.server
	s.TB.Helper()
	options := p.command(name).Options
	at := slices.IndexFunc(options, func(o option) bool { return o.Completes })
	if at < 0 {
		s.TB.Fatalf("/%s has nothing to complete", name)
	}
	var action transporttest.Action
	s.Change(func() {
		focused := object{"name": options[at].Name, "type": optionText, "value": typed, "focused": true}
		data := object{"id": botID, "type": 1, "name": name, "options": []object{focused}}
		action = p.interact(typeComplete, data, nil)
	})
	return strings.Fields(s.WaitAnswer(action))
}

// command is the zero value for a name that is not registered.
func (p Person) command(name string) (found command) {
	s := p.server
	s.TB.Helper()
	s.Await("the slash commands", func() bool {
		if at := slices.IndexFunc(s.commands, func(c command) bool { return c.Name == name }); at >= 0 {
			found = s.commands[at]
		}
		return s.commands != nil
	})
	return found
}

func (p Person) enter(text string, file *core.File) (action transporttest.Action) {
	s := p.server
	s.TB.Helper()
	var chosen command
	word, arguments, _ := strings.Cut(text, " ")
	if name, slashed := strings.CutPrefix(word, "/"); slashed {
		chosen = p.command(strings.ToLower(name))
	}
	s.Change(func() {
		var attachments []object
		if file != nil {
			attachments = []object{s.attach(*file)}
		}
		if data, fits := chosen.fill(arguments, attachments); fits {
			action = p.interact(typeCommand, data, nil)
		} else {
			action = p.write(object{"content": text, "type": 0, "attachments": attachments})
		}
	})
	return action
}

// attach keeps a file for download, and gives its attachment.
func (s *Server) attach(file core.File) object {
	id := s.newID()
	s.uploads[id] = file.Data
	link := s.URL + "/attachments/" + id + "?hm=signature"
	return object{"id": id, "filename": file.Name, "size": len(file.Data), "url": link}
}

// fill gives the first word to the option that completes, and the rest to the other. It is false
// when the app would not send the command.
func (c command) fill(arguments string, attachments []object) (data object, fits bool) {
	texts := slices.DeleteFunc(slices.Clone(c.Options), func(o option) bool { return o.Type != optionText })
	first, rest, several := strings.Cut(arguments, " ")
	var options []object
	resolved := object{}
	for _, option := range c.Options {
		value := arguments
		switch {
		case option.Type == optionFile:
			value = ""
			if len(attachments) > 0 {
				value, _ = attachments[0]["id"].(string)
				resolved[value] = attachments[0]
			}
		case len(texts) > 1 && several && option.Completes:
			value = first
		case len(texts) > 1 && several:
			value = rest
		case option != texts[0]:
			value = ""
		}
		if value != "" {
			options = append(options, object{"name": option.Name, "type": option.Type, "value": value})
		} else if option.Required {
			return nil, false
		}
	}
	data = object{
		"id": botID, "type": 1, "name": c.Name, "options": options,
		"resolved": object{"attachments": resolved},
	}
	return data, c.Name != "" && len(resolved) == len(attachments) && (arguments == "" || len(texts) > 0)
}

func (p Person) user() object {
	return object{"id": p.id, "username": "user" + p.id, "global_name": "User " + p.id}
}

// write sends a message, which the bot gets only in a direct channel.
func (p Person) write(message object) transporttest.Action {
	action := transporttest.Action{ID: p.server.newID(), At: time.Now()}
	message["id"], message["timestamp"] = action.ID, action.At
	message["channel_id"], message["author"] = p.channel, p.user()
	if p.channel == directChannel(p.id) {
		p.server.dispatchDirect(message)
	}
	return action
}

func (p Person) interact(kind int, data object, about *transporttest.Message) transporttest.Action {
	s := p.server
	action := transporttest.Action{ID: s.newID(), At: time.Now()}
	event := object{
		"id": action.ID, "application_id": botID, "token": InteractionSecret + action.ID, "version": 1,
		"type": kind, "data": data, "channel_id": p.channel,
	}
	if about != nil {
		event["message"], event["channel_id"], p.channel = wireMessage(*about), about.Chat, about.Chat
	}
	place, installs := s.channels[p.channel], map[int]string{serverInstall: guildID}
	switch {
	case place.user == "":
		event["context"], event["guild_id"], event["member"] = inServer, guildID, object{"user": p.user()}
	case place.isForeign:
		event["context"], event["user"] = betweenPeople, p.user()
	default:
		event["context"], event["user"], installs[serverInstall] = withBot, p.user(), "0"
	}
	if place.isForeign {
		installs = map[int]string{userInstall: p.id}
	}
	event["authorizing_integration_owners"] = installs
	s.interactions[action.ID] = &interaction{kind: kind, user: p.id, about: about, at: action.At}
	s.dispatch("INTERACTION_CREATE", event)
	return action
}
