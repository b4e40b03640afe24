// Package engine joins the parts: it runs the loop that does what is due, takes the runners' updates,
// and lends its transactions to core/api, which has all that an owner can ask.
//
// All its state is in the store. After each change the loop looks at what can now go ahead. Errors
// that an owner can put right are core.Phrase values.
package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/core/txn"
)

// Parts are what an Engine works with.
type Parts struct {
	Store  core.Store
	Live   *config.Live
	Clock  core.Clock
	Outbox Outbox
	// Troubles is where every part of the daemon puts what goes wrong. The engine stores and shows them.
	Troubles *trouble.Tracker
	// Local gives an order to this machine's runner, and never blocks.
	Local func(core.Order)
	// Workers reaches the other machines. It is nil without NATS.
	Workers txn.Runners
	// Diffs reads the changes of any machine.
	Diffs core.DiffReader
	// ReadChats, if set, is waited for when the daemon has started or has been away, before any work starts and
	// any deadline passes.
	ReadChats ReadChats
	// AfterPass, if set, is called after each pass of the loop that went well, and so shows that the engine is
	// making progress. It must not block.
	AfterPass func(PassSummary)
	// PauseRefused, if set, is called when the store has refused a pause or a stop, before the owner is answered.
	PauseRefused func()
}

// Outbox is where notices go.
type Outbox interface {
	core.Outbox
	// Troubles says why notices are not getting through.
	Troubles(tx *core.Tx) []core.Phrase
}

// PassSummary is what the engine needs of the machine after a pass of its loop.
type PassSummary struct {
	// Runs counts the runs that are live on this machine.
	Runs int
	// NextWake is the next instant for which the machine should be awake, or zero.
	NextWake time.Time
}

// Engine is safe for concurrent use.
type Engine struct {
	parts   Parts
	wake    core.Waker
	runners *runners
	readers mailbox.Readers
	// recovered is when Recover was called, which counts as the daemon's start.
	recovered time.Time
	// halted counts the calls of StopAll under way. unstoredStop is the caller of a StopAll that could not be
	// stored, which the loop tries again.
	halted       atomic.Int32
	unstoredStop atomic.Pointer[core.Actor]
	// expected is the last instant, in Unix nanoseconds, at which the loop can look at the clock without having been
	// away. chatsRead is false while it waits for the chats.
	expected  atomic.Int64
	chatsRead atomic.Bool

	// buildingReport lets one report be built at a time, since each takes much memory.
	buildingReport sync.Mutex

	mu       sync.Mutex
	unstored []core.Update
	// unstoredPauses has who asked for each pause that the store has refused, by job. The empty name is all jobs.
	unstoredPauses map[string]core.Actor
}

// New returns an engine that takes operations at once, and starts no run until Loop is called.
func New(parts Parts) *Engine {
	e := &Engine{
		parts: parts, wake: core.NewWaker(), runners: newRunners(parts.Local, parts.Workers),
		unstoredPauses: map[string]core.Actor{},
	}
	parts.Troubles.OnChange(e.Wake)
	return e
}

// Wake has the loop look again, after a change outside the store: a new config, a worker that connected.
func (e *Engine) Wake() { e.wake.Wake() }

// Transact runs a change in one transaction, and wakes the loop once it has committed.
func (e *Engine) Transact(change func(*txn.Tx) error) error {
	return e.commit(func(tx *txn.Tx) error {
		tx.OnCommit(e.wake.Wake)
		return change(tx)
	})
}

// commit is Transact without waking the loop, for the loop's own changes and those that cannot unblock anything.
func (e *Engine) commit(change func(*txn.Tx) error) error {
	return e.parts.Store.Update(func(tx *core.Tx) error { return change(e.wrapTx(tx)) })
}

// Execute is Transact for an owner's command. It marks the chat input that carried the command, so that
// a restart does not repeat it.
func (e *Engine) Execute(by core.Actor, change func(*txn.Tx) error) error {
	return e.Transact(func(tx *txn.Tx) error {
		if by.Input != "" {
			tx.MarkExecuted(by.Input)
		}
		return change(tx)
	})
}

// View runs read on a snapshot. It holds up no writer.
func (e *Engine) View(read func(*txn.Tx) error) error {
	return e.parts.Store.View(func(tx *core.Tx) error { return read(e.wrapTx(tx)) })
}

// query is View for a read that has a result.
func query[T any](e *Engine, read func(*txn.Tx) (T, error)) (result T, err error) {
	err = e.View(func(tx *txn.Tx) (err error) {
		result, err = read(tx)
		return err
	})
	return result, err
}

// wrapTx adds the time, the settings and the outputs to a transaction of the store.
func (e *Engine) wrapTx(tx *core.Tx) *txn.Tx {
	preferences := e.parts.Live.Preferences(tx)
	return &txn.Tx{
		Tx: tx, Now: e.parts.Clock.Now().In(preferences.Zone), Config: e.parts.Live.Current(),
		Preferences: preferences, Outbox: e.parts.Outbox, Runners: e.runners,
	}
}
