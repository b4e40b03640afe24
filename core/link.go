package core

import "time"

// ErrUnlinked is what a worker answers for as long as it cannot reach the daemon.
var ErrUnlinked = Say("nats.unlinked")

// DispatchID orders what one store sends to other machines.
type DispatchID uint64

// Dispatch is a message for another machine, or one piece of a long one. Pieces have consecutive ids.
type Dispatch struct {
	ID DispatchID `json:"id"`
	// Host is the worker that it goes to or comes from.
	Host string `json:"host"`
	Data []byte `json:"data"`
	// Piece counts from 0, and More says that another follows.
	Piece int  `json:"piece,omitempty"`
	More  bool `json:"more,omitempty"`
	// Letter marks mail, of which only so much may wait.
	Letter bool `json:"letter,omitempty"`
}

var dispatches = &Schema[DispatchID, Dispatch]{
	Name: "dispatch",
	ID:   func(d Dispatch) DispatchID { return d.ID },
	Key:  NumberKey[DispatchID],
}

// Dispatches holds what the NATS server has not yet confirmed.
func (tx *Tx) Dispatches() Table[DispatchID, Dispatch] {
	return dispatches.In(tx)
}

// Dispatcher is this store as other machines know it.
type Dispatcher struct {
	// Origin is random, and tells it from any other store that uses the same name.
	Origin     string     `json:"origin"`
	Last       DispatchID `json:"last"`
	LastLetter DispatchID `json:"last_letter,omitempty"`
}

// Dispatcher has no Origin until the machine is first linked.
func (tx *Tx) Dispatcher() Cell[Dispatcher] { return CellIn[Dispatcher](tx, "dispatcher") }

// Bookmark is how far the dispatches of another store have been acted on.
type Bookmark struct {
	// Source is the worker's name and the store's origin.
	Source string     `json:"source"`
	Last   DispatchID `json:"last"`
}

var bookmarks = &Schema[string, Bookmark]{
	Name: "bookmark",
	ID:   func(b Bookmark) string { return b.Source },
	Key:  TextKey[string],
}

// Bookmarks has one for each source.
func (tx *Tx) Bookmarks() Table[string, Bookmark] { return bookmarks.In(tx) }

// Pieces holds the beginning of a source's long dispatch until its end has come.
func (tx *Tx) Pieces(source string) Table[DispatchID, Dispatch] {
	return Table[DispatchID, Dispatch]{tx, &Schema[DispatchID, Dispatch]{Name: "piece/" + source, ID: dispatches.ID, Key: dispatches.Key}}
}

// Offer is a run that the daemon has sent to a worker.
type Offer struct {
	Run  RunID     `json:"run"`
	Host string    `json:"host"`
	Made time.Time `json:"made"`
	// Order is the dispatch that may start it. An earlier one for the same run is void.
	Order DispatchID `json:"order"`
	// Claimant is the origin of the worker that was let start it, under Lease.
	Claimant string        `json:"claimant,omitempty"`
	Lease    time.Duration `json:"lease,omitempty"`
}

var offers = &Schema[RunID, Offer]{
	Name: "offer",
	ID:   func(o Offer) RunID { return o.Run },
	Key:  NumberKey[RunID],
}

// Offers has one for each run that is live on a worker, and for some that have just ended.
func (tx *Tx) Offers() Table[RunID, Offer] { return offers.In(tx) }

// Silence is a worker, or with no Host the NATS server, that the owner has been told is silent.
type Silence struct {
	Host  string    `json:"host"`
	Since time.Time `json:"since"`
}

var silences = &Schema[string, Silence]{
	Name: "silence",
	ID:   func(s Silence) string { return s.Host },
	Key:  TextKey[string],
}

// Silences holds those that have not ended.
func (tx *Tx) Silences() Table[string, Silence] { return silences.In(tx) }

var heldRuns = &Schema[RunID, RunID]{
	Name: "held-run",
	ID:   func(id RunID) RunID { return id },
	Key:  NumberKey[RunID],
}

// HeldRuns are those that a worker has started and whose end it has not yet dispatched.
func (tx *Tx) HeldRuns() Table[RunID, RunID] { return heldRuns.In(tx) }
