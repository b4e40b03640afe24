package memory

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/txn"
)

// The limits of a ticket.
const (
	// MaxText bounds the bytes of a body or a comment, and maxTitle those of a title.
	MaxText  = 16_000
	maxTitle = 2000

	maxLabels      = 8
	maxLabelLength = 30
	// An agent may add to a ticket until it has maxComments, and the owner until it has twice as many.
	maxComments = 100
)

// writer is who acts on a ticket.
type writer struct {
	author core.Author
	// job and run are those of an agent.
	job string
	run core.RunID
}

var owner = writer{author: core.OwnerAuthor}

func agentOf(run core.Run) writer { return writer{job: run.Job, run: run.ID} }

// record adds a comment to a ticket, and brings the ticket into the state that the action leads to. The caller stores
// the ticket.
func (w writer) record(tx *txn.Tx, task *core.Task, action core.TicketAction, text string) {
	tx.AddComment(core.Comment{
		Task: task.ID, At: tx.Now, Action: action, Author: w.author, Job: w.job, Run: w.run, Text: text,
	})
	task.Comments++
	switch action {
	case core.TicketHeld:
		task.Held, task.HeldBy = true, w.author
	case core.TicketReleased:
		task.Held, task.HeldBy = false, ""
	case core.TicketDone, core.TicketDropped, core.TicketClosed:
		task.Closed, task.Closing, task.Note, task.Held, task.HeldBy = tx.Now, action, text, false, ""
	case core.TicketReopened:
		task.Files = task.FilesAt(tx.Now)
		task.Closed, task.Closing, task.Note = time.Time{}, "", ""
	}
	if w == owner && task.IsOpen() && action != core.TicketHeld {
		task.Asked = tx.Now
	}
}

// Update is a change to an open ticket. What is zero or nil stays as it is.
type Update struct {
	Comment string
	Labels  []string
	Hold    *bool
}

// apply checks an update before it changes anything. The caller stores the ticket.
func (w writer) apply(tx *txn.Tx, task *core.Task, update Update) error {
	text := strings.TrimSpace(update.Comment)
	labels, err := cleanLabels(update.Labels)
	if err := cmp.Or(err, checkText(text)); err != nil {
		return err
	}
	action := w.actionOf(*task, text, update.Hold)
	if err := w.checkRoom(*task, action, text); err != nil {
		return err
	}
	if update.Labels != nil {
		task.Labels = labels
	}
	if action != "" {
		w.record(tx, task, action, text)
	}
	return nil
}

// actionOf is empty if there is nothing to record.
func (w writer) actionOf(task core.Task, text string, hold *bool) core.TicketAction {
	switch {
	case hold == nil:
	// The owner takes over an agent's hold, so that no agent can lift it.
	case *hold && (!task.Held || w == owner && task.HeldBy != core.OwnerAuthor):
		return core.TicketHeld
	case !*hold && task.Held:
		return core.TicketReleased
	}
	if text != "" {
		return core.TicketCommented
	}
	return ""
}

func (w writer) checkRoom(task core.Task, action core.TicketAction, text string) error {
	limit, isLimited := maxComments, action != ""
	if w == owner {
		limit, isLimited = 2*maxComments, text != ""
	}
	if isLimited && task.Comments >= limit {
		return core.Say("ticket.many_comments").With("ID", task.ID.String()).Counting(task.Comments)
	}
	return nil
}

func checkText(text string) error {
	if len(text) > MaxText {
		return core.Say("ticket.too_long").Counting(MaxText)
	}
	return nil
}

var validLabel = core.LazyRegexp(`^[\pL\pN][\pL\pN\pM_.-]*$`)

// cleanLabels gives labels in lower case, sorted, each once and without a leading #.
func cleanLabels(typed []string) (labels []string, _ error) {
	if len(typed) > maxLabels {
		return nil, core.Say("ticket.many_labels").Counting(maxLabels)
	}
	for _, one := range typed {
		label := CleanLabel(one)
		if literal.Length(label) > maxLabelLength || !validLabel().MatchString(label) {
			return nil, core.Say("ticket.bad_label").With("Label", literal.Line(one, 40)).Counting(maxLabelLength)
		}
		labels = append(labels, label)
	}
	slices.Sort(labels)
	return slices.Compact(labels), nil
}

// CleanLabel gives a label as tickets hold it.
func CleanLabel(typed string) string {
	return core.FoldName(strings.TrimPrefix(strings.TrimSpace(typed), "#"))
}

// FindTicket finds a ticket, open or not.
func FindTicket(tx *txn.Tx, id core.TaskID) (core.Task, error) {
	task, err := Find(tx, id)
	if err == nil && task.Kind != core.TicketTask {
		err = core.Say("ticket.not_a_ticket").With("ID", id.String())
	}
	return task, err
}

func findOpenTicket(tx *txn.Tx, id core.TaskID) (core.Task, error) {
	if task, err := FindTicket(tx, id); err != nil {
		return task, err
	}
	return FindOpen(tx, id)
}
