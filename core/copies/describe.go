package copies

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// diffOptions compare two commits. A mirror has no attributes, so nothing that a run wrote hides a file.
var diffOptions = []string{"diff-tree", "-r", "--find-renames", "--ignore-submodules=none"}

// changedFile is one file of a diff.
type changedFile struct {
	core.ChangedFile
	// patches is 2 for a file that changes its type, which git shows as a removal and an addition.
	patches int
}

// describe gives a revision its lists of commits and files.
func describe(ctx context.Context, spec Spec, c content) (core.Revision, error) {
	revision := c.Revision
	revision.CommitCount = len(c.Own)
	revision.Commits = c.Own[max(len(c.Own)-core.MaxListedCommits, 0):]
	if revision.Tip() == revision.Base {
		return revision, nil
	}
	repo := c.Held[""].Mirror.git(spec.Environ)
	files, err := listChanged(ctx, repo, revision)
	if err != nil {
		return revision, err
	}
	if spec.Classify != nil {
		if err := classify(ctx, repo, revision, files, spec.Classify); err != nil {
			return revision, err
		}
	}
	for _, wantsSensitive := range []bool{true, false} {
		for _, file := range files {
			if (file.Sensitive != "") == wantsSensitive && len(revision.Files) < core.MaxListedFiles {
				revision.Files = append(revision.Files, file.ChangedFile)
			}
		}
	}
	for _, file := range files {
		revision.Added, revision.Removed = revision.Added+file.Added, revision.Removed+file.Removed
	}
	if revision.FileCount = len(files); revision.Rest == "" {
		return revision, nil
	}
	if revision.Uncommitted = len(files); revision.Head != revision.Base {
		var uncommitted []changedFile
		uncommitted, err = listChanged(ctx, repo, core.Revision{Base: revision.Head, Head: revision.Rest})
		revision.Uncommitted = len(uncommitted)
	}
	return revision, err
}

// listChanged lists a revision's files in the order of its patch.
func listChanged(ctx context.Context, repo git.Trusted, revision core.Revision) (files []changedFile, _ error) {
	listing, err := repo.Output(ctx, "",
		slices.Concat(diffOptions, []string{"-z", "--raw", "--numstat", revision.Base, revision.Tip()})...)
	if err != nil {
		return nil, err
	}
	words := fields(listing)
	for len(words) > 1 && words[0][0] == ':' {
		file := changedFile{ChangedFile: core.ChangedFile{Path: words[1]}, patches: 1}
		switch words[0][strings.LastIndexByte(words[0], ' ')+1] {
		case 'T':
			file.patches = 2
		case 'R':
			file.OldPath, file.Path, words = words[1], words[2], words[1:]
		}
		files, words = append(files, file), words[2:]
	}
	for i := 0; i < len(files) && len(words) > 0; i++ {
		file, counts := &files[i], strings.SplitN(words[0], "\t", 3)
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

// readPatch streams a revision's patch. A piece's text is valid only during the call.
func readPatch(
	ctx context.Context, repo git.Trusted, revision core.Revision, files []changedFile, options []string,
	read func(patchPiece),
) error {
	output, input := io.Pipe()
	defer output.Close()
	go func() {
		args := slices.Concat([]string{"-c", "core.quotePath=false"}, diffOptions, []string{"--patch"}, options)
		input.CloseWithError(repo.Stream(ctx, nil, input, append(args, revision.Base, revision.Tip())...))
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

// classify asks about each file, with the lines that are added to it. Binary files count as text.
func classify(
	ctx context.Context, repo git.Trusted, revision core.Revision, files []changedFile,
	ask func(string, func() []byte) core.Sensitivity,
) error {
	const most, overlap = 8 << 20, 8 << 10
	var added []byte
	var inHunk, isAdded bool
	current := 0
	judge := func() {
		file := &files[current]
		file.Sensitive = cmp.Or(file.Sensitive, ask(file.Path, func() []byte { return added }))
		if file.OldPath != "" {
			file.Sensitive = cmp.Or(file.Sensitive, ask(file.OldPath, func() []byte { return nil }))
		}
	}
	err := readPatch(ctx, repo, revision, files, []string{"--text", "--unified=0"}, func(piece patchPiece) {
		if piece.file != current {
			judge()
			current, added = piece.file, nil
		}
		text := piece.text
		if piece.beginsLine {
			inHunk = text[0] == '@' || inHunk && text[0] != 'd'
			isAdded, text = inHunk && text[0] == '+', text[1:]
		}
		if isAdded {
			if added = append(added, text...); len(added) > most {
				judge()
				added = slices.Clone(added[len(added)-overlap:])
			}
		}
	})
	if err == nil && len(files) > 0 {
		judge()
	}
	return err
}
