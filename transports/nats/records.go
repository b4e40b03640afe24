package nats

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// packetID numbers the packets of one store in the order in which they are sent. It rises, with gaps.
type packetID uint64

// packet is a message for another machine, or one piece of a long message. The pieces of a message have
// consecutive ids, and the message as a whole goes by the id of its last piece.
type packet struct {
	ID packetID `json:"id"`
	// Host is the worker that it goes to or comes from.
	Host string `json:"host"`
	Data []byte `json:"data"`
	// Piece counts from 0, and More says that another piece follows.
	Piece int  `json:"piece,omitempty"`
	More  bool `json:"more,omitempty"`
	// Mail marks the last piece of a mail message. These are counted, since only so many may wait.
	Mail bool `json:"letter,omitempty"`
	// Uploads are the paths of files that are still to be read into the start order in Data. Such a packet is only
	// stored: publishWithUploads makes the packets that are sent.
	Uploads []string `json:"uploads,omitempty"`
	// Checksum is of the whole order, as it was when the Uploads were first read.
	Checksum []byte `json:"checksum,omitempty"`
}

func packetSchema(name string) *core.Schema[packetID, packet] {
	return &core.Schema[packetID, packet]{
		Name: name,
		ID:   func(p packet) packetID { return p.ID },
		Key:  core.NumberKey[packetID],
	}
}

// packetTable holds the outgoing packets that the NATS server has not yet confirmed.
func packetTable(tx *core.Tx) core.Table[packetID, packet] { return packetSchema("dispatch").In(tx) }

// pieceTable holds the pieces of a long incoming message until its last piece has come.
func pieceTable(tx *core.Tx, source string) core.Table[packetID, packet] {
	return packetSchema("piece/" + source).In(tx)
}

// outboxState is what the outbox keeps besides its packets.
type outboxState struct {
	// Origin is random. It tells this store from any other that is used under the same machine name.
	Origin string `json:"origin"`
	// Last is the id of the newest packet, and LastMail that of the newest mail message.
	Last     packetID `json:"last"`
	LastMail packetID `json:"last_letter,omitempty"`
}

func outboxCell(tx *core.Tx) core.Cell[outboxState] {
	return core.CellIn[outboxState](tx, "dispatcher")
}

// cursor says how far the packets of another store have been handled.
type cursor struct {
	// Source is the worker's name and the sending store's origin, as sourceOf joins them.
	Source string   `json:"source"`
	Last   packetID `json:"last"`
}

var cursorSchema = &core.Schema[string, cursor]{
	Name: "bookmark",
	ID:   func(c cursor) string { return c.Source },
	Key:  core.TextKey[string],
}

func cursorTable(tx *core.Tx) core.Table[string, cursor] { return cursorSchema.In(tx) }

// runOffer is a run that the daemon has sent to a worker. The worker must claim it before starting it, and
// until then the daemon may withdraw it.
type runOffer struct {
	Run  core.RunID `json:"run"`
	Host string     `json:"host"`
	Made time.Time  `json:"made"`
	// Order is the id of the only start order that can be claimed. Earlier ones for the same run cannot.
	Order packetID `json:"order"`
	// Claimant is the origin of the worker that claimed the run, and Lease the lease that it was given then.
	Claimant string        `json:"claimant,omitempty"`
	Lease    time.Duration `json:"lease,omitempty"`
}

var offerSchema = &core.Schema[core.RunID, runOffer]{
	Name: "offer",
	ID:   func(o runOffer) core.RunID { return o.Run },
	Key:  core.NumberKey[core.RunID],
}

// offerTable has an offer for each run that is live on a worker, and for some that have just ended.
func offerTable(tx *core.Tx) core.Table[core.RunID, runOffer] { return offerSchema.In(tx) }

// outage records that the owner has been told that a worker cannot be reached. With no Host, it is about the
// NATS server.
type outage struct {
	Host  string    `json:"host"`
	Since time.Time `json:"since"`
}

var outageSchema = &core.Schema[string, outage]{
	Name: "silence",
	ID:   func(o outage) string { return o.Host },
	Key:  core.TextKey[string],
}

// outageTable holds the outages that have not ended.
func outageTable(tx *core.Tx) core.Table[string, outage] { return outageSchema.In(tx) }

var activeRunSchema = &core.Schema[core.RunID, core.RunID]{
	Name: "held-run",
	ID:   func(id core.RunID) core.RunID { return id },
	Key:  core.NumberKey[core.RunID],
}

// activeRunTable holds the runs that this worker has started and whose ending is not yet in its outbox.
func activeRunTable(tx *core.Tx) core.Table[core.RunID, core.RunID] { return activeRunSchema.In(tx) }

// actionStop is the daemon's record that an action on a worker was told to stop.
type actionStop struct {
	Action actionID    `json:"action"`
	Reason core.Phrase `json:"reason"`
}

var actionStopSchema = &core.Schema[core.ChangeID, actionStop]{
	Name: "action-stop",
	ID:   func(s actionStop) core.ChangeID { return s.Action.Change },
	Key:  core.NumberKey[core.ChangeID],
}

// actionStopTable holds the last stop of each change, until the change's next action is ordered or it expires.
func actionStopTable(tx *core.Tx) core.Table[core.ChangeID, actionStop] {
	return actionStopSchema.In(tx)
}

// actionAnswer is a worker's record of how an action ended. Action and Tip tell it from another with the same number,
// which a daemon that was restored from a backup could order.
type actionAnswer struct {
	Action core.ChangeAction `json:"action"`
	Tip    string            `json:"tip"`
	Result core.ChangeResult `json:"result"`
}

var answerSchema = &core.Schema[core.ChangeID, actionAnswer]{
	Name: "action-answer",
	ID:   func(a actionAnswer) core.ChangeID { return a.Result.Change },
	Key:  core.NumberKey[core.ChangeID],
}

// answerTable holds the last answer about each change, until that expires.
func answerTable(tx *core.Tx) core.Table[core.ChangeID, actionAnswer] { return answerSchema.In(tx) }
