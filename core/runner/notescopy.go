package runner

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// A notes file in the owner's checkout has a counterpart in the private copy. Veglia writes only the owner's. What the
// agent writes in the counterpart is read as notes, and added to the owner's when the run ends.

// foldersOfNotes lists the folders of all the days that have notes, given the notes file of one.
func foldersOfNotes(notesFile string) (folders []string) {
	parent := filepath.Dir(filepath.Dir(notesFile))
	// Only a faulty pattern gives an error.
	days, _ := fs.Glob(os.DirFS(parent), "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]")
	for _, day := range days {
		folders = append(folders, filepath.Join(parent, day))
	}
	return folders
}

// openNotesInCopy lets the agent find in its copy what the owner's notes file holds.
func (r *run) openNotesInCopy() {
	n := &r.notes
	n.mu.Lock()
	defer n.mu.Unlock()
	if r.copy == nil || n.file.path == "" {
		return
	}
	place, unreadSince := r.copy.Place(), r.assignment.NotesUnreadSince
	name, inside := paths.ResolvedBelow(place.Original, n.file.path)
	if !inside {
		return
	}
	n.inCopy.open(place.Root, name, unreadSince)
	owners, found := n.file.found.text, n.inCopy.found
	if owners == "" || owners == found.text || !found.sameAs(n.inCopy.known) {
		return
	}
	if err := writeInside(place.Root, name, owners); err != nil {
		r.troubles.add(core.Say("runner.notes_unwritten").With("Path", n.inCopy.path).Because(err))
	}
	n.inCopy.open(place.Root, name, unreadSince)
	n.inCopy.known = n.inCopy.found
}

// writeInside writes an ordinary file. No link can lead it out of dir.
func writeInside(dir, name, text string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.RemoveAll(name)); err != nil {
		return err
	}
	return root.WriteFile(name, []byte(text), 0o600)
}

// deliverNotes brings what the agent wrote in the copy's notes file to the owner's. If the agent has committed that
// file, it arrives by landing, and the owner's must not be in the way.
func (r *run) deliverNotes(revision *core.Revision) {
	n := &r.notes
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.inCopy.path == "" {
		return
	}
	isNotes := func(file core.ChangedFile) bool { return file.Path == filepath.ToSlash(n.inCopy.name) }
	var err error
	if revision != nil && slices.ContainsFunc(revision.Files, isNotes) {
		err = n.file.withdraw()
	} else if n.inCopyWasRead {
		err = n.file.takeFrom(&n.inCopy)
	}
	if err != nil {
		r.troubles.addAlways(core.Say("runner.notes_unwritten").With("Path", n.file.path).Because(err))
	}
}

// takeFrom replaces the file with its counterpart. If it has changed by itself too, it only gains the agent's text.
func (n *notesFile) takeFrom(counterpart *notesFile) error {
	current, err := n.read()
	theirs, theirErr := counterpart.read()
	written, writtenErr := counterpart.writtenByAgent()
	if err := errors.Join(err, theirErr, writtenErr); err != nil {
		return err
	}
	text := theirs.text
	switch {
	case current.isCut:
		return errAgentsFile
	case current.text != "" && current.text != counterpart.found.text:
		text = current.text + "\n" + written.text
	}
	if err := os.MkdirAll(filepath.Dir(n.path), 0o755); err != nil {
		return err
	}
	return safefile.Replace(n.path, text)
}

// withdraw takes Veglia's own writing out of the owner's checkout. The store still has those notes.
func (n *notesFile) withdraw() error {
	current, err := n.read()
	if _, ours := splitChecksum(current.text); err != nil || !ours {
		return err
	}
	ctx, cancel := keeping()
	defer cancel()
	tracked, err := git.Query(ctx, n.dir, "ls-files", "--", n.name)
	switch {
	case err != nil:
		return err
	case tracked == "":
		return os.Remove(n.path)
	case current.text != n.found.text:
		return safefile.Replace(n.path, n.found.text)
	}
	return nil
}
