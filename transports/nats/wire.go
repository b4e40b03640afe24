package nats

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// protocol changes whenever the two ends would no longer understand each other.
const protocol = 1

// batch is one JetStream message.
type batch struct {
	// Subject is where it was sent. The server lets a client name any subject for its replies, so
	// a worker could have its own orders delivered to another.
	Subject string   `json:"subject"`
	Origin  string   `json:"origin"`
	Packets []packet `json:"dispatches"`
}

// workerMessage is a dispatch from a worker. One field is set. The daemon's dispatches are core.Order.
type workerMessage struct {
	Update *core.Update `json:"update,omitempty"`
	Log    *logChange   `json:"log,omitempty"`
	Mail   *core.Mail   `json:"letter,omitempty"`
	// Lost is a run that was live when the worker was killed.
	Lost core.RunID `json:"lost,omitempty"`
}

// logChange replaces a run's log from Offset on.
type logChange struct {
	Run    core.RunID `json:"run"`
	Offset int        `json:"offset"`
	Data   []byte     `json:"data"`
}

var (
	heartbeatCall = call[heartbeat, heartbeatAnswer]{"beat"}
	postCall      = call[postRequest, postAnswer]{"post"}
	readCall      = call[readRequest, readAnswer]{"read"}
	historyCall   = call[historyRequest, []core.Mail]{"history"}
)

// heartbeat is a worker's heartbeat. Its answer renews the worker's lease.
type heartbeat struct {
	Protocol int    `json:"protocol"`
	Origin   string `json:"origin"`
	// Runs are those that it holds or is claiming. Flushed says that its outbox is empty.
	Runs    []core.RunID `json:"runs,omitempty"`
	Flushed bool         `json:"flushed,omitempty"`
	Claim   *claim       `json:"claim,omitempty"`
	// Leaving says that it takes no more runs.
	Leaving bool `json:"leaving,omitempty"`
}

// claim asks whether an order may still start its run.
type claim struct {
	Run   core.RunID `json:"run"`
	Order packetID   `json:"order"`
}

type heartbeatAnswer struct {
	// Daemon changes with each connection of the daemon, which then knows no reader of mail.
	Daemon    string        `json:"daemon"`
	Lease     time.Duration `json:"lease"`
	Confirmed bool          `json:"confirmed,omitempty"`
	// Stops overtake whatever other orders are on their way.
	Stops []core.Order `json:"stops,omitempty"`
}

// postRequest is a letter that must not overtake the one that was kept as the dispatch After.
type postRequest struct {
	Mail   core.Mail `json:"letter"`
	Origin string    `json:"origin"`
	After  packetID  `json:"after,omitempty"`
}

// postAnswer has the stored letter, unless it came too Early.
type postAnswer struct {
	Mail  core.Mail `json:"letter"`
	Early bool      `json:"early,omitempty"`
}

// readRequest is one step of a reader of the queue Name. It waits a while for letters.
type readRequest struct {
	Name string `json:"name"`
	// Reader is random, and the same in all its steps. Only the first has Open.
	Reader   string `json:"reader"`
	Open     bool   `json:"open,omitempty"`
	Watch    bool   `json:"watch,omitempty"`
	TakeOver bool   `json:"take_over,omitempty"`
	// Written is the receipt for the letters of the step before, if it had any.
	Written *int `json:"written,omitempty"`
	Close   bool `json:"close,omitempty"`
}

type readAnswer struct {
	Messages []core.Mail `json:"letters,omitempty"`
	Done     bool        `json:"done,omitempty"`
}

// historyRequest asks for one page of a queue's last Limit letters.
type historyRequest struct {
	Name  string      `json:"name"`
	Limit int         `json:"limit"`
	After core.MailID `json:"after,omitempty"`
}
