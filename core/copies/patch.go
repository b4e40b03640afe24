package copies

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// span is the git command, less the form of its output, that shows some changes of files. A mirror has no attributes,
// so nothing that a run wrote hides a file.
type span []string

// between is the difference of two commits.
func between(from, to string) span {
	return span{"diff-tree", "-r", "--find-renames", "--ignore-submodules=none", from, to}
}

// eachCommit is what each of a revision's commits changes. Merges are left out, since they show others' work.
func eachCommit(revision core.Revision) span {
	return span{
		"log", "--format=", "--no-merges", "--find-renames", "--ignore-submodules=none",
		revision.Head, "^" + revision.Base,
	}
}

// changedFile is one file of a diff.
type changedFile struct {
	core.ChangedFile
	// patches is 2 for a file that changes its type, which git shows as a removal and an addition.
	patches int
}

// listChanged lists the files in the order of the patch.
func listChanged(ctx context.Context, repo git.Trusted, changes span) (files []changedFile, _ error) {
	listing, err := repo.Output(ctx, "", slices.Concat(changes, []string{"-z", "--raw", "--numstat"})...)
	if err != nil {
		return nil, err
	}
	// For each commit, git names all files and then counts the lines of each.
	counted := 0
	for words := git.Fields(listing); len(words) > 0; {
		if words[0][0] == ':' {
			file := changedFile{ChangedFile: core.ChangedFile{Path: words[1]}, patches: 1}
			switch words[0][strings.LastIndexByte(words[0], ' ')+1] {
			case 'T':
				file.patches = 2
			case 'R':
				file.OldPath, file.Path, words = words[1], words[2], words[1:]
			}
			files, words = append(files, file), words[2:]
			continue
		}
		file, counts := &files[counted], strings.SplitN(words[0], "\t", 3)
		counted++
		// A binary file has dashes in place of the numbers.
		file.Added, _ = strconv.Atoi(counts[0])
		file.Removed, _ = strconv.Atoi(counts[1])
		if file.Binary, words = counts[0] == "-", words[1:]; file.OldPath != "" {
			words = words[2:]
		}
	}
	return files, nil
}

// patchPiece is a line of a patch, or a part of a long one.
type patchPiece struct {
	// file is an index in the list of changed files.
	file       int
	text       []byte
	beginsLine bool
}

// readPatch streams the patch of the files that listChanged gave. A piece's text is valid only during the call.
func readPatch(
	ctx context.Context, repo git.Trusted, changes span, files []changedFile, options []string, read func(patchPiece),
) error {
	output, input := io.Pipe()
	defer output.Close()
	go func() {
		args := slices.Concat([]string{"-c", "core.quotePath=false"}, changes, []string{"--patch"}, options)
		input.CloseWithError(repo.Stream(ctx, nil, input, args...))
	}()
	lines, piece, patchesLeft := bufio.NewReaderSize(output, 64<<10), patchPiece{file: -1, beginsLine: true}, 0
	for {
		var err error
		piece.text, err = lines.ReadSlice('\n')
		if piece.beginsLine && bytes.HasPrefix(piece.text, []byte("diff --git ")) {
			if patchesLeft == 0 && piece.file+1 < len(files) {
				piece.file++
				patchesLeft = files[piece.file].patches
			}
			patchesLeft--
		}
		if len(piece.text) > 0 && piece.file >= 0 {
			read(piece)
		}
		switch piece.beginsLine = err == nil; {
		case err == nil || errors.Is(err, bufio.ErrBufferFull):
		case !errors.Is(err, io.EOF):
			return err
		case patchesLeft != 0 || piece.file+1 != len(files):
			return errors.New("git's patch does not have the files that it listed")
		default:
			return nil
		}
	}
}
