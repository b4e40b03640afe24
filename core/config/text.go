package config

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/scheduler"
)

var (
	// strayEscape is a backslash that YAML reads as a control character, and that was typed for a pattern such as
	// \bword or a Windows path. It is looked for once each \\ is removed.
	strayEscape = core.LazyRegexp(`\\[abfvr0NLP_]\w|\b[A-Za-z]:\\(?:[te]|n\w+\\)`)
	keyLine     = core.LazyRegexp(`^(\w+):(?:\s+(.*))?$`)
	// jobKeyLine is a key of a job with a value that it could have, and that is unlikely in a prompt.
	jobKeyLine = core.LazyRegexp(`^(?:(?:timeout|idle_timeout|approval_timeout|max_cost): +\$?\d\S*|` +
		`land: +(?:review|merge|push|pr)|checkout: +(?:private|shared)|` +
		`verify: +["']?(?:\./\S+|pytest|(?:npm|pnpm|yarn|make|cargo|go|mvn) test(?: \./\.\.\.)?)["']?|` +
		`catch_up: +\w+|dir: +["']?[~/]\S*|if: +["']?(?:! |test -|\[ -|\./).*)(?:\s+#.*)?$`)
	optionWithValue = core.LazyRegexp(`^--?[\w-]+\s`)
	nameBreak       = core.LazyRegexp(`[\s,;]+`)
)

// word is a single value of a fixed form, such as a duration or a choice. A part of one that YAML dropped or added
// would make it invalid, so it needs none of the checks of raw.
func (v value) word() string {
	if v.is(yaml.ScalarNode) {
		return strings.TrimSpace(v.node.Value)
	}
	if v.isSet() {
		v.fail(core.Say("config.want_text"))
	}
	return ""
}

// raw is a single value that may be any text, exactly as written, whatever type YAML would give it. It is a problem
// when YAML may have read something else than was typed.
func (v value) raw() string {
	if !v.is(yaml.ScalarNode) {
		return v.word()
	}
	v.checkAnchor()
	v.checkQuotes()
	v.checkNotCut()
	if lines := v.loader.source.lines(v.node); isPlain(v.node) && len(lines) > 1 {
		v.failJoined(lines[1], core.Say("config.joined_lines"))
	}
	return v.node.Value
}

func (v value) text() string { return strings.TrimSpace(v.raw()) }

// failJoined records that a line became part of the one above.
func (v value) failJoined(line typedLine, problem core.Phrase) {
	if strings.HasPrefix(line.text, "- ") {
		problem = core.Say("config.item_too_deep")
	}
	v.line = line.number
	v.fail(problem)
}

// checkQuotes refuses a quoted value that ended early, or whose backslashes became control characters.
func (v value) checkQuotes() {
	if v.node.Style&quotedStyles == 0 {
		return
	}
	source := v.loader.source
	start, end := source.span(v.node)
	if source.at(end) == '#' {
		v.fail(core.Say("config.quote_ends_early"))
	}
	if typed := source.between(start, end); v.node.Style&yaml.DoubleQuotedStyle != 0 && strings.Contains(typed, `\`) &&
		strayEscape().MatchString(strings.ReplaceAll(typed, `\\`, " ")) {
		v.fail(core.Say("config.backslash"))
	}
}

// prompt reads the text for an agent.
func (v value) prompt() string {
	if !v.is(yaml.ScalarNode) {
		return v.word()
	}
	v.checkAnchor()
	v.checkQuotes()
	v.checkNoKeysInside()
	return v.uncutPrompt()
}

// checkNoKeysInside refuses a prompt that has taken in a key of its job, because that line is indented like the text
// or a quote was left open. A sample is text: it is fenced, indented further, or follows a colon.
func (v value) checkNoKeysInside() {
	if !strings.Contains(v.node.Value, ":") {
		return
	}
	lines, inFence := v.loader.source.lines(v.node), false
	for i := 1; i < len(lines); i++ {
		before, line := lines[i-1].text, lines[i]
		if strings.HasSuffix(before, ":") && !beginsRules(lines[i-1:]) {
			return
		}
		inFence = inFence != strings.HasPrefix(before, "```")
		isSample := inFence || v.node.Style&blockStyles != 0 && line.indent > lines[0].indent
		if !isSample && (v.loader.isJobKey(line.text) || beginsRules(lines[i:])) {
			v.line = line.number
			v.fail(core.Say("config.key_in_text"))
		}
	}
}

// isJobKey reports whether a line of a prompt is a key of a job other than its rules.
func (l *loader) isJobKey(line string) bool {
	key, rest, _ := strings.Cut(line, ": ")
	rest, _, _ = strings.Cut(rest, " #")
	rest = strings.Trim(rest, ` "'[]`)
	switch key {
	case "schedule":
		_, err := scheduler.Parse(rest, time.UTC)
		return err == nil
	case "after":
		return !slices.ContainsFunc(nameBreak().Split(rest, -1), func(name string) bool {
			return !l.jobNames[core.FoldName(name)]
		})
	}
	return jobKeyLine().MatchString(line)
}

// beginsRules reports whether the first of the lines is a key for rules, with rules on it or under it.
func beginsRules(lines []typedLine) bool {
	form := keyLine().FindStringSubmatch(lines[0].text)
	if form == nil || !slices.Contains(ruleKeys, form[1]) {
		return false
	}
	list := form[2]
	if list == "" && len(lines) > 1 {
		list = lines[1].text
	}
	return rule.BeginsWithRule(strings.TrimLeft(list, `-["' `))
}

// orNone is the value of a key that names something, and is absent when it says off, no or none. Taken as a name,
// such a word would tie together the jobs that have it.
func (v value) orNone() value {
	switch {
	case !isPlain(v.node):
	case isOff(v.node.Value):
		v.node = nil
	case isOn(v.node.Value):
		v.fail(core.Say("config.not_a_flag"))
	}
	return v
}

// names reads a list of names, which may also stand in one value, as in "a, b". A name that is known stays whole.
func (v value) names(known map[string]bool) (names []value) {
	for _, item := range v.items() {
		if !item.is(yaml.ScalarNode) || known[core.FoldName(item.word())] || !nameBreak().MatchString(item.word()) {
			names = append(names, item)
			continue
		}
		for _, name := range nameBreak().Split(item.word(), -1) {
			// A dash is left by an item that was indented too far.
			if name != "" && name != "-" {
				item.node = &yaml.Node{Kind: yaml.ScalarNode, Value: name}
				names = append(names, item)
			}
		}
	}
	return names
}

// args reads a program's arguments, which no shell will split.
func (v value) args() (args []string) {
	items := v.itemsAsTyped()
	for i, item := range items {
		arg := item.raw()
		isWholeLine := !v.is(yaml.SequenceNode) && strings.ContainsFunc(arg, unicode.IsSpace)
		switch {
		case !isPlain(item.node):
		case isWholeLine, optionWithValue().MatchString(arg):
			item.fail(core.Say("config.joined_args"))
		case i > 0 && v.isJoinedByComma(items[i-1], item) && v.hasSpacedComma(items):
			item.fail(core.Say("config.comma_in_list"))
		}
		args = append(args, arg)
	}
	return args
}

// isJoinedByComma reports whether two items of a list, both without quotes, were typed with only a comma between.
func (v value) isJoinedByComma(before, item value) bool {
	return isPlain(before.node) && isPlain(item.node) && v.gapBetween(before, item) == ","
}

// hasSpacedComma reports whether some items of a list were typed with a comma and a space between.
func (v value) hasSpacedComma(items []value) bool {
	for i := 1; i < len(items); i++ {
		if strings.HasPrefix(v.gapBetween(items[i-1], items[i]), ", ") {
			return true
		}
	}
	return false
}

// gapBetween gives what was typed between two single values of a list in brackets, and otherwise nothing.
func (v value) gapBetween(before, item value) string {
	source := v.loader.source
	if v.node.Style&yaml.FlowStyle == 0 || !before.is(yaml.ScalarNode) || !item.is(yaml.ScalarNode) ||
		before.node.Anchor != "" || item.node.Anchor != "" {
		return ""
	}
	_, end := source.span(before.node)
	return source.between(end, max(end, source.start(item.node)))
}
