package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/txn"
)

// SendMail stores a message, of which From, To, Text and optionally Key and Job are given. With a mailbox.HeldError
// the message is stored too.
func (e *Engine) SendMail(by core.Actor, mail core.Mail) (sent core.Mail, _ error) {
	mail.MailChain = core.MailChain{Origin: by.Chat}
	var held error
	err := e.Execute(by, func(tx *txn.Tx) (err error) {
		sent, err = mailbox.Send(tx, mail)
		if _, isHeld := errors.AsType[mailbox.HeldError](err); isHeld {
			held = err
			return nil
		}
		if mail.AcceptedOffline && sent.NoReader && mailbox.Mistyped(tx, sent.To) != "" {
			// The command that sent it has ended, and cannot be told.
			tx.Log(core.Event{Kind: core.Trouble, Text: mailbox.NoReaderWarning(sent.To, sent.Near)})
		}
		tx.OnCommit(func() { e.readers.Announce(sent.To) })
		return err
	})
	if mail.AcceptedOffline {
		return sent, err
	}
	return sent, cmp.Or(err, held)
}

// Deliver hands messages to a reader, in order, and returns how many of them the reader received. Those leave the
// queue, even with an error. It must return once ctx ends.
type Deliver func(ctx context.Context, messages []core.Mail) (written int, err error)

// ReadMail delivers what is new in a queue. It fails, and takes nothing, while the queue has a reader.
func (e *Engine) ReadMail(ctx context.Context, name string, deliver Deliver) error {
	ctx, reader, err := e.acquireQueue(ctx, name, false)
	if err != nil {
		return err
	}
	defer reader.Release()
	return e.drain(ctx, name, deliver)
}

// WatchMail delivers a queue's messages as they come, until ctx ends, deliver fails or another
// watcher takes over. The error says which.
func (e *Engine) WatchMail(ctx context.Context, name string, deliver Deliver) error {
	ctx, reader, err := e.acquireQueue(ctx, name, true)
	if err != nil {
		return err
	}
	defer reader.Release()
	for {
		if err := e.drain(ctx, name, deliver); err != nil {
			return err
		}
		select {
		case <-reader.Arrived:
		case <-ctx.Done():
		}
	}
}

// MailHistory lists the last messages to a recipient, read or not, oldest first. It takes nothing.
func (e *Engine) MailHistory(name string, limit int) ([]core.Mail, error) {
	messages, err := core.Read(e.parts.Store, func(tx *core.Tx) []core.Mail {
		return core.Page(tx.Mail().NewestIn(core.MailFor(name)), 0, limit)
	})
	slices.Reverse(messages)
	return messages, err
}

func (e *Engine) acquireQueue(
	ctx context.Context, name string, takeOver bool,
) (context.Context, *mailbox.Reader, error) {
	if err := mailbox.CheckName(name); err != nil {
		return nil, nil, err
	}
	if job, isJob := e.parts.Live.Current().Job(name); isJob && job.Resident {
		return nil, nil, core.Say("error.mail_resident").With("Name", name)
	}
	if err := e.commit(func(tx *txn.Tx) error {
		mailbox.MarkInUse(tx, name)
		return nil
	}); err != nil {
		return nil, nil, err
	}
	return e.readers.Acquire(ctx, name, takeOver)
}

func (e *Engine) drain(ctx context.Context, name string, deliver Deliver) error {
	for ctx.Err() == nil {
		messages, err := core.Read(e.parts.Store, func(tx *core.Tx) []core.Mail { return mailbox.Unread(tx, name) })
		if err != nil || len(messages) == 0 {
			return err
		}
		written, failure := deliver(ctx, messages)
		if err := e.Transact(func(tx *txn.Tx) error {
			given := messages[:min(written, len(messages))]
			mailbox.NoteGiven(tx, given)
			mailbox.Take(tx, name, mailbox.IDs(given))
			return nil
		}); err != nil {
			return err
		}
		if failure != nil {
			return cmp.Or(context.Cause(ctx), failure)
		}
	}
	return context.Cause(ctx)
}
