package rule

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// Command is a Bash rule, ready to be matched.
type Command struct {
	Rule
	// pattern is the spec with single spaces, and with a final ":*" written as " *".
	pattern string
	// words are the pattern's, without quotes and without that final star.
	words []string
	// usual are the words in their usual spelling.
	usual []string
	// isPrefix says that more words may follow, and hasStars that the words hold wildcards.
	isPrefix, hasStars bool
}

// Command prepares a rule for commands. It fails for a rule about another tool.
func (r Rule) Command() (Command, bool) {
	c := Command{Rule: r, pattern: strings.Join(strings.Fields(r.Spec), " ")}
	if start, ok := strings.CutSuffix(c.pattern, ":*"); ok {
		c.pattern = strings.TrimSpace(start) + " *"
	}
	fixed, isPrefix := strings.CutSuffix(c.pattern, " *")
	c.isPrefix, c.hasStars = isPrefix, strings.Count(fixed, "*") > strings.Count(fixed, `\*`)
	c.words = strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(fixed))
	if len(c.words) > 0 {
		c.usual = word.Usual(c.words)
	}
	return c, r.NamesTool(core.ToolBash)
}

// IsExact reports whether the rule spells out one command.
func (c Command) IsExact() bool { return c.Spec != "" && !c.isPrefix && !c.hasStars }

// Words are the rule's fixed words.
func (c Command) Words() []string { return c.words }

// Spells reports whether the rule is exactly this text.
func (c Command) Spells(text string) bool {
	return c.IsExact() && wildcard(c.Spec, strings.TrimSpace(text))
}

// Matches compares the rule with one simple command, as text.
func (c Command) Matches(text string) bool {
	if c.Spec == "" || wildcard(c.pattern, text) {
		return true
	}
	if !c.isPrefix {
		return false
	}
	start := c.pattern[:len(c.pattern)-len(" *")]
	// After "npm run test:*" or "cat docs/:*", users expect the word itself to go on.
	return wildcard(start, text) || strings.HasSuffix(c.Spec, ":*") &&
		(wildcard(start+":*", text) || strings.ContainsAny(start[len(start)-1:], "/=:-") && wildcard(start+"*", text))
}

// Allows compares the rule with a command's words. A space within a word separates nothing.
func (c Command) Allows(words []string) bool {
	hasSpace := func(w string) bool { return strings.Contains(w, " ") }
	if slices.ContainsFunc(words, hasSpace) {
		words = slices.Clone(words)
		for i, w := range words {
			words[i] = strings.ReplaceAll(w, " ", "\x00")
		}
	}
	return c.Matches(strings.Join(words, " "))
}

// Forbids compares a prohibition with a command's words, and sees through more spellings than Allows.
func (c Command) Forbids(words []string) word.Match {
	text := strings.Join(words, " ")
	switch {
	case c.Matches(text), !c.isPrefix && !c.hasStars && text == strings.Join(c.words, " "):
		return word.Yes
	case len(words) == 0 || len(c.words) == 0:
		return word.No
	case c.hasStars && c.Matches(strings.Join(word.Usual(words), " ")):
		return word.Yes
	case c.hasStars:
		start, _, _ := strings.Cut(c.pattern, "*")
		if head := word.Head(text); word.IsOpen(text) && start != "" && (strings.HasPrefix(start, head) || strings.HasPrefix(head, start)) {
			return word.Maybe
		}
		return word.No
	case !strings.HasPrefix(path.Base(words[0]), c.usual[0]):
		return word.No
	case !c.isPrefix && len(words) > len(c.words) && word.AllKnown(words):
		return word.No
	}
	if words = word.Usual(words); words[0] != c.usual[0] {
		return word.No
	}
	return word.Resemble(c.usual[1:], words[1:])
}
