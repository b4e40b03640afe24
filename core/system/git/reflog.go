package git

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// maxReflog bounds how much of the reflog is read at once.
const maxReflog = 4 << 20

// ErrNoReflog says that the moves of HEAD are not kept in a file, or that it has been rewritten.
var ErrNoReflog = errors.New("no usable reflog")

// Mark is a place in the reflog of HEAD. Marks order events exactly, where git's times have only
// seconds.
type Mark int64

// Move is one change of HEAD.
type Move struct {
	// At is where the reflog ended just before this move.
	At   Mark
	Hash string
	Kind MoveKind
}

// MoveKind says where the commit that HEAD moved to came from.
type MoveKind int

const (
	// Visited is a move to a commit that already existed, as in a checkout, a reset or a fast-forward.
	Visited MoveKind = iota
	// Made is a move to a new commit.
	Made
	// Rewrote is a move to the copy that a rebase made of an earlier commit.
	Rewrote
)

// Mark is the present end of the reflog. It starts no process.
func (r *Repo) Mark() Mark {
	info, err := os.Stat(r.reflog())
	if err != nil {
		return 0
	}
	return Mark(info.Size())
}

// MovesSince lists the moves after a mark, oldest first.
func (r *Repo) MovesSince(since Mark) (moves []Move, _ error) {
	end := r.Mark()
	if end == 0 || end < since || end-since > maxReflog {
		return nil, ErrNoReflog
	}
	file, err := os.Open(r.reflog())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := io.ReadAll(io.NewSectionReader(file, int64(since), int64(end-since)))
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(entries)) {
		who, message, _ := strings.Cut(line, "\t")
		fields := strings.Fields(who)
		if len(fields) < 2 || !IsHash(fields[0]) || !IsHash(fields[1]) {
			return nil, ErrNoReflog
		}
		moves = append(moves, Move{At: since, Hash: fields[1], Kind: kindOf(message)})
		since += Mark(len(line))
	}
	return moves, nil
}

func (r *Repo) reflog() string { return filepath.Join(r.GitDir, "logs", "HEAD") }

// kindOf reads a message such as "commit (amend): Fix it" or "pull --rebase (pick): Fix it".
func kindOf(message string) MoveKind {
	action, result, _ := strings.Cut(strings.TrimSpace(message), ": ")
	command, _, _ := strings.Cut(action, " ")
	switch {
	case strings.EqualFold(result, "fast-forward") && command != "commit":
		return Visited
	case command == "commit" || command == "cherry-pick" || command == "revert" || command == "am":
		return Made
	case command == "rebase" || command == "pull":
		for _, todo := range []string{"(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)"} {
			if strings.HasSuffix(action, todo) {
				return Rewrote
			}
		}
	}
	if strings.HasPrefix(result, "Merge made by") {
		return Made
	}
	return Visited
}
