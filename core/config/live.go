package config

import (
	"slices"
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
)

// Live is the configuration in force, which a reload replaces. It adds what the owner has changed
// from a chat, which is in the store.
type Live struct {
	current atomic.Pointer[Config]
	// webPort is zero while the web page is not served.
	webPort atomic.Uint32
}

// NewLive puts a first configuration in force.
func NewLive(first *Config) *Live {
	live := &Live{}
	live.Replace(first)
	return live
}

// Current is the configuration in force.
func (l *Live) Current() *Config { return l.current.Load() }

// Replace puts another configuration in force.
func (l *Live) Replace(next *Config) { l.current.Store(next) }

// Preferences are the file's with the stored overrides on top.
func (l *Live) Preferences(tx *core.Tx) core.Preferences {
	preferences, overrides := l.Current().Preferences, tx.Overrides().Get()
	if overrides.Language != nil {
		preferences.Language = *overrides.Language
	}
	if overrides.Quiet != nil {
		preferences.Quiet = *overrides.Quiet
	}
	if overrides.ReportAt != nil {
		preferences.ReportAt = *overrides.ReportAt
	}
	return preferences
}

// Owners lists the file's owners and then the paired ones, of the chats that are set up.
func (l *Live) Owners(tx *core.Tx) []core.Owner {
	current := l.Current()
	var owners []core.Owner
	for _, chat := range current.Chats {
		for _, user := range chat.Owners {
			owners = append(owners, core.Owner{Service: chat.Service, User: user})
		}
	}
	for paired := range tx.PairedOwners().All() {
		chat, shared := current.Chat(paired.Service), current.types.Chat(paired.Service).SharedUsers
		if chat != nil && !slices.Contains(chat.Owners, paired.User) && !slices.Contains(shared, paired.User) {
			owners = append(owners, paired)
		}
	}
	return owners
}

// Mask hides the secrets of the current config in a text.
func (l *Live) Mask(text string) string { return l.Current().Mask(text) }
