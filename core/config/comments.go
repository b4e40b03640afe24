package config

import (
	"strings"
	"unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

var (
	// singleWord is a value that no text can follow, so whatever does is a comment.
	singleWord = core.LazyRegexp(`^(?:-?\d+|\$\{\w+\}|\w+://\S+)$`)
	// unfinished is the end of a sentence that cannot stop there, and goesOn a beginning that no comment has.
	// Both know English, Italian and French.
	unfinished = core.LazyRegexp(`(?i)(?:[,(]|(?:^|\s)(?:a|an|the|every|each|any|no|of|with|by|from|to|and|or|as|` +
		`use|using|leading|trailing|` +
		`il|lo|la|un|una|ogni|con|di|da|e|o|simbolo|carattere|` +
		`le|les|une|chaque|avec|par|de|du|et|ou|symbole|caractère))$`)
	goesOn      = core.LazyRegexp(`(?i)^#+ +(?:(?:and|or|but|ma|mais|signs?|symbols?|characters?) |\d+(?:$|[ ,.]+\D))`)
	sentenceEnd = core.LazyRegexp(`[.!?]["')]?$`)
)

// comment is what YAML took for a comment after a value.
type comment struct {
	// gap is the white space before it.
	gap string
	// text begins with the #. It is empty where there is no comment.
	text string
}

// commentAt gives the comment that follows an offset on its line.
func (s source) commentAt(offset int) comment {
	start := s.skip(offset, isBlank)
	if s.at(start) != '#' {
		return comment{}
	}
	return comment{s.between(offset, start), s.restOfLine(start)}
}

// isSetApart reports whether more than one space stands before the comment, which nobody types within a sentence.
func (c comment) isSetApart() bool { return c.gap != "" && c.gap != " " }

// isNumber reports whether the comment begins like #12.
func (c comment) isNumber() bool { return len(c.text) > 1 && unicode.IsDigit(rune(c.text[1])) }

// looksLikeText reports whether the # stands as it does within a text: after one space, and joined to its word.
func (c comment) looksLikeText() bool {
	word := strings.TrimLeft(c.text, "#")
	return !c.isSetApart() && word != "" && !isBlank(rune(word[0]))
}

// cut splits a comment where another could begin.
func (c comment) cut() (first string, rest comment) {
	for at := 1; at < len(c.text); at++ {
		if c.text[at] == '#' && isBlank(rune(c.text[at-1])) {
			first = strings.TrimRight(c.text[:at], " \t")
			return c.gap + first, comment{c.text[len(first):at], c.text[at:]}
		}
	}
	return c.gap + c.text, comment{}
}

// comment gives the comment after a value with no quotes.
func (v value) comment() comment {
	if !isPlain(v.node) {
		return comment{}
	}
	_, end := v.loader.source.span(v.node)
	return v.loader.source.commentAt(end)
}

// These three report whether what YAML took for a comment is a part of the text before it.

func belongsToPrompt(_ string, next comment) bool { return next.isNumber() && !next.isSetApart() }

func belongsToCommand(text string, _ comment) bool { return isUnfinished(text) }

func belongsToRule(text string, _ comment) bool { return rule.IsOpen(text) }

// uncut gives a value together with as much of its comment as belongs to it, and then the rest of the comment.
func (v value) uncut(belongs func(text string, next comment) bool) (text string, rest comment) {
	text, rest = v.word(), v.comment()
	for rest.text != "" && belongs(text, rest) {
		var more string
		more, rest = rest.cut()
		text += more
	}
	return text, rest
}

// checkNotCut refuses a value that a # may have cut. The problem quotes nothing, since the value may be a secret.
func (v value) checkNotCut() {
	if v.comment().looksLikeText() && !singleWord().MatchString(v.node.Value) {
		v.fail(core.Say("config.hash"))
	}
}

// hashInDoubt says how to write both things that a # after a prompt or a command may mean.
func hashInDoubt(text string, rest comment) core.Phrase {
	return core.Say("config.hash_in_text").With("Fix", quoted(text+rest.gap+rest.text))
}

// uncutPrompt reads a prompt whose line has a #. In "issue #12" it is text. Two spaces before it, or the end of a
// sentence, make it a comment. Where the sentence seems to go on it is a problem, and otherwise a comment with a
// warning.
func (v value) uncutPrompt() string {
	text, rest := v.uncut(belongsToPrompt)
	switch {
	case rest.text == "":
		v.checkNextLineNotCut()
	case rest.isNumber(), rest.looksLikeText():
		v.fail(hashInDoubt(text, rest))
	case rest.isSetApart(), sentenceEnd().MatchString(text):
	case unfinished().MatchString(text), goesOn().MatchString(rest.text), hasOpenQuote(text):
		v.fail(hashInDoubt(text, rest))
	default:
		v.warn(hashInDoubt(text, rest))
	}
	return text
}

func hasOpenQuote(text string) bool {
	return strings.Count(text, `"`)%2 == 1 || strings.Count(text, "`")%2 == 1 ||
		strings.Count(text, "(") > strings.Count(text, ")")
}

// checkNextLineNotCut refuses a prompt that was wrapped just before a #12, which makes that line a comment.
func (v value) checkNextLineNotCut() {
	if !isPlain(v.node) {
		return
	}
	source := v.loader.source
	_, end := source.span(v.node)
	nextLine := min(source.skip(end, isBlank)+1, len(source.text))
	next := source.commentAt(nextLine)
	if next.isNumber() && len(next.gap) >= v.keyColumn && source.lineOf(nextLine) > source.lineOf(end-1) {
		v.line = source.lineOf(nextLine)
		v.fail(core.Say("config.hash_line"))
	}
}
