package runner

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
)

var (
	// wrappedInFence matches a file that a model saved with the code fence in which it wrote it.
	wrappedInFence = core.LazyRegexp("(?s)^\\s*```+(?:markdown|md)\n(.*)\n```+\\s*$")
	frontMatter    = core.LazyRegexp(`(?s)^---\n(\w+:.*?)\n---\n`)
	// labelledLine matches a line that may stand for a heading: "To decide:", "**In brief:** Text" or "##Fixed".
	labelledLine = core.LazyRegexp(`^([#*_]*\pL[\pL\pM\pZ]*[*_]*)(?::[*_]*(.*))?\s*$`)
	dotBullet    = core.LazyRegexp(`^(\s*)[•◦▪–]\pZ*`)
	// paddedMark matches a heading or an item whose mark is followed by a space that Markdown does not take for one.
	paddedMark = core.LazyRegexp(`^(\s*(?:#+|[-*+]|\d+[.)]))[\x{A0}\x{202F}]`)
)

// normalizeNotes rewrites, as plain Markdown, the other ways in which agents mark the parts and items of their notes.
func normalizeNotes(markdown string) string {
	markdown = wrappedInFence().ReplaceAllString(markdown, "$1")
	if found := frontMatter().FindStringSubmatch(markdown); found != nil && !strings.Contains(found[1], "\n\n") {
		markdown = markdown[len(found[0]):] + "\n\n## " + details.in(english) + "\n\n" + found[1]
	}
	var normal strings.Builder
	inCode, afterText := false, false
	for line := range strings.Lines(markdown) {
		trimmed := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(trimmed, "```"), strings.HasPrefix(trimmed, "~~~"):
			inCode = !inCode
		case inCode:
		case trimmed == "---" && afterText:
			// Agents mean a rule by this, and not that the text above is a heading.
			line = "\n" + line
		default:
			line = normalizeLine(line)
		}
		afterText = trimmed != ""
		normal.WriteString(line)
	}
	return normal.String()
}

func normalizeLine(line string) string {
	if found := labelledLine().FindStringSubmatch(strings.TrimRight(line, "\n")); found != nil {
		// "Details: ..." and "Fixed: ..." also occur inside other parts, so only marks make a heading of them.
		isMarked := strings.ContainsAny(found[1], "#*_")
		part, isPart := partNamed(found[1])
		if isPart && (isMarked || found[2] == "" || part != details && part != fixed) {
			return "\n## " + part.in(english) + "\n" + strings.TrimSpace(found[2]) + "\n"
		}
	}
	return paddedMark().ReplaceAllString(dotBullet().ReplaceAllString(line, "$1- "), "$1 ")
}
