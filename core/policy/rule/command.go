package rule

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// Command is a Bash, Outside or OwnRepo rule, ready to be matched.
type Command struct {
	Rule
	// pattern is the spec with single spaces, and with a final ":*" written as " *".
	pattern string
	// words are the pattern's, without quotes and without that final star.
	words []string
	// normalized are the words as word.Normalize spells them.
	normalized []string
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
		c.normalized = word.Normalize(c.words)
	}
	return c, r.NamesTool(core.ToolBash) || r.Tool == Outside || r.Tool == OwnRepo
}

// IsExact reports whether the rule has no wildcard, and so names one command.
func (c Command) IsExact() bool { return c.Spec != "" && !c.isPrefix && !c.hasStars }

// Words are the rule's fixed words.
func (c Command) Words() []string { return c.words }

// IsExactly reports whether the rule has no wildcard and is this very text.
func (c Command) IsExactly(text string) bool {
	return c.IsExact() && wildcard(c.Spec, strings.TrimSpace(text))
}

// IsMentionedIn reports whether a text that cannot be parsed names the rule's program, or the rule has none.
func (c Command) IsMentionedIn(text string) bool {
	if len(c.words) == 0 {
		return true
	}
	program, _, _ := strings.Cut(c.normalized[0], "*")
	return strings.Contains(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(text), program)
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
	// After "npm run test:*" or "cat docs/:*", users expect the last word itself to continue, as in "test:unit" and
	// "docs/a.md".
	return wildcard(start, text) || strings.HasSuffix(c.Spec, ":*") && continuesWord(start, text)
}

func continuesWord(start, text string) bool {
	endsInSeparator := strings.ContainsAny(start[len(start)-1:], "/=:-")
	return wildcard(start+":*", text) || endsInSeparator && wildcard(start+"*", text)
}

// Allows compares the rule with a command's words. A space within a word matches no space of the rule, so the program
// "npm test" does not pass for npm with the argument test.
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

// Forbids compares a prohibition with a command's words. Unlike Allows it recognises other spellings and orders of
// the same arguments, and answers Maybe where an unknown part could make the command match.
func (c Command) Forbids(words []string) word.Match {
	text := strings.Join(words, " ")
	switch {
	case c.Matches(text), !c.isPrefix && !c.hasStars && text == strings.Join(c.words, " "):
		return word.Yes
	case len(words) == 0 || len(c.words) == 0:
		return word.No
	case c.hasStars && c.Matches(strings.Join(word.Normalize(words), " ")):
		return word.Yes
	case c.hasStars:
		start, _, _ := strings.Cut(c.pattern, "*")
		known := word.KnownPrefix(text)
		startsAgree := start != "" && (strings.HasPrefix(start, known) || strings.HasPrefix(known, start))
		if word.MayBeAnything(text) && startsAgree {
			return word.Maybe
		}
		return word.No
	case !strings.HasPrefix(path.Base(words[0]), c.normalized[0]):
		return word.No
	case !c.isPrefix && len(words) > len(c.words) && word.AllKnown(words):
		return word.No
	}
	words = word.Normalize(words)
	if words[0] != c.normalized[0] {
		return word.No
	}
	if words[0] == "git" && !slices.Contains(c.words, "--") {
		// Other programs may hand what follows -- to a script, as options.
		words = word.EndOptions(words)
	}
	return word.MatchArgs(c.normalized[1:], words[1:])
}
