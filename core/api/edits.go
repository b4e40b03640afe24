package api

import (
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/jobedit"
	"github.com/veglia-bot/veglia/locales"
)

var (
	// EditJob changes one key of a job in the config file. The edit waits for ConfirmEdit if it is the assistant's, or
	// if it widens what the job may do and does not come from the command line.
	EditJob = compound("jobs.set", OwnerAndAssistant, editJob)
	// RemoveJob takes a job out of the config file. The edit waits for ConfirmEdit unless it comes from the command
	// line.
	RemoveJob = compound("jobs.remove", OwnerOnly, removeJob)
	// ConfirmEdit makes the waiting edit whose number was typed, if its job has not changed since.
	ConfirmEdit = compound("edits.confirm", OwnerOnly, confirmEdit)
	// CancelEdit drops the waiting edit whose number was typed.
	CancelEdit = compound("edits.cancel", OwnerOnly, cancelEdit)
	// UndoEdit takes back the edit whose number was typed or, with no text, the last that was made. If that would widen
	// a job that has changed since, it gives a new edit that waits, except on the command line.
	UndoEdit = compound("edits.undo", OwnerOnly, undoEdit)
	// GetEdit finds an edit by its number.
	GetEdit = query("edit", OwnerOnly, getEdit)
	// ListEdits lists edits, newest first.
	ListEdits = query("edits", OwnerAndAssistant, listEdits)

	editOps = []Operation{EditJob, RemoveJob, ConfirmEdit, CancelEdit, UndoEdit, GetEdit, ListEdits}
)

// JobKey is a value for one key of a job, as it was typed.
type JobKey struct {
	Job string `json:"job"`
	// Key has dots between the keys of a section or a step, as in sandbox.ports or steps.review.prompt.
	Key string `json:"key"`
	// Value is text, or YAML in brackets or braces for a key that takes a list or a section. jobedit.Default takes the
	// key out.
	Value string       `json:"value"`
	Mode  jobedit.Mode `json:"mode,omitempty"`
}

// EditKind says what an edit does to its job.
type EditKind string

// The kinds of edit.
const (
	AddsJob    EditKind = "add"
	ChangesJob EditKind = "change"
	RemovesJob EditKind = "remove"
)

// Edit is a change to one job in the config file.
type Edit struct {
	ID     core.EditID     `json:"id,string"`
	Job    string          `json:"job"`
	Kind   EditKind        `json:"kind"`
	Keys   []string        `json:"keys"`
	Status core.EditStatus `json:"status"`
	// Title says what it does, and State where it stands, each in a sentence.
	Title string `json:"title"`
	State string `json:"state"`
	// Diff has the lines of the file that go and those that come.
	Diff     string    `json:"diff"`
	Warnings []string  `json:"warnings"`
	By       Person    `json:"by,omitzero"`
	At       time.Time `json:"at"`
	// Next is the job's next slot, after an edit that has added the job or changed its schedule.
	Next time.Time `json:"next,omitzero"`
}

// EditRecord is the record of a stored edit.
func EditRecord(printer locales.Printer, cfg *config.Config, now time.Time, edit core.Edit) Edit {
	record := Edit{
		ID: edit.ID, Job: edit.Job, Kind: kindOf(edit), Keys: keyNames(edit), Status: edit.StatusAt(now),
		Title: printer.Say(titleOf(edit)), Diff: cfg.Mask(jobedit.Difference(edit)),
		Warnings: recordsOf(edit.Warnings, printer.Say), By: personOf(edit.By), At: edit.At,
	}
	state := core.Say("edit.state_"+string(record.Status)).With("Who", personOf(edit.SettledBy).Text(printer))
	if record.Status == core.EditWaiting && edit.By.Via == core.ViaMCP {
		state = core.Say("edit.state_proposed")
	}
	record.State = printer.Say(state)
	setsTime := record.Kind == AddsJob || slices.Contains(record.Keys, "schedule")
	if job, found := cfg.Job(edit.Job); found && job.Schedule != nil && setsTime && edit.Status == core.EditApplied {
		record.Next = job.Schedule.Next(now)
	}
	return record
}

func kindOf(edit core.Edit) EditKind {
	switch {
	case edit.Before == "":
		return AddsJob
	case edit.After == "":
		return RemovesJob
	}
	return ChangesJob
}

func keyNames(edit core.Edit) []string {
	return recordsOf(edit.Keys, func(keys []string) string { return strings.Join(keys, ".") })
}

func titleOf(edit core.Edit) core.Phrase {
	return core.Say("edit.title_"+string(kindOf(edit))).With("Job", edit.Job).
		With("Keys", strings.Join(keyNames(edit), ", "))
}

func (tx *opTx) editRecord(edit core.Edit) Edit {
	return EditRecord(tx.printer, tx.Config, tx.Now, edit)
}

func (k JobKey) find(cfg *config.Config) (*core.Job, []string, error) {
	job, err := cfg.FindJob(k.Job)
	if section, _, _ := strings.Cut(strings.ToLower(k.Job), "."); err != nil && cfg.IsOutsideJobs(section) {
		err = config.ErrOutsideJobs
	}
	if err != nil {
		return nil, nil, err
	}
	keys, err := jobedit.PathOf(cfg, job, k.Key)
	return job, keys, err
}

func editJob(c *call, key JobKey) (Edit, error) {
	return c.beginEdit(func(cfg *config.Config, draft *config.Draft) (core.Edit, error) {
		job, keys, err := key.find(cfg)
		if err != nil {
			return core.Edit{}, err
		}
		edit := core.Edit{Job: job.Name}
		edit.Keys, err = jobedit.Set(draft, job, keys, key.Value, key.Mode)
		return edit, err
	})
}

func removeJob(c *call, typed string) (Edit, error) {
	return c.beginEdit(func(cfg *config.Config, draft *config.Draft) (core.Edit, error) {
		job, err := cfg.FindJob(typed)
		if err != nil {
			return core.Edit{}, err
		}
		return core.Edit{Job: job.Name}, draft.RemoveJob(job.Name)
	})
}

func confirmEdit(c *call, typed string) (Edit, error) {
	return c.settleEdit(typed, core.EditWaiting, core.EditApplied, jobedit.Apply)
}

func undoEdit(c *call, typed string) (Edit, error) {
	return c.settleEdit(typed, core.EditApplied, core.EditUndone, jobedit.Undo)
}

func cancelEdit(c *call, typed string) (Edit, error) {
	c.editing.Lock()
	defer c.editing.Unlock()
	return write(c, func(tx *opTx) (Edit, error) {
		edit, err := tx.editThatIs(core.EditWaiting, typed)
		if err != nil {
			return Edit{}, err
		}
		return tx.giveStatus(edit, core.EditCancelled), nil
	})
}

func getEdit(tx *opTx, typed string) (Edit, error) {
	edit, err := tx.findEdit(typed)
	return tx.editRecord(edit), err
}

func listEdits(tx *opTx, listing Listing) ([]Edit, error) {
	isOfJob := func(edit core.Edit) bool { return listing.Job == "" || core.SameName(edit.Job, listing.Job) }
	return page(listing, where(tx.Edits().Newest(), isOfJob), tx.editRecord), nil
}

func (tx *opTx) findEdit(typed string) (core.Edit, error) {
	id, err := parseID[core.EditID](typed)
	if err != nil {
		return core.Edit{}, err
	}
	edit, found := tx.Edits().Get(id)
	if !found {
		return edit, core.Say("edit.unknown").With("Edit", id.String())
	}
	return edit, nil
}

// editThatIs finds an edit that has a status. For an undo, no text means the last that was made.
func (tx *opTx) editThatIs(status core.EditStatus, typed string) (core.Edit, error) {
	if typed == "" && status == core.EditApplied {
		const searched = 100
		var last core.Edit
		for _, edit := range core.Page(tx.Edits().Newest(), 0, searched) {
			if edit.Status == status && edit.Settled.After(last.Settled) {
				last = edit
			}
		}
		if last.ID == 0 {
			return last, core.Say("edit.nothing_to_undo")
		}
		return last, nil
	}
	edit, err := tx.findEdit(typed)
	if err == nil && edit.StatusAt(tx.Now) != status {
		err = core.Say("edit.other_status").With("Edit", edit.ID.String()).With("State", tx.editRecord(edit).State)
	}
	return edit, err
}

// giveStatus settles an edit, in the journal and on its cards too.
func (tx *opTx) giveStatus(edit core.Edit, status core.EditStatus) Edit {
	edit.Status, edit.SettledBy, edit.Settled = status, tx.by, tx.Now
	tx.Edits().Put(edit)
	tx.logEdit(edit)
	tx.Outbox.Refresh(tx.records(), core.EditSubject(edit.ID))
	return tx.editRecord(edit)
}

func (tx *opTx) logEdit(edit core.Edit) {
	text := core.Say("edit.acted_"+string(edit.Status)).With("Edit", edit.ID.String())
	tx.LogAction(tx.by, core.Event{Job: edit.Job, Text: text.WithPhrase("Title", titleOf(edit))})
}
