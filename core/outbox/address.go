package outbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// notifierService is the Service of a notifier's address, whose Chat is the notifier's name.
const notifierService = "notifier"

// destinations are the addresses that a notice should reach, by the config and owners of now.
func (o *Outbox) destinations(tx *core.Tx, notice core.Notice) (all []core.Address) {
	if notice.IsDirect() {
		if notice.To.Service == "" {
			return nil
		}
		return []core.Address{notice.To}
	}
	for _, service := range o.services() {
		all = append(all, o.addressesIn(tx, service, notice)...)
	}
	for _, notifier := range o.live.Current().Notifiers {
		if slices.Contains(notifier.Send, notice.Kind) {
			all = append(all, core.Address{Service: notifierService, Chat: notifier.Name})
		}
	}
	return all
}

// services names the chats that are set up, or else the console.
func (o *Outbox) services() (names []string) {
	for _, chat := range o.live.Current().Chats {
		names = append(names, chat.Service)
	}
	if len(names) == 0 {
		return []string{core.Console}
	}
	return names
}

func (o *Outbox) addressesIn(tx *core.Tx, service string, notice core.Notice) (addresses []core.Address) {
	current := o.live.Current()
	choices := []core.Address{notice.To}
	if job, found := current.Job(notice.Job); found {
		choices = append(choices, job.Chats...)
	}
	if chat := current.Chat(service); chat != nil {
		choices = append(choices, chat.Address)
	}
	for _, choice := range choices {
		if choice.Service == service && !isOwnerless(choice) {
			return []core.Address{choice}
		}
	}
	for _, owner := range o.live.Owners(tx) {
		to := core.Address{Service: service, User: owner.User}
		if owner.Service == service && !slices.Contains(addresses, to) {
			addresses = append(addresses, to)
		}
	}
	if len(addresses) == 0 {
		return []core.Address{{Service: service}}
	}
	return addresses
}

// CurrentChat is an address's Chat, or the new id of a chat that has moved.
func (o *Outbox) CurrentChat(tx *core.Tx, to core.Address) string {
	state, _ := stateTable(tx).Get(to)
	return cmp.Or(state.MovedTo, to.Chat)
}

// isOwnerless reports whether an address names a service and nobody in it. The console needs no more.
func isOwnerless(to core.Address) bool {
	return to.Service != core.Console && to.Chat == "" && to.User == ""
}

// readdress drops the pending deliveries to addresses that should no longer get the notice, and adds deliveries
// to those that now should. It reports whether it dropped any. An address that has had the notice does not get
// it again.
func (s *session) readdress(tx *core.Tx, entry *Entry) bool {
	wanted := s.destinations(tx, entry.Notice)
	if entry.Notice.IsDirect() && s.backendFor(entry.Notice.To) == nil {
		wanted = nil
	}
	kept := slices.DeleteFunc(slices.Clone(entry.Deliveries), func(delivery Delivery) bool {
		return !delivery.Done && !slices.Contains(wanted, delivery.To)
	})
	if len(kept) == len(entry.Deliveries) {
		return false
	}
	for _, to := range wanted {
		if !slices.ContainsFunc(kept, func(delivery Delivery) bool { return delivery.To == to }) {
			kept = append(kept, Delivery{To: to})
		}
	}
	entry.Deliveries = kept
	return true
}

// nameOf is an address as the owner knows it.
func nameOf(to core.Address) core.Phrase {
	if to.Service == notifierService {
		return core.Say("outbox.notifier").With("Name", to.Chat)
	}
	service := strings.ToUpper(to.Service[:1]) + to.Service[1:]
	name := core.Say("outbox.service").With("Service", service)
	if place := cmp.Or(to.Chat, to.User); place != "" {
		name = core.Say("outbox.chat").With("Service", service).With("Chat", place)
	}
	return name.Blaming(core.ChatPart(to.Service))
}
