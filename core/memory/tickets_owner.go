package memory

import (
	"cmp"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/txn"
)

// The limits of what the owner gives a job.
const (
	// maxGiven bounds the open tickets that a job has from the owner, and again those from the assistant.
	maxGiven = 40
	// MaxFiles bounds the files of one ticket, and maxFileMegabytes those of a job's open tickets together.
	MaxFiles         = 10
	maxFileMegabytes = 100
	// titleFromText is the length of a title that is made from a first line too long to be one.
	titleFromText = 120
)

// Draft is a ticket that the owner or the assistant wants to give a job.
type Draft struct {
	Author core.Author
	Job    string
	// Text has the title on its first line, and then the body. With no text, the first file's name is the title.
	Text   string
	Labels []string
	Files  []core.TicketFile
	Hold   bool
}

// GiveTicket opens a ticket for a job.
func GiveTicket(tx *txn.Tx, by core.Actor, draft Draft) (core.Task, error) {
	task := core.Task{Kind: core.TicketTask, Job: draft.Job, For: draft.Job, Opened: tx.Now}
	task.Author = draft.Author
	labels, err := cleanLabels(draft.Labels)
	if err := cmp.Or(checkText(draft.Text), err, checkGiven(tx, task), checkFiles(tx, task, draft.Files)); err != nil {
		return task, err
	}
	task.Title, task.Body = titleAndBody(tx.Config.Mask(draft.Text))
	if task.Title == "" && len(draft.Files) == 0 {
		return task, core.Say("error.no_text")
	}
	if task.Title == "" {
		task.Title = draft.Files[0].Name
	}
	task.Labels, task.Files = labels, draft.Files
	if draft.Hold {
		task.Held, task.HeldBy = true, draft.Author
	}
	if draft.Author == core.OwnerAuthor {
		task.Asked = tx.Now
	}
	task = tx.AddTask(task)
	logAction(tx, by, task, core.Say("ticket.acted_opened").With("Job", task.For))
	return task, nil
}

func titleAndBody(text string) (title, body string) {
	text = strings.TrimSpace(literal.Prose(text))
	title, body, _ = strings.Cut(text, "\n")
	if len(title) > maxTitle {
		return literal.Excerpt(title, titleFromText), text
	}
	return strings.TrimSpace(title), strings.Trim(body, "\n")
}

// checkGiven refuses one more open ticket like task, if its job has enough from the same author.
func checkGiven(tx *txn.Tx, task core.Task) error {
	given := 0
	for open := range tx.Tasks().In(core.OpenTasksOfJob(task.For)) {
		if open.Author == task.Author && open.Author != core.AgentAuthor {
			given++
		}
	}
	if given >= maxGiven {
		return core.Say("ticket.many_given").With("Job", task.For).Counting(maxGiven)
	}
	return nil
}

// checkFiles refuses files that a ticket, or its job, has no room for.
func checkFiles(tx *txn.Tx, task core.Task, added []core.TicketFile) error {
	switch {
	case len(added) == 0:
		return nil
	case task.For == "":
		return core.Say("ticket.files_for_nobody")
	case len(task.Files)+len(added) > MaxFiles:
		return core.Say("ticket.many_files").Counting(MaxFiles)
	}
	size := sizeOf(added)
	for open := range tx.Tasks().In(core.OpenTasksOfJob(task.For)) {
		if core.SameName(open.For, task.For) {
			size += sizeOf(open.Files)
		}
	}
	if size > maxFileMegabytes<<20 {
		return core.Say("ticket.large_files").With("Job", task.For).Counting(maxFileMegabytes)
	}
	return nil
}

func sizeOf(files []core.TicketFile) (size int64) {
	for _, file := range files {
		size += file.Size
	}
	return size
}

// UpdateAsOwner changes an open ticket, and adds files to it. Words or files for a ticket that an agent put on hold
// are taken as what it waited for, and release it.
func UpdateAsOwner(
	tx *txn.Tx, by core.Actor, id core.TaskID, update Update, files []core.TicketFile,
) (core.Task, error) {
	task, err := findOpenTicket(tx, id)
	if err := cmp.Or(err, checkText(update.Comment), checkFiles(tx, task, files)); err != nil {
		return task, err
	}
	update.Comment = strings.TrimSpace(tx.Config.Mask(update.Comment))
	if update.Comment == "" && len(files) > 0 {
		update.Comment = files[0].Name
	}
	if update.Comment == "" && update.Labels == nil && update.Hold == nil {
		return task, core.Say("error.no_text")
	}
	if update.Hold == nil && update.Comment != "" && task.Held && task.HeldBy != core.OwnerAuthor {
		update.Hold = new(false)
	}
	action := cmp.Or(owner.actionOf(task, update.Comment, update.Hold), "changed")
	if err := owner.apply(tx, &task, update); err != nil {
		return task, err
	}
	task.Files = append(task.Files, files...)
	tx.Tasks().Put(task)
	logAction(tx, by, task, core.Say("ticket.acted_"+string(action)))
	return task, nil
}

// Reopen puts a closed ticket back on the list. It leaves an open one as it is.
func Reopen(tx *txn.Tx, by core.Actor, id core.TaskID) (core.Task, error) {
	task, err := FindTicket(tx, id)
	if err != nil || task.IsOpen() {
		return task, err
	}
	bare := task
	bare.Files = nil
	if err := cmp.Or(checkGiven(tx, task), checkFiles(tx, bare, task.FilesAt(tx.Now))); err != nil {
		return task, err
	}
	owner.record(tx, &task, core.TicketReopened, "")
	tx.Tasks().Put(task)
	logAction(tx, by, task, core.Say("ticket.acted_reopened"))
	return task, nil
}
