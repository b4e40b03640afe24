package chat

import (
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// remindEvery is the least time between two reminders, so that an unstable connection does not flood the chat.
const remindEvery = 10 * time.Minute

// reminders remembers when a chat was last reminded.
type reminders struct {
	mu   sync.Mutex
	last time.Time
}

// Connected implements core.Receiver.
func (r *receiver) Connected(afterGap bool) {
	r.Troubles.Clear(r.transport.Name())
	if !afterGap {
		return
	}
	if err := r.remind(); err != nil {
		r.Troubles.Record(core.Say("trouble.not_reminded").With("Chat", r.transport.Name()).Because(err))
	}
}

// Troubled implements core.Receiver.
func (r *receiver) Troubled(problem core.Phrase) {
	problem = problem.Blaming(core.ChatPart(r.transport.Name()))
	r.Troubles.Set(trouble.Condition{Name: r.transport.Name(), Trouble: problem, Grace: trouble.HitchGrace})
}

// MenuRegistered implements core.Receiver.
func (r *receiver) MenuRegistered(err error) {
	condition := trouble.Condition{Name: menuCondition(r.transport), Grace: trouble.HitchGrace}
	if err != nil {
		name := r.transport.Name()
		condition.Trouble = core.Say("trouble.no_menu").With("Chat", name).Because(err).Blaming(core.ChatPart(name))
	}
	r.Troubles.Set(condition)
}

func menuCondition(transport core.Transport) string { return transport.Name() + " menu" }

// remind shows open requests again wherever this chat has shown them, since a tap may have been lost.
func (r *receiver) remind() error {
	r.reminders.mu.Lock()
	defer r.reminders.mu.Unlock()
	now := r.Clock.Now()
	if now.Before(r.reminders.last.Add(remindEvery)) {
		return nil
	}
	notices, err := core.Read(r.Store, r.remindersDue)
	if err != nil || len(notices) == 0 {
		return err
	}
	r.reminders.last = now
	const batchSize = 20
	for batch := range slices.Chunk(notices, batchSize) {
		if err := r.Store.Update(func(tx *core.Tx) error {
			for _, notice := range batch {
				notice.Kind, notice.Urgency, notice.At = core.ReplyNotice, core.Urgent, now
				r.Outbox.Post(tx, notice)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

func (r *receiver) remindersDue(tx *core.Tx) (notices []core.Notice) {
	shown := map[core.Address][]core.RequestID{}
	for _, request := range tx.RequestsByAge(core.OpenRequests) {
		for _, sent := range r.Outbox.MessagesAbout(tx, core.RequestSubject(request.ID)) {
			if sent.At.Service == r.transport.Name() && !slices.Contains(shown[sent.At], request.ID) {
				shown[sent.At] = append(shown[sent.At], request.ID)
			}
		}
	}
	for address, requests := range shown {
		sheet := cards.NewSheet(tx, r.Live, r.Clock)
		sheet.Line(core.Say("chat.reminder").Counting(len(requests)))
		notices = append(notices, core.Notice{To: address, Message: &sheet.Message})
		for _, id := range requests[:min(len(requests), cardsAtOnce)] {
			notices = append(notices, core.Notice{To: address, Request: id})
		}
	}
	return notices
}
