// Package runlog writes and reads the log of a run, which is text for people and also has a meaning for programs:
//
//	03:12:40 allow   git push origin main
//	         request 3
//	         by      owner
//	03:12:41 output  Enumerating objects: 5, done.
//	                 Counting objects: 100% (5/5), done.
//
// An entry begins with a time and a label. A fact about it has its key under the label. The later lines of any text
// begin with a margin as wide as both, so nothing that an agent or a command prints can pass for an entry or a fact.
package runlog

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/veglia-bot/veglia/core"
)

const (
	factMargin = "         "
	textMargin = factMargin + "        "
	dateLayout = "2006-01-02 -07:00"
)

// The keys of facts.
const (
	// keyDate holds for its entry and for those that follow.
	keyDate    = "date"
	keyTool    = "tool"
	keyRequest = "request"
	keyBy      = "by"
	keyRule    = "rule"
	keyWhy     = "why"
	keyRun     = "run"
)

// Record is an entry as it is written. Its texts must have no line break but the line feed, as literal.Prose sees to.
type Record struct {
	Label, Text string
	Facts       []Fact
	// Tool is an action's. It is written as a fact unless Text shows it.
	Tool string
}

// Fact is something that Veglia itself says about an entry. One with no value is not written.
type Fact struct{ key, Value string }

// Why is the reason for a verdict.
func Why(reason string) Fact { return Fact{keyWhy, reason} }

// By is who allowed an action.
func By(approver Approver) Fact { return Fact{keyBy, string(approver)} }

// Rule is one of the rules that allowed an action.
func Rule(text string) Fact { return Fact{keyRule, text} }

// Request is the request that was sent for an action. Zero is none.
func Request(call core.CallID) Fact {
	if call == 0 {
		return Fact{}
	}
	return Fact{keyRequest, strconv.FormatUint(uint64(call), 10)}
}

// ChildRecord says that a child was started.
func ChildRecord(child core.RunID, name string) Record {
	return Record{Label: "child", Text: cmp.Or(name, "#"+child.String()), Facts: []Fact{{keyRun, child.String()}}}
}

// Describe gives an action without its diff. A command is given without its tool's name.
func Describe(action core.Action) string {
	return cmp.Or(action.Command, strings.TrimSpace(action.Tool+" "+action.Text()))
}

// ActionRecord is the entry of a verdict.
func ActionRecord(verdict Verdict, action core.Action, facts ...Fact) Record {
	record := Record{Label: string(verdict), Text: Describe(action), Facts: facts, Tool: action.Tool}
	if action.Command != "" {
		record.Tool = core.ToolBash
	}
	return record
}

// toolIn gives the tool that an action's text shows. An entry for which that is wrong has the tool as a fact.
func toolIn(text string) string {
	word := text
	if end := strings.IndexAny(text, " \n"); end >= 0 {
		word = text[:end]
	}
	isNoLetter := func(char rune) bool { return !unicode.IsLetter(char) }
	isName := word != "" && 'A' <= word[0] && word[0] <= 'Z' && !strings.ContainsFunc(word, isNoLetter)
	if isName || strings.HasPrefix(word, "mcp__") {
		return word
	}
	return core.ToolBash
}

func (r Record) format(at time.Time) string {
	var lines strings.Builder
	add := func(start, label, text string) {
		fmt.Fprintf(&lines, "%s%-7s %s\n", start, label, strings.ReplaceAll(text, "\n", "\n"+textMargin))
	}
	add(at.Format(time.TimeOnly)+" ", r.Label, r.Text)
	if r.Tool != "" && r.Tool != toolIn(r.Text) {
		add(factMargin, keyTool, r.Tool)
	}
	for _, fact := range r.Facts {
		if fact.Value != "" {
			add(factMargin, fact.key, fact.Value)
		}
	}
	return lines.String()
}
