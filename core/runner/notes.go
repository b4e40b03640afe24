package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/locales"
)

// runNotes joins what an agent notes through the tool with what it writes in the notes file itself.
type runNotes struct {
	// mu is held for a whole call of the tool, so that the engine and the file get calls in the same order.
	mu sync.Mutex
	// called is the sum of the calls so far. unsaved says that the engine may not have the last.
	called  core.NoteParts
	unsaved bool
	file    notesFile
	// writeErr is why the last call was not also written to the file.
	writeErr error
	// inCopy is the file's counterpart in a private copy. inCopyWasRead says that the agent has put notes there.
	inCopy        notesFile
	inCopyWasRead bool
}

func (n *runNotes) open(assignment core.Assignment) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if path := assignment.NotesFile; path != "" {
		n.file.open(filepath.Dir(path), filepath.Base(path), assignment.NotesUnreadSince)
	}
}

// takeNotes carries out a call of the notes tool. The parts that it leaves out stay as they were.
func (r *run) takeNotes(ctx context.Context, given core.NoteParts) (core.ToolResult, error) {
	n := &r.notes
	n.mu.Lock()
	defer n.mu.Unlock()
	// The log keeps what a later call replaces.
	r.log.entry("notes", strings.TrimSpace(NotesText(given, english)))
	given = masked(r.secrets, given)
	notes := core.NoteParts{
		InBrief:  cmp.Or(strings.TrimSpace(given.InBrief), n.called.InBrief),
		ToDecide: givenOr(given.ToDecide, n.called.ToDecide),
		ToCheck:  givenOr(given.ToCheck, n.called.ToCheck),
		Fixed:    givenOr(given.Fixed, n.called.Fixed),
		Details:  cmp.Or(strings.TrimSpace(given.Details), n.called.Details),
	}
	fitted, isCut := fitNotes(notes)
	result, err := r.forward(ctx, core.ToolCall{Notes: &fitted})
	before := n.called
	n.called, n.unsaved = notes, err != nil || result.Failed
	if n.unsaved {
		return result, err
	}
	remarks := remarksOn(given, before)
	if isCut {
		remarks = append(remarks, fmt.Sprintf("They were cut to %d KiB. Send shorter ones.", maxCall>>10))
	}
	n.inCopy.atLastCall, _ = n.inCopy.read() // The error comes again at the run's end.
	n.writeErr = n.file.write(notesMarkdown(r.assignment.Job, notes, locales.For(r.config.Preferences)))
	if n.writeErr != nil {
		remarks = append(remarks, fmt.Sprintf("The notes were not also written to %s: %v.", n.file.path, n.writeErr))
	}
	result.Text = strings.Join(append([]string{result.Text}, remarks...), "\n")
	return result, nil
}

func givenOr[T any](given, before []T) []T {
	switch {
	case given == nil:
		return before
	case len(given) == 0:
		return nil
	}
	return given
}

// remarksOn tells the agent of any effect of its call that it may not have meant.
func remarksOn(given, before core.NoteParts) (remarks []string) {
	compare := func(part string, isGiven bool, now, earlier []string) {
		kept := keysOf(now)
		dropped := slices.DeleteFunc(slices.Clone(earlier), func(item string) bool { return kept[core.WordsKey(item)] })
		switch {
		case len(dropped) == 0:
		case isGiven:
			remarks = append(remarks, fmt.Sprintf("This call removed from %s, so send the list again with any of "+
				"these that still hold:\n%s", part, literal.Clip(bullets(dropped), maxDetail)))
		default:
			remarks = append(remarks, part+" stays as you last sent it. An empty list would clear it.")
		}
	}
	compare("to_decide", given.ToDecide != nil, given.ToDecide, before.ToDecide)
	compare("to_check", given.ToCheck != nil, given.ToCheck, before.ToCheck)
	compare("fixed", given.Fixed != nil, symptomsOf(given.Fixed), symptomsOf(before.Fixed))
	if len(given.ToDecide) > core.MaxDecisions {
		remarks = append(remarks, fmt.Sprintf("Only the first %d items of to_decide become decisions. "+
			"The owner reads the rest as things to check.", core.MaxDecisions))
	}
	return remarks
}

func keysOf(items []string) map[string]bool {
	keys := map[string]bool{}
	for _, item := range items {
		keys[core.WordsKey(item)] = true
	}
	return keys
}

func symptomsOf(fixes []core.Fix) (symptoms []string) {
	for _, fix := range fixes {
		symptoms = append(symptoms, fix.Symptom)
	}
	return symptoms
}

// finalNotes gives all that the agent has noted, and whether the engine lacks any of it.
func (r *run) finalNotes() (notes core.NoteParts, unsaved bool) {
	n := &r.notes
	n.mu.Lock()
	defer n.mu.Unlock()
	notes = n.called
	written, isLater := r.notesInFile(&n.inCopy)
	if n.inCopyWasRead = !written.IsEmpty(); !n.inCopyWasRead {
		written, isLater = r.notesInFile(&n.file)
	}
	if !written.IsEmpty() {
		// The calls' decisions stay first, since they may have their tasks already. Of two summaries, the later leads.
		notes = notes.Plus(written)
		if isLater {
			notes.InBrief = core.NoteParts{InBrief: written.InBrief}.Plus(notes).InBrief
		}
	}
	notes, isCut := fitNotes(notes)
	if isCut {
		r.troubles.addAlways(core.Say("runner.notes_cut").Counting(maxCall >> 10))
	}
	if extra := len(notes.ToDecide) - core.MaxDecisions; extra > 0 {
		r.troubles.addAlways(core.Say("runner.many_decisions").Counting(extra).
			With("Limit", strconv.Itoa(core.MaxDecisions)))
	}
	return notes, n.unsaved || !written.IsEmpty()
}

// notesInFile reads what the agent wrote in the notes file itself. isLater says that it did so after its last call of
// the tool.
func (r *run) notesInFile(file *notesFile) (notes core.NoteParts, isLater bool) {
	n := &r.notes
	written, err := file.writtenByAgent()
	if err == nil && written.text != "" && !r.mayRead(file.path) {
		err = core.Say("runner.notes_forbidden")
	}
	switch {
	case file == &n.file && n.writeErr != nil && !errors.Is(n.writeErr, errAgentsFile):
		r.troubles.addAlways(core.Say("runner.notes_unwritten").With("Path", file.path).Because(n.writeErr))
	case err != nil:
		r.troubles.addAlways(core.Say("runner.notes_unread").With("Path", file.path).Because(err))
	case written.isCut:
		r.troubles.addAlways(core.Say("runner.notes_file_cut").With("Path", file.path).Counting(maxNotesFile >> 20))
	}
	if err != nil {
		return core.NoteParts{}, false
	}
	return parseNotes(r.secrets.mask(written.text)), written.isLater
}
