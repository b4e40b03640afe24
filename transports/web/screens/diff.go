package screens

import (
	"cmp"
	"fmt"
	"html"
	"html/template"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/diffview"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	// linesOnPage is the room on one page of a diff, of which each file's heading takes linesOfHeading.
	linesOnPage    = 600
	linesOfHeading = 10
	// filesInIndex bounds the list of files. A longer one has those around the page that is shown.
	filesInIndex = 100
	// longestLine is how many characters of one line are shown.
	longestLine = 2000
	// timeToColour bounds the highlighting of a page, after which its lines stay plain.
	timeToColour = 300 * time.Millisecond
)

// Change is a change with a page of its diff.
type Change struct {
	api.Change
	Buttons  []core.Button
	Comments []api.LineComment
	Diff     DiffPage
	// DiffProblem says why the diff could not be read.
	DiffProblem string
	// IsRevised says that the change no longer has the revision which was being read.
	IsRevised bool
	// KeepsDiff has the script leave the diff on the page as it is.
	KeepsDiff bool
}

// Actions are the change's buttons, but for the one that leads here.
func (c Change) Actions() []core.Button { return without(c.Buttons, core.PressDiff) }

// Likely are the buttons of a short card: Diff, and the first way to land a change that gives no cause to look first.
func (c Change) Likely() []core.Button {
	needsALook := c.HasProblem ||
		slices.ContainsFunc(c.Files, func(file core.ChangedFile) bool { return file.Sensitive != "" })
	likely := c.Buttons[:min(len(c.Buttons), 2)]
	return slices.DeleteFunc(slices.Clone(likely), func(button core.Button) bool {
		return button.Press.Verb != core.PressDiff && (needsALook || button.Tone != core.Positive)
	})
}

// TakesComments reports whether the agent can be asked for changes.
func (c Change) TakesComments() bool { return has(c.Buttons, core.PressRevise) }

// DiffPage is one page of a diff.
type DiffPage struct {
	// Index lists the files, and NotInIndex counts those that it has no room for.
	Index      []DiffFile
	NotInIndex int
	Files      []DiffFile
	// Number counts from 1 to Count.
	Number, Count int
	// Incomplete is set if the diff itself lacks some files.
	Incomplete core.Phrase
}

// Previous is zero on the first page.
func (p DiffPage) Previous() int { return p.Number - 1 }

// Next is zero on the last page.
func (p DiffPage) Next() int { return (p.Number + 1) % (p.Count + 1) }

// DiffFile is a file of a diff, or the part of it that is on one page.
type DiffFile struct {
	diffview.File
	// Position is its place in the diff, and Page the page on which it begins.
	Position, Page int
	// Listed is what the change's record says of it, which may be nothing.
	Listed core.ChangedFile
	// Continued says that it began on an earlier page.
	Continued bool
}

// PageOfDiff gives one page of a diff that is ForReading. A number that the diff lacks gives the nearest page.
func PageOfDiff(change api.Change, diff api.Diff, number int) DiffPage {
	return paginate(change, diff, number, linesOnPage, timeToColour)
}

// paginate begins a new page for a file that does not fit, so that only a file longer than a page is divided.
func paginate(change api.Change, diff api.Diff, number, room int, limit time.Duration) DiffPage {
	var index []DiffFile
	pages, left := [][]DiffFile{nil}, room
	for position, patch := range diff.Files {
		file := DiffFile{File: diffview.Parse(patch), Position: position}
		isListed := func(listed core.ChangedFile) bool { return listed.Path == string([]rune(patch.Path)) }
		if at := slices.IndexFunc(change.Files, isListed); at >= 0 {
			file.Listed = change.Files[at]
		}
		for skip := 0; skip == 0 || skip < file.LineCount; skip += room - linesOfHeading {
			size := min(file.LineCount-skip+linesOfHeading, room)
			if size > left {
				pages, left = append(pages, nil), room
			}
			file.Page = cmp.Or(file.Page, len(pages))
			part := file
			part.File, part.Continued = file.Part(skip, size-linesOfHeading), skip > 0
			pages[len(pages)-1], left = append(pages[len(pages)-1], part), left-size
		}
		index = append(index, file)
	}
	page := DiffPage{Number: min(max(number, 1), len(pages)), Count: len(pages)}
	page.Files = pages[page.Number-1]
	highlighter := diffview.NewHighlighter(limit)
	for _, file := range page.Files {
		highlighter.Highlight(file.File)
	}
	if len(page.Files) > 0 {
		from := max(min(page.Files[0].Position-filesInIndex/4, len(index)-filesInIndex), 0)
		page.Index = index[from:min(from+filesInIndex, len(index))]
		page.NotInIndex = len(index) - len(page.Index)
	}
	if diff.LeftOut > 0 {
		page.Incomplete = diff.Incomplete()
	}
	return page
}

// FindLine gives the path and the text of a line that a diff shows. The number is that in the new file, or in the old
// one for a line that is removed.
func FindLine(diff api.Diff, position, number int, isRemoved bool) (path, text string, found bool) {
	if position < 0 || position >= len(diff.Files) || number <= 0 {
		return "", "", false
	}
	file := diffview.Parse(diff.Files[position])
	for _, hunk := range file.Hunks {
		for _, line := range hunk.Lines {
			if isAt(line, number, isRemoved) {
				return file.Path, line.Text, true
			}
		}
	}
	return "", "", false
}

func isAt(line diffview.Line, number int, isRemoved bool) bool {
	return isRemoved == (line.Kind == diffview.Removed) && cmp.Or(line.New, line.Old) == number
}

// rows draws the lines of a file, each followed by its comments. A template would take several times as long.
func (r *Reader) rows(file DiffFile, change Change) template.HTML {
	comments := slices.DeleteFunc(slices.Clone(change.Comments), func(comment api.LineComment) bool {
		return comment.Path != file.Path || comment.Revision != change.Revision
	})
	var rows strings.Builder
	for _, hunk := range file.Hunks {
		if !hunk.Continued {
			rows.WriteString(`<tr class="hunk"><td></td><td>` + html.EscapeString(hunk.Range+" "+hunk.Section) +
				"</td></tr>")
		}
		for _, line := range hunk.Lines {
			r.writeRow(&rows, line)
			for _, comment := range comments {
				if isAt(line, comment.Line, comment.Removed) {
					rows.WriteString(`<tr class="comment"><td colspan="2"><p>` +
						html.EscapeString(r.prose(comment.Text)) +
						"</p></td></tr>")
				}
			}
		}
	}
	return template.HTML(rows.String())
}

func (r *Reader) writeRow(rows *strings.Builder, line diffview.Line) {
	number, sign := cmp.Or(line.New, line.Old), " "
	switch line.Kind {
	case diffview.Added:
		sign = "+"
	case diffview.Removed:
		sign = "−"
	}
	if number == 0 {
		// It is of a patch that could not be read, and takes no comment.
		rows.WriteString("<tr><td></td><td>")
	} else {
		fmt.Fprintf(rows, `<tr class="%s" data-line="%d"><td>%d %s</td><td>`, line.Kind, number, number, sign)
	}
	note := func(phrase core.Phrase) { rows.WriteString("<small>" + html.EscapeString(r.Say(phrase)) + "</small>") }
	if start := literal.Head(line.Text, longestLine); start != line.Text {
		rows.WriteString(html.EscapeString(start))
		note(core.Say("web.line_cut").Counting(utf8.RuneCountInString(line.Text[len(start):])))
		line.Tokens = nil
	}
	for _, token := range line.Tokens {
		if token.Class == diffview.Plain {
			rows.WriteString(html.EscapeString(token.Text))
		} else {
			rows.WriteString(`<span class="` + string(token.Class) + `">` + html.EscapeString(token.Text) + "</span>")
		}
	}
	if line.CRLF {
		rows.WriteString("<small>CR</small>")
	}
	if line.NoNewline {
		note(core.Say("web.no_newline"))
	}
	rows.WriteString("</td></tr>\n")
}
