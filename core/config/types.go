package config

import (
	"context"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// Types lists the chats and the plugins that a program has built in. Each one is declared in its own
// folder, and the caller of Load passes the list, so this package knows none of them by name.
type Types struct {
	Chats     []ChatType
	Agents    []AgentType
	Notifiers []NotifierType
	// DefaultAgent names the type of agent that works on a prompt when a job names none.
	DefaultAgent string
}

// ChatType declares one chat service: its section of the config, and how to connect to it.
// Besides the keys that are declared here, every chat's section has owners and api_url.
type ChatType struct {
	// Name is the key of the section. It is also the Service of the chat's addresses and owners,
	// which are stored, so it cannot change after a release.
	Name string
	// DefaultAPIURL is used when the section has no api_url.
	DefaultAPIURL string
	// Tokens are the credentials that the section must have.
	Tokens []TokenType
	// UserID is the format of the ids under owners.
	UserID IDFormat
	// SharedUsers are the ids that the service gives to many senders alike. None of them is ever an owner.
	SharedUsers []string
	// Chat is the key that names a group or a channel, and Topic the key that names a thread in it.
	// Both are optional, in the section and in each job. A service without threads leaves Topic zero.
	Chat, Topic AddressKey
	// GroupHelp is added to the answer to /help outside a private chat. It may be zero.
	GroupHelp core.Phrase

	// Check asks the service which bot the tokens belong to, without receiving or sending a message.
	// Its error holds a core.Phrase that names the fix, and also core.ErrTokenRefused when the
	// service has refused a token.
	Check func(ctx context.Context, chat Chat) (core.Bot, error)
	// New makes the transport. It makes no call, so it works while the service is out of reach.
	New func(chat Chat, store core.Store, clock core.Clock) core.Transport
}

// TokenKey is the key of a credential in a chat's section.
type TokenKey string

// TokenType declares one credential of a chat. Its value is masked everywhere, and given to no agent.
type TokenType struct {
	Key TokenKey
	// Variable is the environment variable that veglia init reads the token from and saves it as.
	Variable string
	// Help tells a person where to get the token.
	Help core.Phrase
	// SecretPart is for a token that begins with a public id. It returns the rest, which is then
	// also masked where it appears alone. It may be nil.
	SecretPart func(token string) string
}

// AddressKey declares a key whose value is the id of a place in a chat service.
type AddressKey struct {
	// Name may be the same in several services. In a job, the format of the id then tells them apart.
	Name   string
	Format IDFormat
}

// IDFormat is what one kind of id looks like.
type IDFormat struct {
	Matches func(id string) bool
	// Fix tells the owner what to write in place of an id that does not match.
	Fix core.Phrase
}

// NumericID is the format of an id that has only digits.
func NumericID() IDFormat {
	return IDFormat{
		Matches: func(id string) bool { return id != "" && strings.Trim(id, "0123456789") == "" },
		Fix:     core.Say("config.want_id"),
	}
}

// AgentType declares one built-in agent plugin.
type AgentType struct {
	// Name is the value of a profile's type key.
	Name   string
	Traits core.Traits
	// NeedsCommand says that each profile must name the program to run. Every other type has a
	// default profile of its own name, which works without an entry under agents.
	NeedsCommand bool
	// Program is what a person installs to use the default profile. veglia init offers the types
	// that have one.
	Program string
	// ReportsCost says that the agent counts what it spends in dollars, so max_cost needs no prices.
	ReportsCost bool
	// ProseModel is a small model that can write the report's prose. When a job uses a type that
	// has one, the prose is on by default.
	ProseModel string
	// JudgeModel is the small model of a judge that names none.
	JudgeModel string
	// SettingVariables tell the agent where its files are, and are copied into the service's
	// definition. LoginVariables may hold its login, and are never copied.
	SettingVariables, LoginVariables []string
	// Serve runs the plugin in this process, until the host disconnects.
	Serve func()
}

// NotifierType declares one built-in notifier plugin. The plugin checks its own keys.
type NotifierType struct {
	// Name is the value of a notifier's type key.
	Name string
	// Serve runs the plugin in this process, until the host disconnects.
	Serve func()
	// TakesPages says that people open the files that it sends, so a report goes with its HTML file.
	TakesPages bool
}

// Notifier returns the notifier type of that name. For a third party's plugin it returns the zero value.
func (t Types) Notifier(name string) NotifierType {
	if at := slices.IndexFunc(t.Notifiers, func(notifier NotifierType) bool { return notifier.Name == name }); at >= 0 {
		return t.Notifiers[at]
	}
	return NotifierType{}
}

// Chat returns the chat type of that name, or the zero value if there is none.
func (t Types) Chat(name string) ChatType {
	if at := slices.IndexFunc(t.Chats, func(chat ChatType) bool { return chat.Name == name }); at >= 0 {
		return t.Chats[at]
	}
	return ChatType{}
}

// Agent returns the agent type of that name. For a third party's plugin it returns the zero value.
func (t Types) Agent(name string) AgentType {
	if at := slices.IndexFunc(t.Agents, func(agent AgentType) bool { return agent.Name == name }); at >= 0 {
		return t.Agents[at]
	}
	return AgentType{}
}

// CommandAgent names the default profile that runs a job's run list and its if command.
func (t Types) CommandAgent() string {
	for _, agent := range t.Agents {
		if agent.Traits.RunsCommands {
			return agent.Name
		}
	}
	return ""
}

// ChatNames lists the chats in their order.
func (t Types) ChatNames() []string {
	return namesOf(t.Chats, func(chat ChatType) string { return chat.Name })
}

func (t Types) agentNames() []string {
	return namesOf(t.Agents, func(agent AgentType) string { return agent.Name })
}

func (t Types) notifierNames() []string {
	return namesOf(t.Notifiers, func(notifier NotifierType) string { return notifier.Name })
}

func namesOf[T any](list []T, name func(T) string) []string {
	names := make([]string, len(list))
	for i, item := range list {
		names[i] = name(item)
	}
	return names
}

// Alternatives joins names as in "a, b or c".
func Alternatives(names []string) core.Phrase {
	last := len(names) - 1
	if last < 1 {
		return core.Say("config.one_choice").With("Name", strings.Join(names, ""))
	}
	return core.Say("config.alternatives").With("First", strings.Join(names[:last], ", ")).With("Last", names[last])
}
