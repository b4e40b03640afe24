package gitdoor

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// copyObjects gives the gate what a push needs, as a pack that is made inside the sandbox. So a push sends only what
// the run can read. Git outside must not read the repository's objects for this: at any moment the run can make them
// lead to those of another repository, with a link or with objects/info/alternates.
func (h *helper) copyObjects(updates []update) error {
	var pushed, remotes strings.Builder
	for _, one := range updates {
		if one.to != "" {
			pushed.WriteString(one.to + "\n")
		}
	}
	if pushed.Len() == 0 {
		return nil
	}
	for _, id := range h.refs {
		remotes.WriteString(id + "\n")
	}
	needed, err := h.neededObjects(pushed.String(), remotes.String())
	if err == nil {
		err = h.copyPack(needed)
	}
	if err != nil {
		return fmt.Errorf("the repository's objects could not be read, so nothing is pushed: %w", err)
	}
	return nil
}

// neededObjects lists the objects that the remote lacks, and those from which git works that out: all commits and tags,
// and the trees of the remote's commits on which the new ones build. Its arguments have one id to a line.
func (s *session) neededObjects(pushed, remotes string) (string, error) {
	var failure error
	list := func(revisions string, options ...string) string {
		// The repository need not have the remote's commits, and a partial clone must not fetch them.
		args := []string{"git", "--no-replace-objects", "rev-list", "--ignore-missing", "--missing=allow-any"}
		listing, err := s.inside(revisions, append(append(args, options...), "--stdin")...)
		failure = errors.Join(failure, err)
		return listing
	}
	var lacking, commits, bases strings.Builder
	for line := range strings.Lines(list(pushed+excluded(remotes), "--objects-edge")) {
		if base, isBase := strings.CutPrefix(line, "-"); isBase {
			bases.WriteString(base)
			continue
		}
		// Every other object has a name after its id.
		if lacking.WriteString(line); !strings.Contains(line, " ") {
			commits.WriteString(line)
		}
	}
	needed := lacking.String() +
		// The first walk may have left out what is in some other tree of the remote's, which the gate does not get.
		list(commits.String()+excluded(bases.String()), "--objects") +
		list(bases.String(), "--objects", "--no-walk", "--filter=blob:none") +
		list(pushed+remotes, "--objects", "--filter=tree:0")
	return needed, failure
}

func excluded(ids string) string {
	var revisions strings.Builder
	for line := range strings.Lines(ids) {
		revisions.WriteString("^" + line)
	}
	return revisions.String()
}

func (h *helper) copyPack(objects string) error {
	pack, err := h.newFile()
	if err != nil {
		return err
	}
	defer pack.Close()
	args := []string{"git", "--no-replace-objects", "pack-objects", "--quiet", "--delta-base-offset", "--stdout"}
	if _, complaint, err := h.capture(h.caller.Run, Command{Args: args, Stdout: pack}, objects); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(complaint))
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	// This works out each object's id from its content, into a file that the run never has open.
	_, err = h.gate.run(Command{Args: []string{"git", "index-pack", "--stdin"}, Stdin: pack}, "")
	return err
}
