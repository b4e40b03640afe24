// Package diffview turns one file of a core.Diff into numbered lines with syntax classes, for a front end to draw.
//
// Parse is quick, so it may be called for every file. Highlighting is not: take the Part that is shown, and give that
// to a Highlighter. Every text is valid UTF-8 with hidden characters spelled out, as by literal.Visible. Secrets must
// have been masked before.
package diffview

import "fmt"

// File is the change to one file.
type File struct {
	Path string
	// OldPath is set if the file was renamed.
	OldPath string
	Status  Status
	// OldMode is zero for a file that is added, and NewMode for one that is deleted. Both are zero for a file that is
	// only renamed.
	OldMode, NewMode Mode
	Binary           bool
	// Uncommitted is that of core.FileDiff.
	Uncommitted bool
	// Added, Removed and LineCount count the lines of the whole file's hunks, even in a Part.
	Added, Removed, LineCount int
	Hunks                     []Hunk
	// Unparsed says that the patch could not be read. It is then one hunk with all its lines, which have no numbers.
	Unparsed bool
}

// Status is what happened to a file.
type Status string

// The statuses.
const (
	Modified Status = "modified"
	Created  Status = "created"
	Deleted  Status = "deleted"
	Renamed  Status = "renamed"
)

// Mode is a file's type and permissions, as git has them.
type Mode uint32

// The modes that git knows.
const (
	Regular    Mode = 0o100644
	Executable Mode = 0o100755
	Symlink    Mode = 0o120000
	Submodule  Mode = 0o160000
)

func (m Mode) String() string { return fmt.Sprintf("%06o", uint32(m)) }

// ChangesMode reports whether a file that stays gets another type or other permissions.
func (f File) ChangesMode() bool { return f.OldMode != 0 && f.NewMode != 0 && f.OldMode != f.NewMode }

// Hunk is a stretch of changed lines with those around them.
type Hunk struct {
	// Range is as in "@@ -1,3 +1,4 @@", and Section is the heading that git found above the hunk.
	Range, Section string
	// Continued says that a Part has left out the hunk's first lines.
	Continued bool
	Lines     []Line
}

// Line is one line of a hunk.
type Line struct {
	Kind Kind
	// Old and New count from 1. Each is zero on the side that lacks the line.
	Old, New int
	// Text has neither the sign nor the line's ending.
	Text string
	// Tokens, joined, are Text. There is at least one, and just one Plain token unless the line was highlighted.
	Tokens []Token
	// CRLF says that the line ends in a carriage return and a line feed, and NoNewline that it ends its file with
	// neither.
	CRLF, NoNewline bool
}

// Kind says on which sides a line is.
type Kind string

// The kinds of line.
const (
	Context Kind = "context"
	Added   Kind = "added"
	Removed Kind = "removed"
)

// Token is a piece of a line that has one colour.
type Token struct {
	Class Class
	Text  string
}

// Class is what a token is in its language.
type Class string

// The classes.
const (
	Plain   Class = ""
	Keyword Class = "keyword"
	Type    Class = "type"
	// Name is that of a function, a tag or an attribute.
	Name    Class = "name"
	String  Class = "string"
	Number  Class = "number"
	Comment Class = "comment"
)

// Part is the file with at most count of its lines, after skipping some. It shares those lines with the file.
func (f File) Part(skip, count int) File {
	hunks := f.Hunks
	f.Hunks, skip = nil, max(skip, 0)
	for _, hunk := range hunks {
		from := min(skip, len(hunk.Lines))
		shown := min(count, len(hunk.Lines)-from)
		skip -= from
		if shown > 0 {
			hunk.Lines, hunk.Continued = hunk.Lines[from:from+shown], hunk.Continued || from > 0
			f.Hunks, count = append(f.Hunks, hunk), count-shown
		}
	}
	return f
}
