package api

import (
	"context"
	"encoding/json"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/locales"
)

// Op is one thing that an owner can ask or command, with the types of its input and its record.
type Op[In, Out any] struct {
	name     string
	audience Audience
	do       func(*call, In) (Out, error)
}

// None is the input or the record of an operation that has none.
type None struct{}

// Operation is any Op, for a front end that gets calls as JSON.
type Operation interface {
	// Name is unique, and is how a call over the socket names the operation.
	Name() string
	Audience() Audience
	// CallJSON is Op.Call with the input and the record encoded.
	CallJSON(ctx context.Context, service *Service, caller Caller, input json.RawMessage) (json.RawMessage, error)
}

// ErrUnknownCall is a call that names no operation, or whose input does not fit it.
var ErrUnknownCall = core.Say("control.unknown_call")

// Name implements Operation.
func (op Op[In, Out]) Name() string { return op.name }

// Audience implements Operation.
func (op Op[In, Out]) Audience() Audience { return op.audience }

// Call carries the operation out, if the caller is in its audience.
func (op Op[In, Out]) Call(ctx context.Context, service *Service, caller Caller, input In) (record Out, _ error) {
	if err := op.audience.Check(caller.Role); err != nil {
		return record, err
	}
	return op.do(&call{Service: service, ctx: ctx, caller: caller}, input)
}

// CallJSON implements Operation.
func (op Op[In, Out]) CallJSON(
	ctx context.Context, service *Service, caller Caller, encoded json.RawMessage,
) (json.RawMessage, error) {
	var input In
	if json.Unmarshal(encoded, &input) != nil {
		return nil, ErrUnknownCall
	}
	record, err := op.Call(ctx, service, caller, input)
	if err != nil {
		return nil, err
	}
	return json.Marshal(record)
}

// call is one use of an operation.
type call struct {
	*Service
	ctx    context.Context
	caller Caller
}

func (c *call) beforeWait() {
	if c.caller.BeforeWait != nil {
		c.caller.BeforeWait()
	}
}

// opTx is a call inside one transaction.
type opTx struct {
	*txn.Tx
	engine  *engine.Engine
	live    *config.Live
	by      core.Actor
	printer locales.Printer
}

func (c *call) in(tx *txn.Tx) *opTx {
	return &opTx{Tx: tx, engine: c.Engine, live: c.Live, by: c.caller.Actor, printer: locales.For(tx.Preferences)}
}

// records is the store's own transaction, for what takes a *core.Tx.
func (tx *opTx) records() *core.Tx { return tx.Tx.Tx }

// read runs a function on a snapshot.
func read[Out any](c *call, do func(*opTx) (Out, error)) (record Out, err error) {
	err = c.Engine.View(func(tx *txn.Tx) error {
		record, err = do(c.in(tx))
		return err
	})
	return record, err
}

// write runs a function in one transaction, which holds the store's only writer and must be short.
func write[Out any](c *call, do func(*opTx) (Out, error)) (record Out, err error) {
	err = c.Engine.Execute(c.caller.Actor, func(tx *txn.Tx) error {
		record, err = do(c.in(tx))
		return err
	})
	return record, err
}

// query declares an operation that is one read.
func query[In, Out any](name string, audience Audience, do func(*opTx, In) (Out, error)) Op[In, Out] {
	return compound(name, audience, func(c *call, input In) (Out, error) {
		return read(c, func(tx *opTx) (Out, error) { return do(tx, input) })
	})
}

// change declares an operation that is one write. With an error, it has changed nothing.
func change[In, Out any](name string, audience Audience, do func(*opTx, In) (Out, error)) Op[In, Out] {
	return compound(name, audience, func(c *call, input In) (Out, error) {
		return write(c, func(tx *opTx) (Out, error) { return do(tx, input) })
	})
}

// compound declares an operation that has several transactions, or work outside one.
func compound[In, Out any](name string, audience Audience, do func(*call, In) (Out, error)) Op[In, Out] {
	return Op[In, Out]{name: name, audience: audience, do: do}
}
