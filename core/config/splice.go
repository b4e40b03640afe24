package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The methods in this file give the text with one member changed, added or removed. They keep every comment, and do not
// check the result.

// spliced gives the text with a stretch replaced.
func (l layout) spliced(from, to int, text string) string {
	return l.between(0, from) + text + l.between(to, len(l.text))
}

// commentLines writes the comments at some offsets on lines of their own.
func (l layout) commentLines(comments []int, column int) (lines string) {
	for _, at := range comments {
		lines += strings.Repeat(" ", column) + l.restOfLine(at) + "\n"
	}
	return lines
}

// commentsBefore writes the comments of a stretch of text so that what follows them stands at a column.
func (l layout) commentsBefore(m member, from, to, column int) (text string) {
	for _, at := range l.commentsIn(m, from, to) {
		text += l.restOfLine(at) + "\n" + strings.Repeat(" ", column)
	}
	return text
}

// withValue replaces a member's value. With oneLine, or where the old one is in brackets, the new one takes one line.
func (l layout) withValue(m member, tree Tree, oneLine bool) string {
	column, lead := l.column(m.start), " "
	if first := l.skip(m.afterMark, isBlank); first < m.end && !strings.ContainsRune("#\n", l.at(first)) {
		lead = l.between(m.afterMark, first)
	}
	if m.node.Anchor != "" {
		lead += "&" + m.node.Anchor + " "
	}
	if m.inBrackets {
		if comments := l.commentsBefore(m, m.afterMark, m.end, column); comments != "" {
			return l.spliced(m.afterMark, m.end, lead+tree.Inline()+"  "+comments)
		}
		return l.spliced(m.afterMark, m.end, lead+tree.Inline())
	}
	head, body := tree.block(column)
	if oneLine || m.hasBrackets() && len(m.node.Content) > 0 {
		head, body = tree.Inline(), ""
	}
	head, end := strings.TrimRight(lead+head, " "), l.lineEnd(m.end)
	comments := l.commentsIn(m, m.afterMark, end)
	if len(comments) > 0 && l.lineOf(comments[0]) == l.lineOf(m.start) {
		before := l.between(l.lineStart(comments[0]), comments[0])
		// After one space, the loader could take a comment for a part of the value.
		gap := max(len(before)-len(strings.TrimRight(before, " \t")), len("  "))
		head, comments = head+strings.Repeat(" ", gap)+l.restOfLine(comments[0]), comments[1:]
	}
	return l.spliced(m.afterMark, end, strings.TrimSuffix(head+"\n"+body+l.commentLines(comments, column), "\n"))
}

// withMember adds a last member to a mapping or a list that has some, or that has brackets. An item has no Key.
func (l layout) withMember(parent member, field Field, oneLine bool) string {
	members, inline := l.members(parent), field.Value.Inline()
	if parent.is(yaml.MappingNode) {
		inline = inlineText(field.Key) + ": " + inline
	}
	if parent.hasBrackets() {
		return l.withInBrackets(parent, inline)
	}
	last := members[len(members)-1]
	column, at := l.column(last.start), l.afterLines(last)
	text := field.lines(column)
	switch {
	case parent.is(yaml.SequenceNode) && oneLine:
		text = indented("- "+inline+"\n", column)
	case parent.is(yaml.SequenceNode):
		text = field.Value.itemLines(column)
	case oneLine:
		text = indented(inline+"\n", column)
	case len(field.Value.Fields) > 0 && last.is(yaml.MappingNode) && !last.hasBrackets():
		text = "\n" + text
	}
	return l.spliced(at, at, text)
}

// withInBrackets adds a last member in brackets or braces: on a line of its own if the others have theirs.
func (l layout) withInBrackets(parent member, text string) string {
	members := l.members(parent)
	if len(members) == 0 {
		at := l.contentStart(parent.node) + 1
		return l.spliced(at, at, text)
	}
	last, closing := members[len(members)-1], l.endOf(parent)-1
	if !l.beginsLine(last.start) || l.lineOf(closing) == l.lineOf(last.end) {
		return l.spliced(last.end, last.end, ", "+text)
	}
	restOfLine := l.between(last.end, l.lineEnd(last.end))
	if strings.HasPrefix(strings.TrimSpace(restOfLine), ",") {
		text += ","
	} else {
		restOfLine = "," + restOfLine
	}
	return l.spliced(last.end, l.lineEnd(last.end), restOfLine+"\n"+strings.Repeat(" ", l.column(last.start))+text)
}

// without removes a member. Its comments stay, unless they go with it.
func (l layout) without(parent, m member, withComments bool) string {
	members := l.members(parent)
	at, column := slices.Index(members, m), l.column(m.start)
	from, to, gap := m.start, l.lineEnd(m.end), ""
	switch {
	case !m.inBrackets && l.beginsLine(m.start):
		return l.spliced(l.lineStart(from), to+1, l.commentLines(l.commentsIn(m, from, to), column))
	case at+1 < len(members):
		to = members[at+1].start
	case !m.inBrackets:
		// It is all that follows a dash.
	case at > 0:
		from, to, gap = members[at-1].end, m.end, "  "
	default:
		to = l.endOf(parent) - 1
	}
	comments := l.commentsBefore(m, from, to, column)
	if withComments {
		comments = l.commentsBefore(m, from, m.start, column) + l.commentsBefore(m, m.end, to, column)
	}
	if comments == "" {
		gap = ""
	}
	return l.spliced(from, to, gap+comments)
}
