package diffview

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// Parse reads one file's patch. It never fails: see File.Unparsed.
func Parse(diff core.FileDiff) File {
	file := File{Path: visibleName(diff.Path), Status: Modified, Uncommitted: diff.Uncommitted}
	// The parser would unpack binary data, which can be of any size.
	patch := diff.WithoutBinaryData().Patch
	patches, _, err := gitdiff.Parse(bytes.NewReader(patch))
	if err != nil || len(patches) == 0 {
		file.Unparsed = true
		file.add(unparsedHunk(string(patch)))
		return file
	}
	// A file that changes its type has two patches: one deletes it, and the other creates it.
	file.describe(patches[0], patches[len(patches)-1])
	for _, one := range patches {
		file.Binary = file.Binary || one.IsBinary
		for _, fragment := range one.TextFragments {
			file.add(hunkOf(fragment))
		}
	}
	return file
}

func visibleName(path string) string {
	return strings.NewReplacer("\n", "⟨U+000A⟩", "\t", "⟨U+0009⟩").Replace(literal.Visible(path))
}

func (f *File) describe(first, last *gitdiff.File) {
	f.OldMode, f.NewMode = Mode(first.OldMode), Mode(cmp.Or(last.NewMode, last.OldMode))
	switch {
	case first.IsNew:
		f.Status, f.OldMode = Created, 0
	case last.IsDelete:
		f.Status, f.NewMode = Deleted, 0
	case first.IsRename:
		f.Status, f.OldPath = Renamed, visibleName(first.OldName)
	}
}

func (f *File) add(hunk Hunk) {
	tokens := make([]Token, len(hunk.Lines))
	for i := range hunk.Lines {
		line := &hunk.Lines[i]
		tokens[i].Text, line.Tokens = line.Text, tokens[i:i+1:i+1]
		switch line.Kind {
		case Added:
			f.Added++
		case Removed:
			f.Removed++
		}
	}
	f.Hunks, f.LineCount = append(f.Hunks, hunk), f.LineCount+len(hunk.Lines)
}

func hunkOf(fragment *gitdiff.TextFragment) Hunk {
	oldNumber, newNumber := int(fragment.OldPosition), int(fragment.NewPosition)
	hunk := Hunk{
		Range:   fmt.Sprintf("@@ -%d,%d +%d,%d @@", oldNumber, fragment.OldLines, newNumber, fragment.NewLines),
		Section: literal.Visible(fragment.Comment),
		Lines:   make([]Line, len(fragment.Lines)),
	}
	for i, parsed := range fragment.Lines {
		line := lineOf(parsed.Line)
		if parsed.Old() {
			line.Old, oldNumber = oldNumber, oldNumber+1
		} else {
			line.Kind = Added
		}
		if parsed.New() {
			line.New, newNumber = newNumber, newNumber+1
		} else {
			line.Kind = Removed
		}
		hunk.Lines[i] = line
	}
	return hunk
}

func unparsedHunk(patch string) (hunk Hunk) {
	for text := range strings.Lines(patch) {
		hunk.Lines = append(hunk.Lines, lineOf(text))
	}
	return hunk
}

// lineOf gives a line of context with no numbers.
func lineOf(text string) Line {
	text, isCRLF := strings.CutSuffix(text, "\r\n")
	text, isLF := strings.CutSuffix(text, "\n")
	return Line{Kind: Context, Text: literal.Visible(text), CRLF: isCRLF, NoNewline: !isCRLF && !isLF}
}
