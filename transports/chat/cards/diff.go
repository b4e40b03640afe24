package cards

import (
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/literal"
)

// The buttons under a page of a diff. Their target is a change's id. The detail is the ShortTip of its revision and,
// for PressDiffPage, the positions of the file and of the page, each after a colon.
const (
	PressDiffPage core.Verb = "diffpage"
	PressDiffFile core.Verb = "difffile"
)

// One page of a diff has at most pageLines lines, whose sizeOf leaves room in a message for the heading.
const (
	pageSize  = 1400
	pageLines = 40
)

// DiffPosition is a page of a diff. Both parts count from 0.
type DiffPosition struct{ File, Page int }

// ParseDiffDetail reads the detail of a button that shows a diff.
func ParseDiffDetail(detail string) (tip string, at DiffPosition) {
	tip, rest, _ := strings.Cut(detail, ":")
	file, page, _ := strings.Cut(rest, ":")
	at.File, _ = strconv.Atoi(file)
	at.Page, _ = strconv.Atoi(page)
	return tip, at
}

// DiffPage renders one page of a diff that is ForReading and has a file. A position that the diff lacks gives the
// nearest page.
func (s *Sheet) DiffPage(diff api.Diff, at DiffPosition) {
	at.File = min(max(at.File, 0), len(diff.Files)-1)
	file := diff.Files[at.File]
	pages := pagesOf(s.readablePatch(file))
	at.Page = min(max(at.Page, 0), len(pages)-1)
	change, _ := s.Tx.Changes().Get(diff.ID)

	position := s.Say(core.Say("changes.diff_file").With("Number", strconv.Itoa(at.File+1)).
		Counting(len(diff.Files) + diff.LeftOut))
	if len(pages) > 1 {
		page := core.Say("changes.diff_page").With("Number", strconv.Itoa(at.Page+1)).Counting(len(pages))
		position = Dotted(position, s.Say(page))
	}
	isLastFile, isLastPage := at.File == len(diff.Files)-1, at.Page == len(pages)-1
	s.Fit(func() {
		s.Add(core.TextBlock(core.Heading, Dotted(s.Say(changeTitle(change)), position)))
		s.diffFileLine(change.Revision, file.Path)
		if file.Uncommitted {
			s.Line(core.Say("changes.diff_uncommitted"))
		}
		if text := strings.TrimSuffix(pages[at.Page], "\n"); strings.TrimSpace(text) != "" {
			s.Add(core.Block{Kind: core.Preformatted, Language: "diff", Spans: []core.Span{core.Plain(text)}})
		}
		if isLastFile && isLastPage && diff.LeftOut > 0 {
			s.Line(diff.Incomplete())
		}
	})

	shown := core.Change{ID: diff.ID, Revision: core.Revision{Head: diff.Revision}}
	var paging []core.Button
	turn := func(label core.Phrase, file, page int) {
		press := view.Press(PressDiffPage, shown)
		press.Detail += ":" + strconv.Itoa(file) + ":" + strconv.Itoa(page)
		paging = append(paging, core.Button{Label: s.Say(label), Press: press})
	}
	if at.Page > 0 {
		turn(core.Say("button.previous"), at.File, at.Page-1)
	} else if at.File > 0 {
		turn(core.Say("changes.previous_file"), at.File-1, 0)
	}
	if !isLastPage {
		turn(core.Say("button.next"), at.File, at.Page+1)
	}
	if !isLastFile {
		turn(core.Say("changes.next_file"), at.File+1, 0)
	}
	s.Row(paging...)
	if landings := view.Landings(s.Tx, change); len(landings) > 0 && isLastFile && isLastPage {
		s.Row(s.Button(view.Press(landings[0], shown)))
	}
	s.Row(s.Button(view.Press(PressDiffFile, shown)), s.Button(view.Press(PressDiffHTML, shown)))
	s.Row(s.Button(view.Press(core.PressShowChange, shown)))
}

// diffFileLine names a file, with what its revision lists about it.
func (s *Sheet) diffFileLine(revision core.Revision, path string) {
	for _, listed := range revision.Files {
		// In a stored path, each byte that is not UTF-8 has been replaced.
		if listed.Path == string([]rune(path)) {
			listed.Path = path
			s.fileLine(listed)
			return
		}
	}
	s.Add(core.LineOf(core.Span{Text: view.Path(path, s.shrinkLength(pathLength)), Style: core.Code}))
}

// readablePatch is a file's patch without the header lines that only repeat its name. Modes and renames stay. Hidden
// characters are spelled out.
func (s *Sheet) readablePatch(file core.FileDiff) string {
	var kept strings.Builder
	inHeader := false
	for line := range strings.Lines(string(file.Patch)) {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			inHeader = true
		case inHeader && repeatsTheName(line):
		case inHeader && strings.HasPrefix(line, "Binary files "):
			kept.WriteString(s.Say(core.Say("changes.diff_binary")) + "\n")
		default:
			inHeader = inHeader && !strings.HasPrefix(line, "@@")
			kept.WriteString(line)
		}
	}
	return literal.Visible(kept.String())
}

// repeatsTheName is false for the index line of a symbolic link or a submodule, since only its mode says what it is.
func repeatsTheName(header string) bool {
	if strings.HasPrefix(header, "index ") {
		return !strings.HasSuffix(header, " 120000\n") && !strings.HasSuffix(header, " 160000\n")
	}
	return strings.HasPrefix(header, "--- ") || strings.HasPrefix(header, "+++ ")
}

// pagesOf cuts a text after whole lines, or inside a line that is longer than a page. It gives at least one page.
func pagesOf(text string) (pages []string) {
	for {
		end := endOfPage(text)
		pages, text = append(pages, text[:end]), text[end:]
		if text == "" {
			return pages
		}
	}
}

func endOfPage(text string) int {
	size, lines, afterLine := 0, 0, 0
	for at, r := range text {
		if size += sizeOfRune(r); size > pageSize || lines == pageLines {
			if afterLine == 0 {
				return at
			}
			return afterLine
		}
		if r == '\n' {
			lines, afterLine = lines+1, at+1
		}
	}
	return len(text)
}
