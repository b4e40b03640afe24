package api

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/jobedit"
)

const (
	// reloadWait is how long an edit waits for the daemon to read a save that came just before it. The daemon itself
	// waits up to five seconds for one that may be half written.
	reloadWait = 7 * time.Second
	reloadPoll = 50 * time.Millisecond
	// maxJobKB bounds a job's text, which an edit stores twice.
	maxJobKB = 64
	// maxProposals bounds the assistant's edits that wait, each of which is a message to the owner.
	maxProposals = 10
)

// openDraft gives the config in force and a draft of its file.
func (c *call) openDraft() (*config.Config, *config.Draft, error) {
	for began := time.Now(); ; {
		cfg := c.Live.Current()
		draft, err := cfg.Draft()
		if invalid, isInvalid := errors.AsType[*config.Invalid](err); isInvalid {
			return nil, nil, core.Say("edit.file_has_problems").WithPhrase("Problem", config.PhraseOf(invalid))
		}
		if !errors.Is(err, config.ErrNotInForce) || time.Since(began) > reloadWait {
			return cfg, draft, err
		}
		c.beforeWait()
		select {
		case <-c.ctx.Done():
			return nil, nil, c.ctx.Err()
		case <-time.After(reloadPoll):
		}
	}
}

// beginEdit has a function change a draft, and stores the result as an edit. The function gives the edit's Job and
// Keys, and may give Warnings.
func (c *call) beginEdit(change func(*config.Config, *config.Draft) (core.Edit, error)) (Edit, error) {
	c.editing.Lock()
	defer c.editing.Unlock()
	cfg, draft, err := c.openDraft()
	if err != nil {
		return Edit{}, err
	}
	old, next := jobedit.Version{Draft: new(*draft), Config: cfg}, jobedit.Version{Draft: draft}
	edit, err := change(cfg, draft)
	if err == nil {
		next.Config, err = draft.Load()
	}
	if err != nil {
		return Edit{}, withoutPlaces(err)
	}
	return c.storeEdit(old, next, edit)
}

// storeEdit checks and stores the edit that leads from one version to the next. It saves that version unless the
// owner must confirm it first.
func (c *call) storeEdit(old, next jobedit.Version, edit core.Edit) (Edit, error) {
	edit.Before, edit.Line = old.Draft.JobText(edit.Job)
	edit.After = next.Draft.JobTextSince(old.Draft, edit.Job)
	if err := c.checkEdit(old.Config, next.Config, edit); err != nil {
		return Edit{}, err
	}
	edit.Before = config.WithoutSecrets(edit.Before, old.Config.Secrets)
	edit.After = config.WithoutSecrets(edit.After, old.Config.Secrets)
	mustWait := c.mustWait(old.Config, next.Config, edit)
	// The edit is stored before the file is saved, so a store that fails leaves the file alone. The input counts as
	// carried out only with the last write.
	first := *c
	if !mustWait {
		first.caller.Actor.Input = ""
	}
	record, err := write(&first, func(tx *opTx) (_ Edit, err error) {
		edit.Status, edit.By, edit.At = core.EditWaiting, tx.by, tx.Now
		edit.Warnings = append(edit.Warnings, jobedit.Warnings(old, next, edit)...)
		for i, warning := range edit.Warnings {
			edit.Warnings[i] = warning.MapText(old.Config.Mask)
		}
		if edit = tx.AddEdit(edit); mustWait {
			err = tx.propose(edit)
		}
		return tx.editRecord(edit), err
	})
	if err != nil || mustWait {
		return record, err
	}
	if err := next.Draft.Save(); err != nil {
		_, dropErr := write(&first, func(tx *opTx) (None, error) {
			tx.Edits().Delete(edit.ID)
			return None{}, nil
		})
		return Edit{}, errors.Join(err, dropErr)
	}
	return c.finishEdit(next.Config, edit, core.EditApplied)
}

// checkEdit refuses an edit that loads, but that changes nothing, cannot work, or may only be made at the machine.
func (c *call) checkEdit(cfg, next *config.Config, edit core.Edit) error {
	switch {
	case edit.Before == edit.After:
		return core.Say("edit.same").With("Job", edit.Job)
	case max(len(edit.Before), len(edit.After)) > maxJobKB<<10:
		return core.Say("edit.job_too_long").With("Job", edit.Job).Counting(maxJobKB)
	case c.isAtMachine():
	case next.ReadsMoreThan(cfg),
		strings.Count(cfg.Mask(edit.After), config.Masked) > strings.Count(cfg.Mask(edit.Before), config.Masked),
		strings.Count(edit.After, config.Masked) > strings.Count(edit.Before, config.Masked),
		slices.ContainsFunc(next.Secrets, func(secret string) bool { return !slices.Contains(cfg.Secrets, secret) }):
		return core.Say("edit.no_secrets")
	}
	isNewlyMissing := func(warning config.Problem) bool {
		return warning.MissingFolder && !slices.ContainsFunc(cfg.Warnings, warning.SaysTheSameAs)
	}
	if job, exists := next.Job(edit.Job); exists && slices.ContainsFunc(next.Warnings, isNewlyMissing) {
		problem := core.Say("setup.no_folder").With("Dir", next.Mask(job.Dir))
		return core.Say("edit.refused").WithPhrase("Problem", problem)
	}
	return nil
}

// isAtMachine reports whether the caller could as well open the file.
func (c *call) isAtMachine() bool {
	return c.caller.Role == AsOwner && c.caller.Actor.Via == core.ViaCommandLine
}

func (c *call) mustWait(cfg, next *config.Config, edit core.Edit) bool {
	if c.isAtMachine() {
		return false
	}
	old, existed := cfg.Job(edit.Job)
	job, exists := next.Job(edit.Job)
	// With two keys, one was not typed.
	return c.caller.Role != AsOwner || !existed || !exists || len(edit.Keys) > 1 || jobedit.Widens(old, job)
}

// propose records that an edit waits. The assistant's is sent to the owner, who is not where it was made.
func (tx *opTx) propose(edit core.Edit) error {
	tx.logEdit(edit)
	if edit.By.Via != core.ViaMCP {
		return nil
	}
	waiting := 0
	for other := range tx.Edits().Newest() {
		if other.Status == core.EditWaiting && other.StatusAt(tx.Now) == core.EditExpired {
			break
		}
		if other.Status == core.EditWaiting && other.By.Via == core.ViaMCP {
			waiting++
		}
	}
	if waiting > maxProposals {
		return core.Say("edit.too_many").Counting(maxProposals)
	}
	text := core.Say("edit.proposal").With("Edit", edit.ID.String()).WithPhrase("Title", titleOf(edit))
	tx.Post(core.Notice{Kind: core.AlertNotice, Urgency: core.Urgent, Edit: edit.ID, Text: text})
	return nil
}

// settleEdit has a function make or undo a stored edit that has one status, and gives it another.
func (c *call) settleEdit(
	typed string, from, to core.EditStatus, move func(*config.Config, *config.Draft, core.Edit) error,
) (Edit, error) {
	c.editing.Lock()
	defer c.editing.Unlock()
	edit, err := read(c, func(tx *opTx) (core.Edit, error) { return tx.editThatIs(from, typed) })
	if err != nil {
		return Edit{}, err
	}
	cfg, draft, err := c.openDraft()
	if err != nil {
		return Edit{}, err
	}
	old, next := jobedit.Version{Draft: new(*draft), Config: cfg}, jobedit.Version{Draft: draft}
	if err = move(cfg, draft, edit); err == nil {
		next.Config, err = draft.Load()
	}
	switch {
	case err != nil:
		return Edit{}, withoutPlaces(err)
	case to == core.EditApplied && c.hasUnshownEffect(old, next, edit):
		return Edit{}, jobedit.ErrChangedSince.With("Job", edit.Job)
	case to == core.EditUndone && !c.isAtMachine() && jobedit.UndoWidens(old, next, edit):
		why := []core.Phrase{core.Say("edit.undo_widens").With("Edit", edit.ID.String())}
		return c.storeEdit(old, next, core.Edit{Job: cfg.Spelling(edit.Job), Keys: edit.Keys, Warnings: why})
	}
	if err := draft.Save(); err != nil {
		return Edit{}, err
	}
	return c.finishEdit(next.Config, edit, to)
}

// hasUnshownEffect reports whether a waiting edit would now have a side effect that is not among its warnings.
func (c *call) hasUnshownEffect(old, next jobedit.Version, edit core.Edit) bool {
	say := c.Printer().Say
	shown := recordsOf(edit.Warnings, say)
	return slices.ContainsFunc(jobedit.SideEffects(old, next, edit), func(effect core.Phrase) bool {
		return !slices.Contains(shown, say(effect.MapText(old.Config.Mask)))
	})
}

// finishEdit puts a saved config in force, and records that.
func (c *call) finishEdit(saved *config.Config, edit core.Edit, status core.EditStatus) (Edit, error) {
	c.Reload(saved)
	record, err := write(c, func(tx *opTx) (Edit, error) { return tx.giveStatus(edit, status), nil })
	if err != nil {
		return record, core.Say("edit.not_recorded").Because(err)
	}
	return record, nil
}

// withoutPlaces gives the problems of a draft by their keys, since its lines are in no file.
func withoutPlaces(err error) error {
	invalid, isInvalid := errors.AsType[*config.Invalid](err)
	if !isInvalid {
		return err
	}
	first := invalid.Problems[0]
	if first.Key != "" {
		first.Text = core.Say("config.problem").With("Place", first.Key).WithPhrase("Text", first.Text)
	}
	return core.Say("edit.refused").WithPhrase("Problem", first.Text)
}
