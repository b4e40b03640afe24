package chat

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// anonymousWarnings remembers when each group was last told that an anonymous sender is not heard.
type anonymousWarnings struct {
	mu   sync.Mutex
	last map[string]time.Time
}

// claim reports whether a group may be told now, and if so notes that it was.
func (w *anonymousWarnings) claim(group string, now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if last, told := w.last[group]; told && now.Sub(last).Abs() < remindEvery {
		return false
	}
	if w.last == nil {
		w.last = map[string]time.Time{}
	}
	w.last[group] = now
	return true
}

// Anonymous implements core.Receiver. It answers only in a group that the config names, since anyone can add the bot
// to another.
func (r *receiver) Anonymous(from core.Address, publicName string) {
	now := r.Clock.Now()
	isOurs, err := core.Read(r.Store, func(tx *core.Tx) bool { return r.isConfigured(tx, from, publicName) })
	if isOurs && r.warnings.claim(from.Chat, now) {
		err = r.Store.Update(func(tx *core.Tx) error {
			sheet := cards.NewSheet(tx, r.Live, r.Clock)
			sheet.Line(core.Say("chat.anonymous"))
			r.Outbox.Post(tx, core.Notice{
				Kind: core.ReplyNotice, Urgency: core.Awaited, At: now, To: from, Message: &sheet.Message,
			})
			return nil
		})
	}
	if err != nil {
		r.Troubles.Record(core.Say("trouble.input_unreadable").With("Chat", r.transport.Name()).Because(err))
	}
}

// isConfigured reports whether the config sends notices to a group: by its id, an earlier id, or its public name.
func (r *receiver) isConfigured(tx *core.Tx, group core.Address, publicName string) bool {
	current := r.Live.Current()
	var named []core.Address
	for _, chat := range current.Chats {
		named = append(named, chat.Address)
	}
	for _, job := range current.Jobs {
		named = append(named, job.Chats...)
	}
	return slices.ContainsFunc(named, func(to core.Address) bool {
		return to.Service == group.Service && to.Chat != "" &&
			(r.Outbox.CurrentChat(tx, to) == group.Chat || strings.EqualFold(to.Chat, publicName))
	})
}
