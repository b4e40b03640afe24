package printed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	// maxLongLine bounds any line that is kept, and maxLine one that is shown for a failure.
	maxLongLine = 2000
	maxLine     = 200
	// maxFailures is how many failures are looked for, and maxSpan how far one reaches from its first line.
	maxFailures = 200
	maxSpan     = 2000
	// maxBody is how many lines are kept of one failure, and lastLines how many stand in for one that is not found.
	maxBody   = 40
	lastLines = 10
)

// failure is one failing test or one error. Its title names it, and its body says what was wrong.
type failure struct {
	title string
	body  []string
}

var (
	telling = core.LazyRegexp(`(?i)\b(expected|received|actual|got|want|wanted|left|right)\b|assert|error|exception|` +
		`panic|fail|^\s*E\s`)
	// harmless are lines with a word such as error that report none.
	harmless = core.LazyRegexp(`(?i)^\$ |\b(0|no) (errors?|fail(ed|ures?))\b|\b(errors?|fail(ed|ures?)?):? +0\b|` +
		`^\s*(ok|pass(ed)?|✓|✔|warn(ing)?|=== RUN|--- PASS)(\W|$)`)
)

// findFailures gives the failures of the first format that finds any.
func findFailures(lines []string) []failure {
	for _, one := range formats() {
		if found := one.find(lines); len(found) > 0 {
			return found
		}
	}
	return nil
}

// guessFailure takes the first lines that name an error, each with the next, and then the last lines.
func guessFailure(lines []string) failure {
	lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return strings.TrimSpace(line) == "" || strings.HasPrefix(line, "$ ")
	})
	var body []string
	const mostErrors = 3
	at, errors := 0, 0
	for ; at < len(lines)-lastLines && errors < mostErrors; at++ {
		if NamesError(lines[at]) && !harmless().MatchString(lines[at]) {
			body, errors = append(body, lines[at], lines[at+1]), errors+1
			at++
		}
	}
	return failure{body: append(body, lines[max(at, len(lines)-lastLines):]...)}
}

// distinct keeps the first of the failures that are printed twice.
func distinct(failures []failure) (kept []failure) {
	for _, one := range failures {
		isSame := func(other failure) bool { return other.title == one.title && slices.Equal(other.body, one.body) }
		if !slices.ContainsFunc(kept, isSame) {
			kept = append(kept, one)
		}
	}
	return kept
}

// summarize shows as many failures as fit in limit bytes. The first gets the most room.
func summarize(failures []failure, limit int) string {
	const countRoom, leastRoom = len("(and 1000 more)\n"), 2 * maxLine / 3
	var text strings.Builder
	for i, one := range failures {
		room := limit - countRoom - text.Len()
		if room < max(leastRoom, min(len(one.title), maxLine)+1) {
			fmt.Fprintf(&text, "(and %d more)", len(failures)-i)
			break
		}
		if i < len(failures)-1 {
			room = max(room*2/3, min(room, maxLine+1))
		}
		text.WriteString(one.within(room))
	}
	return strings.TrimSpace(text.String())
}

// within gives the title and what fits of the body, in its order. Lines that say what was wrong are chosen first.
func (f failure) within(room int) string {
	indent, title := "", ""
	if f.title != "" {
		indent, title = "  ", literal.Clip(f.title, maxLine)+"\n"
	}
	room -= len(title)
	chosen := make([]string, len(f.body))
	// Many short lines would hide the one that matters.
	const bytesPerLine = 64
	for _, i := range byImportance(f.body)[:min(len(f.body), max(room/bytesPerLine, 4))] {
		if line := indent + literal.Clip(strings.TrimSpace(f.body[i]), maxLine) + "\n"; len(line) <= room {
			chosen[i], room = line, room-len(line)
		}
	}
	return title + strings.Join(chosen, "")
}

// byImportance orders the indexes of lines: the telling ones, those that follow one, and then the rest from the end,
// where a test's message comes after what it logged.
func byImportance(lines []string) []int {
	var first, second, rest []int
	followsTelling := false
	for i, line := range lines {
		isTelling := telling().MatchString(line)
		switch {
		case isTelling:
			first = append(first, i)
		case followsTelling:
			second = append(second, i)
		default:
			rest = append(rest, i)
		}
		followsTelling = isTelling
	}
	slices.Reverse(rest)
	if len(rest) > 0 {
		// The last line is kept however many others look telling.
		first, rest = slices.Insert(first, min(len(first), 2), rest[0]), rest[1:]
	}
	return slices.Concat(first, second, rest)
}

// newFailure keeps the most important maxBody lines.
func newFailure(title string, body []string) failure {
	made := failure{title: strings.Clone(strings.TrimSpace(title))}
	order := byImportance(body)
	order = order[:min(len(order), maxBody)]
	slices.Sort(order)
	for _, i := range order {
		made.body = append(made.body, strings.Clone(body[i]))
	}
	return made
}
