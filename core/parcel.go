package core

import (
	"cmp"
	"slices"
	"time"
)

// ParcelID orders the outbox.
type ParcelID uint64

// Parcel is a notice in the outbox. It stays until every leg is over.
type Parcel struct {
	ID     ParcelID `json:"id"`
	Notice Notice   `json:"notice"`
	Legs   []Leg    `json:"legs"`
	// Held says that quiet hours kept it back, and Journalled that the journal says so.
	Held       bool `json:"held,omitempty"`
	Journalled bool `json:"journalled,omitempty"`
	// Revision counts the changes of its subject, which shows a copy that was overtaken in flight.
	Revision int `json:"revision,omitempty"`
}

// Leg is a parcel's way to one address.
type Leg struct {
	// To names only a chat service while that service has no owner.
	To Address `json:"to"`
	// Over says that nothing more will be tried, and SetAside that something did not arrive.
	Over     bool `json:"over,omitempty"`
	SetAside bool `json:"set_aside,omitempty"`
	// Parts counts the parts that are behind it, and Checksum is of their content.
	Parts    int    `json:"parts,omitempty"`
	Checksum string `json:"checksum,omitempty"`
	// Sends also counts the parts of drawings that were dropped, so that no two share a key.
	Sends int `json:"sends,omitempty"`
	// Plain says that the next part was rejected with markup, and Alone that a group of held
	// notices with this one in it was rejected.
	Plain bool `json:"plain,omitempty"`
	Alone bool `json:"alone,omitempty"`
}

// LegTo finds the leg to an address that is not over, or nil.
func (p Parcel) LegTo(to Address) *Leg {
	if i := slices.IndexFunc(p.Legs, func(leg Leg) bool { return leg.To == to && !leg.Over }); i >= 0 {
		return &p.Legs[i]
	}
	return nil
}

// IsWaiting reports whether a leg is still to be tried.
func (p Parcel) IsWaiting() bool {
	return slices.ContainsFunc(p.Legs, func(leg Leg) bool { return !leg.Over })
}

// IsSetAside reports whether a leg was given up.
func (p Parcel) IsSetAside() bool {
	return slices.ContainsFunc(p.Legs, func(leg Leg) bool { return leg.SetAside })
}

// Queue is one of an address's lines of work. Each keeps its own order.
type Queue string

// The queues of parcels, and then those of sent messages that need an edit.
const (
	DirectQueue   Queue = "direct"
	RequestQueue  Queue = "request"
	HeldQueue     Queue = "held"
	NewsQueue     Queue = "news"
	EditQueue     Queue = "edit"
	ProgressQueue Queue = "progress"
)

// Queue is where the parcel waits.
func (p Parcel) Queue() Queue {
	switch {
	case p.Held:
		return HeldQueue
	case p.Notice.IsDirect():
		return DirectQueue
	case p.Notice.Kind == RequestNotice:
		return RequestQueue
	}
	return NewsQueue
}

// Indexes of Parcels. A waiting parcel is in one of the first two.
const (
	DueParcels          Index[Parcel] = "due"
	HeldParcels         Index[Parcel] = "held"
	UnjournalledParcels Index[Parcel] = "unjournalled"
	SetAsideParcels     Index[Parcel] = "set-aside"
)

// ParcelsIn is the index of one queue of one address.
func ParcelsIn(queue Queue, to Address) Index[Parcel] {
	return Index[Parcel](string(queue) + "/" + to.Key())
}

// ParcelsAbout is the index of a subject's waiting parcels.
func ParcelsAbout(subject Subject) Index[Parcel] { return Index[Parcel]("about/" + subject) }

func (p Parcel) indexes() (indexes []Index[Parcel]) {
	if p.IsSetAside() {
		indexes = append(indexes, SetAsideParcels)
	}
	if !p.IsWaiting() {
		return indexes
	}
	for _, leg := range p.Legs {
		if !leg.Over {
			indexes = append(indexes, ParcelsIn(p.Queue(), leg.To))
		}
	}
	if subject := p.Notice.Subject(); subject != "" {
		indexes = append(indexes, ParcelsAbout(subject))
	}
	switch {
	case !p.Held:
		return append(indexes, DueParcels)
	case !p.Journalled:
		return append(indexes, HeldParcels, UnjournalledParcels)
	}
	return append(indexes, HeldParcels)
}

var parcels = &Schema[ParcelID, Parcel]{
	Name:    "parcel",
	ID:      func(p Parcel) ParcelID { return p.ID },
	Key:     NumberKey[ParcelID],
	Indexes: Parcel.indexes,
}

// Parcels holds the notices that wait, and for a while those that were set aside.
func (tx *Tx) Parcels() Table[ParcelID, Parcel] { return parcels.In(tx) }

// AddParcel numbers and stores a parcel.
func (tx *Tx) AddParcel(parcel Parcel) {
	parcel.ID = NextNumber[ParcelID](tx, parcels.Name)
	tx.Parcels().Put(parcel)
}

// CopyID orders sent messages.
type CopyID uint64

// Copy is a message that a chat has confirmed.
type Copy struct {
	ID  CopyID     `json:"id"`
	Ref MessageRef `json:"ref"`
	// To is the address that it was sent to, which a service may spell otherwise in Ref.
	To   Address   `json:"to"`
	Sent time.Time `json:"sent"`
	// Notice is what it came from, without its body. It is zero for a group of held notices.
	Notice Notice `json:"notice,omitzero"`
	// Subject is set on the last part only, which has the buttons.
	Subject Subject `json:"subject,omitempty"`
	// Blocks is the text of a report's last part.
	Blocks []Block `json:"blocks,omitempty"`
	// The copy needs an edit while the revision that it shows is not the one wanted.
	Shown  int `json:"shown,omitempty"`
	Wanted int `json:"wanted,omitempty"`
	// Replacement is what the edit should show, in place of the notice drawn afresh.
	Replacement *Message `json:"replacement,omitempty"`
}

// StaleCopies is the index of the copies that need an edit.
const StaleCopies Index[Copy] = "stale"

// CopiesIn is the index of one queue of one address.
func CopiesIn(queue Queue, to Address) Index[Copy] {
	return Index[Copy](string(queue) + "/" + to.Key())
}

// CopiesOf is the index of a subject's copies.
func CopiesOf(subject Subject) Index[Copy] { return Index[Copy]("of/" + subject) }

// CopyAt is the index that finds the copy of a message.
func CopyAt(ref MessageRef) Index[Copy] { return Index[Copy]("at/" + ref.At.ChatKey() + "/" + ref.ID) }

func (c Copy) indexes() []Index[Copy] {
	indexes := []Index[Copy]{CopyAt(c.Ref)}
	if c.Subject != "" {
		indexes = append(indexes, CopiesOf(c.Subject))
	}
	switch {
	case c.Shown == c.Wanted:
		return indexes
	case c.Notice.Kind == ProgressNotice:
		return append(indexes, StaleCopies, CopiesIn(ProgressQueue, c.To))
	}
	return append(indexes, StaleCopies, CopiesIn(EditQueue, c.To))
}

var copies = &Schema[CopyID, Copy]{
	Name:    "copy",
	ID:      func(c Copy) CopyID { return c.ID },
	Key:     NumberKey[CopyID],
	Indexes: Copy.indexes,
}

// Copies holds the sent messages that have not expired.
func (tx *Tx) Copies() Table[CopyID, Copy] { return copies.In(tx) }

// AddCopy numbers and stores a copy.
func (tx *Tx) AddCopy(sent Copy) {
	sent.ID = NextNumber[CopyID](tx, copies.Name)
	tx.Copies().Put(sent)
}

// Route is what is known about sending to an address. It exists only while something is amiss.
type Route struct {
	To Address `json:"to"`
	// MovedTo is the chat's new id.
	MovedTo string `json:"moved_to,omitempty"`
	// Failures counts the tries in a row that failed, from Since to Tried.
	Failures int       `json:"failures,omitempty"`
	Since    time.Time `json:"since,omitzero"`
	Tried    time.Time `json:"tried,omitzero"`
	// Error is the last failure, and Unreachable its cause and fix when the service gave them.
	Error       string `json:"error,omitempty"`
	Unreachable Phrase `json:"unreachable,omitzero"`
	// RetryAt ends our own back-off, and Embargo the wait that the service asked for.
	RetryAt time.Time `json:"retry_at,omitzero"`
	Embargo time.Time `json:"embargo,omitzero"`
}

var routes = &Schema[Address, Route]{Name: "route", ID: func(r Route) Address { return r.To }, Key: Address.Key}

// Routes holds the addresses that fail or have moved.
func (tx *Tx) Routes() Table[Address, Route] { return routes.In(tx) }

// ChatKey names the chat of an address, whatever the topic. Services count messages by it.
func (a Address) ChatKey() string { return a.Service + "/" + cmp.Or(a.Chat, a.User) }

func (a Address) Key() string { return a.Service + "/" + a.Chat + "/" + a.Topic + "/" + a.User }
