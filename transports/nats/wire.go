package nats

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// protocol changes whenever the two ends would no longer understand each other.
const protocol = 5

// batch is one JetStream message.
type batch struct {
	// Subject is where the batch was published, and the receiver checks it. The server lets a client name any
	// subject for its replies, so a worker could otherwise have its own orders delivered to another.
	Subject string   `json:"subject"`
	Origin  string   `json:"origin"`
	Packets []packet `json:"dispatches"`
}

// workerMessage is a stored message from a worker to the daemon. One field is set. The messages in the other
// direction are core.Order.
type workerMessage struct {
	Update *core.Update `json:"update,omitempty"`
	Log    *logChange   `json:"log,omitempty"`
	Mail   *core.Mail   `json:"letter,omitempty"`
	// Lost is a run that was live when the worker was killed.
	Lost core.RunID `json:"lost,omitempty"`
}

// logChange replaces a run's log from Offset on, or else Appends to it.
type logChange struct {
	Run     core.RunID `json:"run"`
	Offset  int        `json:"offset"`
	Appends bool       `json:"appends,omitempty"`
	Data    []byte     `json:"data"`
}

var (
	heartbeatCall = call[heartbeat, heartbeatAnswer]{"beat"}
	postCall      = call[postRequest, postAnswer]{"post"}
	readCall      = call[readRequest, readAnswer]{"read"}
	historyCall   = call[historyRequest, []core.Mail]{"history"}
	diffCall      = call[diffPiece, struct{}]{"diff"}
)

// heartbeat is a worker's heartbeat. Its answer renews the worker's lease.
type heartbeat struct {
	Protocol int    `json:"protocol"`
	Origin   string `json:"origin"`
	// Process is random, and differs each time that the worker is started.
	Process string `json:"process"`
	// Actions are those under way that can be stopped.
	Actions []listedAction `json:"actions,omitempty"`
	// Runs are those that the worker has started or is claiming. Flushed says that its outbox is empty.
	Runs    []core.RunID `json:"runs,omitempty"`
	Flushed bool         `json:"flushed,omitempty"`
	Claim   *claim       `json:"claim,omitempty"`
	// Leaving says that it takes no more runs.
	Leaving bool `json:"leaving,omitempty"`
	// Conditions are what is wrong on the worker now, and Troubles what went wrong once since the last heartbeat.
	Conditions []workerCondition `json:"conditions,omitempty"`
	Troubles   []core.Phrase     `json:"troubles,omitempty"`
}

// actionID names one action on a change.
type actionID struct {
	Change core.ChangeID `json:"change"`
	Number int           `json:"number"`
}

// listedAction is an action with the run whose Stop cancels it.
type listedAction struct {
	actionID
	Run core.RunID `json:"run"`
}

// workerCondition is a trouble.Condition, without the means to block the daemon's runs.
type workerCondition struct {
	Name    string        `json:"name"`
	Trouble core.Phrase   `json:"trouble"`
	Alert   bool          `json:"alert,omitempty"`
	Grace   time.Duration `json:"grace,omitempty"`
}

// claim asks whether an order may still start its run.
type claim struct {
	Run   core.RunID `json:"run"`
	Order packetID   `json:"order"`
}

type heartbeatAnswer struct {
	// Daemon is the id of the daemon's session. A new one has forgotten the worker's readers of mail.
	Daemon string        `json:"daemon"`
	Lease  time.Duration `json:"lease"`
	// Confirmed says that the claimed run may start.
	Confirmed bool `json:"confirmed,omitempty"`
	// Stops overtake whatever other orders are on their way.
	Stops []core.Order `json:"stops,omitempty"`
}

// postRequest sends mail. After is the last mail that the worker queued in its outbox, which this one must not
// overtake.
type postRequest struct {
	Mail   core.Mail `json:"letter"`
	Origin string    `json:"origin"`
	After  packetID  `json:"after,omitempty"`
}

// postAnswer has the stored mail, or Early if the mail that it must follow has not arrived yet.
type postAnswer struct {
	Mail  core.Mail `json:"letter"`
	Early bool      `json:"early,omitempty"`
}

// readRequest is one long poll by a reader of the queue Name.
type readRequest struct {
	Name string `json:"name"`
	// Reader is a random id, the same in all the reader's requests. Only the first request has Open.
	Reader   string `json:"reader"`
	Open     bool   `json:"open,omitempty"`
	Watch    bool   `json:"watch,omitempty"`
	TakeOver bool   `json:"take_over,omitempty"`
	// Written is the receipt for the previous answer, if that had messages: how many the reader wrote out.
	Written *int `json:"written,omitempty"`
	Close   bool `json:"close,omitempty"`
}

type readAnswer struct {
	Messages []core.Mail `json:"letters,omitempty"`
	Done     bool        `json:"done,omitempty"`
}

// historyRequest asks for one page of a queue's last Limit messages: those that follow After.
type historyRequest struct {
	Name  string      `json:"name"`
	Limit int         `json:"limit"`
	After core.MailID `json:"after,omitempty"`
}

// diffRequest asks a worker for the diff of a revision. Its ID is random.
type diffRequest struct {
	ID       string        `json:"id"`
	Revision core.Revision `json:"revision"`
}

// diffPiece is a part of the encoded reply to a diffRequest.
type diffPiece struct {
	Request string `json:"request"`
	Data    []byte `json:"data"`
	More    bool   `json:"more,omitempty"`
}
