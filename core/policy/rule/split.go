package rule

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

var (
	// separator is what people put between two rules. A dash is left by a list item that was indented too far, and
	// curly quotes by an editor that corrects straight ones.
	separator = core.LazyRegexp(`^(?:[\s\x{A0},;“”‘’]|-\s)*`)
	toolName  = core.LazyRegexp(`^[\w.*-]+`)
	ruleStart = core.LazyRegexp(
		`(?:^|[^\w./-])(?:Bash|Outside|OwnRepo|Read|Edit|Write|Network|WebFetch|Agent|Skill) ?\(`)
	// A shell's quotes, an escaped character and a glob's alternatives may all hold commas and parentheses.
	enclosed  = core.LazyRegexp(`\\.|"[^"]*"|\B'[^']*'|\{[^{}]*\}`)
	itemBreak = core.LazyRegexp(`\s*[,;|]\s*`)
	// A Bash rule lists commands if more follows a final star, or if it has a comma that is no part of a message.
	afterFinalStar = core.LazyRegexp(`:\*\s*[,;|]|\*,\s|\*\|\w.*\*$`)
	listComma      = core.LazyRegexp(`^[\w.-]+,|,\s+[^\s-]`)
	takesMessage   = core.LazyRegexp(`^(?:echo|printf)\s|\s(?:-\w*m|--message)\b`)
	// nextCommand is the :* that ends one command, up to the first letter of another. An option begins none.
	nextCommand = core.LazyRegexp(`:\*\s+(?:(?:&&?|/|and|or)\s+)?(\w)`)
	// alternatives is a choice of commands as a shell or a regular expression has it: {rm,mv}:* or (rm|mv):*.
	alternatives = core.LazyRegexp(`^(?:\{(\w[^{}]*,[^{}]*)\}|\((\w[^()]*\|[^()]*)\))(:\*| \*)$`)
	// mistypedEnding stands where :* was meant.
	mistypedEnding = core.LazyRegexp(`:(?: \*|\*\*)$`)
)

// Split reads a text that a person wrote for one rule, and that may hold several. It gives each rule's text, and
// refuses a rule that parses but would match something other than what it seems to.
func Split(text string) ([]string, error) {
	texts := splitAtTopLevel(text)
	if len(texts) == 0 || len(texts) > 1 && !allCertain(texts) {
		texts = []string{strings.TrimSpace(text)}
	}
	for i, one := range texts {
		// A command that was copied from a page may have no-break spaces, which no real one would match.
		if strings.HasPrefix(one, core.ToolBash) {
			one = strings.ReplaceAll(one, "\u00a0", " ")
			texts[i] = one
		}
		parsed, err := Parse(core.Rule{Text: one})
		if holdsAnother(one) {
			err = core.Say("config.joined_rules")
		}
		if err == nil {
			err = parsed.checkOneThing()
		}
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// IsOpen reports whether a rule's text ends before its parentheses are closed.
func IsOpen(text string) bool {
	text = blankEnclosed(text)
	return strings.Count(text, "(") > strings.Count(text, ")")
}

// blankEnclosed hides what is quoted or escaped, and keeps every offset.
func blankEnclosed(text string) string {
	return enclosed().ReplaceAllStringFunc(text, func(part string) string {
		return strings.Repeat("_", len(part))
	})
}

// splitAtTopLevel cuts after each tool's name and its parentheses. It gives nothing unless that uses the whole text.
func splitAtTopLevel(text string) (texts []string) {
	visible := blankEnclosed(text)
	for at := len(separator().FindString(text)); at < len(text); at += len(separator().FindString(text[at:])) {
		start := at
		at += len(toolName().FindString(text[at:]))
		if at == start {
			return nil
		}
		if spec := strings.TrimLeft(visible[at:], " "); strings.HasPrefix(spec, "(") {
			at = len(text) - len(spec) + groupLength(spec)
		}
		texts = append(texts, text[start:at])
	}
	return texts
}

// groupLength measures the parentheses that a text begins with. If they are not closed, it is the text's length.
func groupLength(text string) int {
	depth := 0
	for at, r := range text {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			return at + 1
		}
	}
	return len(text)
}

// allCertain reports whether each text is surely a rule. Any capitalised word may name a tool, but "Edit README.md"
// does not name two.
func allCertain(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool {
		name := toolName().FindString(text)
		return !slices.Contains(knownTools, name) && !strings.HasPrefix(name, "mcp__")
	})
}

// holdsAnother reports whether more follows a rule that looks like another rule.
func holdsAnother(text string) bool {
	visible := blankEnclosed(text)
	name := toolName().FindString(visible)
	rest := visible[len(name):]
	if !strings.HasPrefix(strings.TrimSpace(rest), "(") {
		return rest != "" && slices.Contains(knownTools, name)
	}
	return ruleStart().MatchString(rest)
}

// checkOneThing refuses a list in a rule's parentheses, which is compared as one text and so matches nothing.
func (r Rule) checkOneThing() error {
	if r.Tool == core.ToolBash && mistypedEnding().MatchString(r.Spec) {
		spec := mistypedEnding().ReplaceAllString(r.Spec, ":*")
		return core.Say("config.write_instead").With("Fix", r.Tool+"("+spec+")")
	}
	items := r.listedItems()
	if len(items) == 0 {
		return nil
	}
	return core.Say("config.list_in_rule").With("Fix", r.Tool+"("+strings.Join(items, "), "+r.Tool+"(")+")")
}

// listedItems gives the items of the list in a rule's parentheses, or nothing if they hold no list.
func (r Rule) listedItems() (items []string) {
	visible := blankEnclosed(r.Spec)
	if r.Tool == core.ToolBash {
		if form := alternatives().FindStringSubmatch(r.Spec); form != nil {
			for _, command := range itemBreak().Split(form[1]+form[2], -1) {
				items = append(items, command+form[3])
			}
			return items
		}
		if strings.HasSuffix(visible, ":*") && nextCommand().MatchString(visible) {
			return strings.Split(nextCommand().ReplaceAllString(r.Spec, ":*\n$1"), "\n")
		}
	}
	gaps := itemBreak().FindAllStringIndex(visible, -1)
	if len(gaps) == 0 || r.Tool == core.ToolBash && !listsCommands(visible) {
		return nil
	}
	start := 0
	for _, gap := range append(gaps, []int{len(visible), len(visible)}) {
		if gap[0] > start {
			items = append(items, r.Spec[start:gap[0]])
		}
		start = gap[1]
	}
	return items
}

func listsCommands(spec string) bool {
	return afterFinalStar().MatchString(spec) || listComma().MatchString(spec) && !takesMessage().MatchString(spec)
}

// BeginsWithRule reports whether a text begins with a known tool's name, as a rule and not as a word of a sentence.
func BeginsWithRule(text string) bool {
	name := toolName().FindString(text)
	rest := text[len(name):]
	return allCertain([]string{name}) && (rest == "" || strings.ContainsAny(rest[:1], `(,]"'`))
}
