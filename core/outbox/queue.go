package outbox

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// priority names one of the queues that a sender keeps in memory. Each is in the order of its ids.
type priority int

// The priorities, highest first. Those up to reportPriority are for what somebody is waiting for.
const (
	replyPriority priority = iota
	// replacementPriority is for an edit that answers a tap.
	replacementPriority
	requestPriority
	heldRequestPriority
	alertPriority
	reportPriority

	editPriority
	heldPriority
	// heldAlonePriority is for held notices that cannot join a group.
	heldAlonePriority
	generalPriority
	// stuckPriority is for whatever keeps failing while other messages get through.
	stuckPriority
	progressPriority

	priorityCount
)

func (p priority) isAwaited() bool { return p <= reportPriority }

func (p priority) isHeld() bool {
	return p == heldRequestPriority || p == heldPriority || p == heldAlonePriority
}

// priorityOf is the priority of a notice that is not held.
func priorityOf(notice core.Notice) priority {
	switch {
	case notice.IsDirect():
		return replyPriority
	case notice.Kind == core.RequestNotice:
		return requestPriority
	case notice.Kind == core.AlertNotice && notice.Urgency != core.Ordinary:
		return alertPriority
	case notice.Kind == core.ReportNotice:
		return reportPriority
	}
	return generalPriority
}

// itemID names an entry to send or a sent message to edit. One of its fields is zero.
type itemID struct {
	entry EntryID
	edit  SentID
}

func (id itemID) compare(other itemID) int {
	return cmp.Or(cmp.Compare(id.entry, other.entry), cmp.Compare(id.edit, other.edit))
}

// item is a sender's note of one thing to do. The store decides whether it is still to be done: the note only
// saves searching for it, and remembers how its tries went.
type item struct {
	id itemID
	// priority is what the record calls for, whether or not the item is stuck.
	priority priority
	// call is the one under way for it, or nil.
	call *call
	// notBefore has a monotonic reading, as all times do that a sender keeps in memory.
	notBefore time.Time
	history   history
}

func (it *item) queue() priority {
	if it.history.stuck {
		return stuckPriority
	}
	return it.priority
}

// queues holds the items of one address.
type queues struct {
	byID       map[itemID]*item
	byPriority [priorityCount][]*item
}

func (q *queues) position(it *item) int {
	at, _ := slices.BinarySearchFunc(q.byPriority[it.queue()], it.id, func(other *item, id itemID) int {
		return other.id.compare(id)
	})
	return at
}

func (q *queues) add(it *item) {
	q.byID[it.id] = it
	q.byPriority[it.queue()] = slices.Insert(q.byPriority[it.queue()], q.position(it), it)
}

// remove takes time in proportion to the item's distance from the front, which is nearly always small.
func (q *queues) remove(it *item) {
	delete(q.byID, it.id)
	queue := q.byPriority[it.queue()]
	copy(queue[1:], queue[:q.position(it)])
	queue[0] = nil
	q.byPriority[it.queue()] = queue[1:]
}

// update makes a change that may move an item to another queue.
func (q *queues) update(it *item, change func()) {
	q.remove(it)
	change()
	q.add(it)
}

// load files all that the store has for the address.
func (s *sender) load(tx *core.Tx) {
	for _, queue := range entryQueues() {
		for entry := range entryTable(tx).In(entriesIn(queue, s.to)) {
			s.unfiled[itemID{entry: entry.ID}] = true
		}
	}
	for _, queue := range editQueues() {
		for sent := range sentTable(tx).In(messagesIn(queue, s.to)) {
			s.unfiled[itemID{edit: sent.ID}] = true
		}
	}
}

// fileChanges brings the queues up to date with the records that are known to have changed.
func (s *sender) fileChanges(tx *core.Tx) {
	if !s.loaded {
		s.load(tx)
		s.loaded = true
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.unfiled), itemID.compare) {
		s.file(tx, id)
	}
	s.unfiled = map[itemID]bool{}
}

// file puts an item in the queue that its record calls for, or removes it if nothing is left to do. It reports
// whether the item was already in place.
func (s *sender) file(tx *core.Tx, id itemID) (inPlace bool) {
	it := s.queues.byID[id]
	wanted, isRemainder, pending := s.classify(tx, id)
	switch {
	case it != nil && it.call != nil:
		return true // It is filed again when its call has ended.
	case it == nil && pending:
		s.admit(&item{id: id, priority: wanted}, isRemainder)
	case it != nil && !pending:
		s.forgetFailures(it)
		s.queues.remove(it)
	case it != nil && it.priority != wanted:
		s.queues.update(it, func() { it.priority = wanted })
	default:
		return true
	}
	return false
}

func (s *sender) classify(tx *core.Tx, id itemID) (_ priority, isRemainder, pending bool) {
	if id.edit != 0 {
		sent, _ := sentTable(tx).Get(id.edit)
		return sent.priority(), false, sent.Shown != sent.Wanted
	}
	entry, _ := entryTable(tx).Get(id.entry)
	delivery := entry.pendingTo(s.to)
	switch {
	case delivery == nil:
		return 0, false, false
	case !entry.Held:
		return priorityOf(entry.Notice), entry.isRemainder(), true
	case entry.Notice.Kind == core.RequestNotice && !hasExpired(tx, entry.Notice.Request):
		return heldRequestPriority, false, true
	case entry.Notice.Attachment != "" || delivery.Alone:
		return heldAlonePriority, false, true
	}
	return heldPriority, false, true
}
