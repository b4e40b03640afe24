// Package tools answers the calls that running agents make to Veglia's own tools.
package tools

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/locales"
)

// hitLength bounds the characters of one result of history, since agents cut long results short.
const hitLength = 4000

// Call carries out one call and sends the run its result, in English. A wait for children is
// answered later. A call that fails has changed nothing that the agent asked for.
func Call(tx *txn.Tx, readers *mailbox.Readers, run core.Run, call core.ToolCall) {
	text, err := dispatch(tx, readers, run, call)
	if err == nil && call.WaitChildren != nil {
		return
	}
	result := core.ToolResult{Call: call.Call, Text: text}
	if err != nil {
		result.Text, result.Failed = locales.For(core.Preferences{Zone: tx.Preferences.Zone}).Error(err), true
	}
	tx.Order(run, core.Order{ToolResult: &result})
}

func dispatch(tx *txn.Tx, readers *mailbox.Readers, run core.Run, call core.ToolCall) (string, error) {
	switch {
	case call.Notes != nil:
		return "Saved.", memory.SaveNotes(tx, run, *call.Notes)
	case !run.Stopping.IsZero():
		return "", core.Say("error.stopping")
	case call.Ticket != nil:
		return ticket(tx, run, *call.Ticket)
	case call.History != nil:
		return history(tx, *call.History)
	case call.Notify != nil:
		return notify(tx, run, *call.Notify)
	case call.StartChild != nil:
		child, err := squad.StartChild(tx, run, *call.StartChild)
		return fmt.Sprintf("Started as run %d. Wait for it: it is stopped when you finish.", child.ID), err
	case call.WaitChildren != nil:
		return "", squad.Await(tx, run, core.Await{Call: call.Call, Runs: call.WaitChildren.Runs})
	case call.AnswerChild != nil:
		request, err := approval.AnswerAsParent(tx, run, *call.AnswerChild)
		if err == nil {
			squad.ShowToParent(tx, request)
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

func ticket(tx *txn.Tx, run core.Run, call core.TicketCall) (string, error) {
	if call.Close != 0 {
		return "Closed.", memory.CloseTicket(tx, run, call)
	}
	task, isNew, err := memory.OpenTicket(tx, run, call)
	if !isNew {
		return fmt.Sprintf("That is already open, as ticket %d.", task.ID), err
	}
	return fmt.Sprintf("Opened as ticket %d.", task.ID), err
}

func history(tx *txn.Tx, call core.HistoryCall) (string, error) {
	if call.Job != "" {
		job, err := tx.Config.FindJob(call.Job)
		if err != nil {
			return "", err
		}
		call.Job = job.Name
	}
	type hit struct {
		Job   string   `json:"job"`
		Day   core.Day `json:"day"`
		Notes string   `json:"notes"`
	}
	var hits []hit
	for _, notes := range memory.Search(tx, call) {
		hits = append(hits, hit{notes.Job, core.DayOf(notes.At), literal.Line(memory.Text(notes.NoteParts), hitLength)})
	}
	return asData(hits, "No earlier notes hold all those words."), nil
}

// asData gives other agents' words as JSON, so that they cannot pass for ours.
func asData[T any](items []T, whenNone string) string {
	if len(items) == 0 {
		return whenNone
	}
	text, _ := json.MarshalIndent(items, "", " ")
	return string(text)
}
