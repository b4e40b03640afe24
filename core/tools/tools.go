// Package tools answers the calls that running agents make to Veglia's own tools.
package tools

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/locales"
)

// Call is one use of a tool. What is slow about it is done by Prepare, so that Apply holds the store's
// only writer briefly.
type Call struct {
	core.ToolCall
	// hits is the result of a call that only reads, and attachment the path of a notify call's file.
	hits       string
	attachment string
	// folder is the one that Prepare made for the file, until a stored notice needs it.
	folder string
	// child is the run that the call has started.
	child core.RunID
	// err is why Prepare failed.
	err error
}

// Prepare reads the history or the tickets, or saves the file, of a call that needs it. It only reads tx. The
// caller must call Close when the transaction of Apply is over, or was never begun.
func Prepare(tx *txn.Tx, from core.RunID, toolCall core.ToolCall) *Call {
	call := &Call{ToolCall: toolCall}
	switch {
	case call.History != nil:
		call.hits, call.err = history(tx, *call.History)
	case call.Tickets != nil:
		call.hits, call.err = readTickets(tx, from, *call.Tickets)
	case call.Notify != nil && call.Notify.File != nil:
		call.err = call.saveAttachment(tx.Config.FileDir(), *call.Notify.File)
	}
	return call
}

// Close removes the file that Prepare saved, unless a notice with it has been stored.
func (c *Call) Close() {
	if c.folder != "" {
		// A folder that stays expires with the other files.
		_ = os.RemoveAll(c.folder)
	}
}

// Apply carries out the call and sends the run its result, in English. A wait for children is
// answered later. A call that fails has changed nothing that the agent asked for.
func (c *Call) Apply(tx *txn.Tx, readers *mailbox.Readers, run core.Run) {
	text, err := dispatch(tx, readers, run, c)
	if err == nil && c.WaitChildren != nil {
		return
	}
	result := core.ToolResult{Call: c.Call, Text: text, Child: c.child}
	if err != nil {
		result.Text, result.Failed = locales.For(core.Preferences{Zone: tx.Preferences.Zone}).Error(err), true
	}
	tx.Order(run, core.Order{ToolResult: &result})
}

func dispatch(tx *txn.Tx, readers *mailbox.Readers, run core.Run, call *Call) (string, error) {
	switch {
	case call.Notes != nil:
		memory.SaveNotes(tx, run, *call.Notes)
		return "Saved.", nil
	case !run.Stopping.IsZero():
		return "", core.Say("error.stopping")
	case call.err != nil:
		return "", call.err
	case call.Ticket != nil:
		return ticket(tx, run, *call.Ticket)
	case call.History != nil, call.Tickets != nil:
		return call.hits, nil
	case call.Notify != nil:
		return notify(tx, run, call)
	case call.StartChild != nil:
		child, err := squad.StartChild(tx, run, *call.StartChild)
		if err == nil {
			call.child = child.ID
		}
		return fmt.Sprintf("Started as run %d. Wait for it: it is stopped when you finish.", child.ID), err
	case call.WaitChildren != nil:
		return "", squad.Await(tx, run, core.Await{Call: call.Call, Runs: call.WaitChildren.Runs})
	case call.AnswerChild != nil:
		request, err := approval.AnswerAsParent(tx, run, *call.AnswerChild)
		if err == nil {
			squad.PassOn(tx, request)
		}
		return "Done.", err
	case call.FollowUp != nil:
		next, err := squad.SetFollowUp(tx, run, *call.FollowUp)
		return "Scheduled for " + next.NotBefore.Format(time.RFC3339) + ". The owner can cancel it.", err
	case call.SendMail != nil:
		return sendMail(tx, readers, run, *call.SendMail)
	case call.ReadMail:
		return readMail(tx, readers, run)
	}
	return "", core.Say("error.no_tool")
}

// asData encodes text that other agents wrote as JSON, so that the model cannot mistake it for instructions from
// Veglia.
func asData[T any](items []T, whenNone string) string {
	if len(items) == 0 {
		return whenNone
	}
	text, _ := json.MarshalIndent(items, "", " ")
	return string(text)
}
