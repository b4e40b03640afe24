package outbox

import (
	"cmp"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// EntryID numbers entries in the order in which they were posted.
type EntryID uint64

// Entry is a notice in the outbox. It is removed once it has reached all its addresses.
type Entry struct {
	ID         EntryID     `json:"id"`
	Notice     core.Notice `json:"notice"`
	Deliveries []Delivery  `json:"legs"`
	// Held says that quiet hours kept the notice back, and Journalled that the journal records this.
	Held       bool `json:"held,omitempty"`
	Journalled bool `json:"journalled,omitempty"`
	// Revision counts the changes of the notice's subject. If it rises while the notice is being sent, the
	// message that arrives is already out of date and needs an edit.
	Revision int `json:"revision,omitempty"`
	// AboutDelivery marks an alert which says that all or part of another notice did not arrive.
	AboutDelivery bool `json:"about_rejection,omitempty"`
	// Missing is set in a remainder: an entry for the files that an earlier entry's message went without. Whole has
	// that message sent again with them, because its buttons depend on them.
	Missing []string `json:"missing,omitempty"`
	Whole   bool     `json:"whole,omitempty"`
}

func (e Entry) isRemainder() bool { return len(e.Missing) > 0 }

// weight is how much the entry counts towards batchWeight. Each address is one more key to write.
func (e Entry) weight() int { return len(e.Deliveries) }

// Delivery is how far the sending of an entry to one address has got.
type Delivery struct {
	// To has only its Service set while that chat service has no owner.
	To core.Address `json:"to"`
	// Done says that nothing more will be tried, and SetAside that all or part of the notice was rejected.
	Done     bool `json:"over,omitempty"`
	SetAside bool `json:"set_aside,omitempty"`
	// A long message is sent in parts. Parts counts those already dealt with, and Checksum is of their content.
	Parts    int    `json:"parts,omitempty"`
	Checksum string `json:"checksum,omitempty"`
	// Sends is like Parts, but does not go back when a changed message is sent again from its start. It goes
	// into each part's idempotency key, so that no two parts share one.
	Sends int `json:"sends,omitempty"`
	// Plain says that the next part was rejected with markup, and is to be tried without.
	Plain bool `json:"plain,omitempty"`
	// Alone says that a group of held notices that included this one failed, so it is to be sent by itself.
	Alone bool `json:"alone,omitempty"`
	// FilesRejected says that a notifier rejected the message with its files, and is to get the text alone.
	FilesRejected bool `json:"files_rejected,omitempty"`
	// Withheld says that a part has not arrived, so the message is to have no button that allows an action.
	Withheld bool `json:"withheld,omitempty"`
}

// pendingTo finds the unfinished delivery to an address, or nil.
func (e Entry) pendingTo(to core.Address) *Delivery {
	if i := slices.IndexFunc(e.Deliveries, func(d Delivery) bool { return d.To == to && !d.Done }); i >= 0 {
		return &e.Deliveries[i]
	}
	return nil
}

func (e Entry) isWaiting() bool {
	return slices.ContainsFunc(e.Deliveries, func(d Delivery) bool { return !d.Done })
}

func (e Entry) isSetAside() bool {
	return slices.ContainsFunc(e.Deliveries, func(d Delivery) bool { return d.SetAside })
}

// queueName names one of the indexes that list an address's work in the store. A sender reads them when it starts,
// and from then on keeps queues of its own.
type queueName string

// The queues of entries, and then those of sent messages that need an edit.
const (
	directQueue   queueName = "direct"
	requestQueue  queueName = "request"
	heldQueue     queueName = "held"
	generalQueue  queueName = "news"
	editQueue     queueName = "edit"
	progressQueue queueName = "progress"
)

func entryQueues() []queueName {
	return []queueName{directQueue, requestQueue, heldQueue, generalQueue}
}

func editQueues() []queueName { return []queueName{editQueue, progressQueue} }

func (e Entry) queue() queueName {
	switch {
	case e.Held:
		return heldQueue
	case e.Notice.IsDirect():
		return directQueue
	case e.Notice.Kind == core.RequestNotice:
		return requestQueue
	}
	return generalQueue
}

// Indexes of entries. A waiting entry is in exactly one of the first two.
const (
	dueEntries          core.Index[Entry] = "due"
	heldEntries         core.Index[Entry] = "held"
	unjournalledEntries core.Index[Entry] = "unjournalled"
	setAsideEntries     core.Index[Entry] = "set-aside"
)

// entriesIn is the index of one queue of one address.
func entriesIn(queue queueName, to core.Address) core.Index[Entry] {
	return core.Index[Entry](string(queue) + "/" + addressKey(to))
}

// entriesAbout is the index of a subject's waiting entries.
func entriesAbout(subject core.Subject) core.Index[Entry] {
	return core.Index[Entry]("about/" + subject)
}

func (e Entry) indexes() (indexes []core.Index[Entry]) {
	if e.isSetAside() {
		indexes = append(indexes, setAsideEntries)
	}
	if !e.isWaiting() {
		return indexes
	}
	for _, delivery := range e.Deliveries {
		if !delivery.Done {
			indexes = append(indexes, entriesIn(e.queue(), delivery.To))
		}
	}
	if subject := e.Notice.Subject(); subject != "" {
		indexes = append(indexes, entriesAbout(subject))
	}
	switch {
	case !e.Held:
		return append(indexes, dueEntries)
	case !e.Journalled:
		return append(indexes, heldEntries, unjournalledEntries)
	}
	return append(indexes, heldEntries)
}

var entrySchema = &core.Schema[EntryID, Entry]{
	Name:    "parcel",
	ID:      func(e Entry) EntryID { return e.ID },
	Key:     core.NumberKey[EntryID],
	Indexes: Entry.indexes,
}

// entryTable holds the notices that wait, and for a while those that were set aside.
func entryTable(tx *core.Tx) core.Table[EntryID, Entry] { return entrySchema.In(tx) }

func addEntry(tx *core.Tx, entry Entry) Entry {
	entry.ID = core.NextNumber[EntryID](tx, entrySchema.Name)
	entryTable(tx).Put(entry)
	return entry
}

// SetAside lists the entries that a service has rejected, oldest first.
func SetAside(tx *core.Tx) []Entry { return slices.Collect(entryTable(tx).In(setAsideEntries)) }

// Pending counts the notices that are due and the sent messages that need an edit. It leaves out held notices.
func Pending(tx *core.Tx) int {
	refreshes := idsOf(refreshSchema, refreshTable(tx).All())
	return entryTable(tx).Count(dueEntries) + sentTable(tx).Count(staleMessages) + len(refreshes)
}

// chatKey names the chat of an address, whatever the topic. Services apply their rate limits to each chat.
func chatKey(a core.Address) string { return a.Service + "/" + cmp.Or(a.Chat, a.User) }

func addressKey(a core.Address) string {
	return a.Service + "/" + a.Chat + "/" + a.Topic + "/" + a.User
}
