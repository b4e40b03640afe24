package tools

import (
	"fmt"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

func ticket(tx *txn.Tx, run core.Run, call core.TicketCall) (string, error) {
	switch {
	case call.Close != 0:
		return "Closed.", memory.CloseTicket(tx, run, call)
	case call.Update != 0:
		return "Updated.", memory.UpdateTicket(tx, run, call)
	}
	task, isNew, err := memory.OpenTicket(tx, run, call)
	if !isNew {
		return fmt.Sprintf("That is already open, as ticket %d.", task.ID), err
	}
	return fmt.Sprintf("Opened as ticket %d.", task.ID), err
}

// shownTicket is a ticket as an agent reads it. A list has no bodies, files or comments.
type shownTicket struct {
	ID       core.TaskID    `json:"id"`
	From     string         `json:"from"`
	For      string         `json:"for"`
	Title    string         `json:"title"`
	Labels   []string       `json:"labels,omitempty"`
	OnHold   bool           `json:"on_hold,omitempty"`
	Closed   bool           `json:"closed,omitempty"`
	Body     string         `json:"body,omitempty"`
	Files    []string       `json:"files,omitempty"`
	Comments []shownComment `json:"comments,omitempty"`
}

type shownComment struct {
	Day    core.Day          `json:"day"`
	From   string            `json:"from"`
	Action core.TicketAction `json:"action"`
	Text   string            `json:"text,omitempty"`
}

func readTickets(tx *txn.Tx, from core.RunID, call core.TicketsCall) (string, error) {
	run, err := tx.Run(from)
	if err != nil {
		return "", err
	}
	if call.ID != 0 {
		task, err := memory.FindOwnTicket(tx, run, call.ID)
		if err != nil {
			return "", err
		}
		return asData([]shownTicket{wholeTicket(tx, task)}, ""), nil
	}
	var listed []shownTicket
	for task := range tx.Tasks().In(core.OpenTasksOfJob(run.Job)) {
		hasLabel := call.Label == "" || slices.Contains(task.Labels, memory.CleanLabel(call.Label))
		if task.Kind == core.TicketTask && hasLabel {
			listed = append(listed, listedTicket(task))
		}
	}
	return asData(listed, "There is no such open ticket."), nil
}

func listedTicket(task core.Task) shownTicket {
	assignee := core.OwnerAuthor
	if task.For != "" {
		assignee = core.AgentAuthor
	}
	return shownTicket{
		ID: task.ID, From: task.Author.InEnglish(task.Job), For: assignee.InEnglish(task.For), Title: task.Title,
		Labels: task.Labels, OnHold: task.Held, Closed: !task.IsOpen(),
	}
}

// wholeTicket shortens agents' earlier comments when there are many, since agents cut long results short.
func wholeTicket(tx *txn.Tx, task core.Task) shownTicket {
	shown, room := listedTicket(task), 2*memory.MaxText
	shown.Body = task.Body
	for _, file := range task.FilesAt(tx.Now) {
		shown.Files = append(shown.Files, file.Name)
	}
	for comment := range tx.Comments().NewestIn(core.CommentsOn(task.ID)) {
		if comment.Author != core.OwnerAuthor {
			if room -= len(comment.Text); room < 0 {
				comment.Text = literal.Line(comment.Text, 200)
			}
		}
		shown.Comments = append(shown.Comments, shownComment{
			core.DayOf(comment.At), comment.Author.InEnglish(comment.Job), comment.Action, comment.Text,
		})
	}
	slices.Reverse(shown.Comments)
	return shown
}
