package jobedit

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// ErrChangedSince means that the job is no longer as the edit found or left it.
var ErrChangedSince = core.Say("edit.changed_since")

// Apply makes a stored edit in a draft. The job must be exactly as the edit found it, since that is what was shown.
func Apply(cfg *config.Config, draft *config.Draft, edit core.Edit) error {
	return move(cfg, draft, edit, edit.Before, edit.After, false)
}

// Undo takes a stored edit back in a draft. Later changes to the job's other lines stay.
func Undo(cfg *config.Config, draft *config.Draft, edit core.Edit) error {
	return move(cfg, draft, edit, edit.After, edit.Before, true)
}

// UndoWidens reports whether undoing an edit widens a job that has changed since. The job would then be as the owner
// has never seen it.
func UndoWidens(old, next Version, edit core.Edit) bool {
	was, existed := old.Config.Job(edit.Job)
	job, exists := next.Config.Job(edit.Job)
	if !existed || !exists {
		return false
	}
	left := config.WithSecrets(edit.After, old.Config.Secrets)
	return !isSameText(old.Draft.JobTextLike(was.Name, left), left) && Widens(was, job)
}

func isSameText(one, other string) bool { return strings.TrimSpace(one) == strings.TrimSpace(other) }

// move brings a job from one text to another. It does nothing to a job that has the second already.
func move(cfg *config.Config, draft *config.Draft, edit core.Edit, from, to string, mayMerge bool) error {
	from, to = config.WithSecrets(from, cfg.Secrets), config.WithSecrets(to, cfg.Secrets)
	name := cfg.Spelling(edit.Job)
	present := draft.JobTextLike(name, from)
	is := func(text string) bool { return isSameText(present, text) }
	changedSince := ErrChangedSince.With("Job", edit.Job)
	switch {
	case is(to):
		return nil
	case config.LacksSecret(to), !is(from) && (!mayMerge || len(edit.Keys) == 0 || present == ""):
		return changedSince
	case to == "":
		return draft.RemoveJob(name)
	case from == "":
		return draft.InsertJob(name, to, edit.Line)
	}
	lines, fits := udiff.Merge(udiff.Lines(from, present), udiff.Lines(from, to))
	merged, err := udiff.Apply(from, lines)
	if !fits || err != nil {
		return changedSince
	}
	var paths [][]string
	for _, keys := range edit.Keys {
		paths = append(paths, config.JobPath(name, keys...))
	}
	if err = draft.ReplaceJob(name, present, merged, paths); err != nil && !is(from) {
		return changedSince
	}
	return err
}

// Difference shows an edit as the lines that go and those that come, among a few that stay, with secrets masked.
func Difference(edit core.Edit) string {
	const contextLines = 1
	before, after := shown(edit.Before), shown(edit.After)
	// The edits fit the text that they were made from.
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines)
	var text strings.Builder
	for i, hunk := range diff.Hunks {
		if i > 0 {
			text.WriteString(" …\n")
		}
		for _, line := range hunk.Lines {
			mark := map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}[line.Kind]
			text.WriteString(mark + line.Content)
		}
	}
	return text.String()
}

// shown gives a job's text from the left margin.
func shown(text string) string {
	text = strings.TrimRight(strings.TrimLeft(config.MaskReferences(text), "\n"), "\n")
	margin := text[:len(text)-len(strings.TrimLeft(text, " "))]
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(strings.TrimSuffix(strings.TrimPrefix(line, margin), "\n") + "\n")
	}
	return lines.String()
}
