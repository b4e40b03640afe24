package config

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// layout is a text that parses, with the place of each value in it. Offsets count characters.
type layout struct {
	source
	root value
}

func parseLayout(path, text string) (layout, error) {
	l := &loader{config: &Config{Path: path}, aliased: map[*yaml.Node]bool{}, refused: map[*yaml.Node]bool{}}
	root := l.document([]byte(text))
	if root.isSet() {
		l.checkMarkup("", root.node)
	}
	if len(l.problems) > 0 {
		return layout{}, &Invalid{Problems: l.problems}
	}
	return layout{l.source, root}, nil
}

func (l layout) tree() Tree { return treeOf(l.root, "") }

// A member is one key of a mapping with its value, or one item of a list, as it was typed.
type member struct {
	// name is the key, or the item's number from 1. key is the nearest key, which for an item is its list's.
	name, key string
	node      *yaml.Node
	// inBrackets says that it stands in brackets or braces.
	inBrackets bool
	// start is at its key or its dash, and afterMark is past the colon or the dash.
	start, afterMark, end int
}

// top is the whole file as a member.
func (l layout) top() member { return member{node: l.root.node} }

func (m member) is(kind yaml.Kind) bool { return m.node != nil && m.node.Kind == kind }

func (m member) hasBrackets() bool { return m.node != nil && m.node.Style&yaml.FlowStyle != 0 }

// members lists what a mapping or a list has of its own, and not through an alias.
func (l layout) members(parent member) (members []member) {
	add := func(m member) {
		m.inBrackets, m.end = parent.hasBrackets(), l.endOf(m)
		members = append(members, m)
	}
	switch {
	case parent.is(yaml.MappingNode):
		for pair := range slices.Chunk(parent.node.Content, 2) {
			m := member{name: pair[0].Value, key: pair[0].Value, node: pair[1], start: l.start(pair[0])}
			if m.afterMark = l.skip(l.endOf(member{node: pair[0]}), isBlank); l.at(m.afterMark) == ':' {
				m.afterMark++
			}
			add(m)
		}
	case parent.is(yaml.SequenceNode):
		from := l.contentStart(parent.node)
		for i, node := range parent.node.Content {
			m := member{name: strconv.Itoa(i + 1), key: parent.key, node: node}
			m.start, m.afterMark = l.start(node), l.start(node)
			if !parent.hasBrackets() {
				m.start = l.skipComments(from, "")
				m.afterMark = m.start + 1
			}
			add(m)
			from = members[i].end
		}
	}
	return members
}

// find follows a path as far as the text has it, and gives the last member that it found and the rest of the path.
func (l layout) find(path []string) (parent, found member, rest []string) {
	found = l.top()
	for i, name := range path {
		members := l.members(found)
		at := slices.IndexFunc(members, func(m member) bool { return m.name == name })
		if at < 0 {
			return parent, found, path[i:]
		}
		parent, found = found, members[at]
	}
	return parent, found, nil
}

// endOf is the offset past the last character of a member's value.
func (l layout) endOf(m member) int {
	switch node := m.node; {
	case node.Kind == yaml.AliasNode:
		return l.start(node) + len("*") + utf8.RuneCountInString(node.Value)
	case node.Kind == yaml.ScalarNode && isPlain(node) && node.Value == "":
		return m.afterMark
	case node.Kind == yaml.ScalarNode:
		_, end := l.span(node)
		v := value{loader: l.root.loader, node: node}
		return end + utf8.RuneCountInString(v.wholeText(m.key)) - utf8.RuneCountInString(v.word())
	}
	end := l.contentStart(m.node)
	// A key and its value need no braces as an item in brackets.
	isClosed := m.hasBrackets() && strings.ContainsRune("[{", l.at(end))
	if members := l.members(m); len(members) > 0 {
		end = members[len(members)-1].end
	} else {
		end++
	}
	if isClosed {
		return l.skipComments(end, ",") + 1
	}
	return end
}

// skipComments gives the first offset, from the given one on, that is not white space, a comment, or one of the others.
func (l layout) skipComments(offset int, others string) int {
	for {
		offset = l.skip(offset, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(others, r) })
		if l.at(offset) != '#' {
			return offset
		}
		offset = l.lineEnd(offset)
	}
}

// commentsIn gives the offset of each comment in a stretch of the text that holds no value but a member's.
func (l layout) commentsIn(m member, from, to int) (comments []int) {
	texts := l.textsOf(m)
	for at := from; at < to; at++ {
		if end, isText := texts[at]; isText && end > at {
			at = end - 1
		} else if l.at(at) == '#' {
			comments, at = append(comments, at), l.lineEnd(at)
		}
	}
	return comments
}

// textsOf gives the end of each key and each single value in a member, by its start.
func (l layout) textsOf(m member) map[int]int {
	texts := map[int]int{}
	var add func(m member)
	add = func(m member) {
		texts[m.start] = m.afterMark
		if m.is(yaml.ScalarNode) {
			start, _ := l.span(m.node)
			texts[start] = max(texts[start], m.end)
		}
		for _, inner := range l.members(m) {
			add(inner)
		}
	}
	add(m)
	return texts
}

func (l layout) lineStart(offset int) int { return l.lineStarts[l.lineOf(offset)-1] }

func (l layout) column(offset int) int { return offset - l.lineStart(offset) }

func (l layout) beginsLine(offset int) bool { return l.skip(l.lineStart(offset), isBlank) == offset }

// afterLines is the start of the line after a member that is not in brackets. The comments that follow it belong to
// it, as long as they are indented further.
func (l layout) afterLines(m member) int {
	end := min(l.lineEnd(m.end)+1, len(l.text))
	for {
		next := l.skip(end, unicode.IsSpace)
		if l.at(next) != '#' || l.column(next) <= l.column(m.start) {
			return end
		}
		end = min(l.lineEnd(next)+1, len(l.text))
	}
}
