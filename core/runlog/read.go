package runlog

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	defaultLimit = 200
	// pageSize bounds the bytes of the log in one page, and groupSize those that are joined into one entry. Each takes
	// at least one entry of the log.
	pageSize  = 256 << 10
	groupSize = 32 << 10
)

// kindOf lists the labels that a Record can have, besides the verdicts.
func kindOf(label string) Kind {
	switch kind := Kind(label); kind {
	case Start, Told, Heard, Unheard, Output, Child, Wait, Setup, Verify, Copy, Notes, Change, Crossing, Trouble, End:
		return kind
	case "says":
		return Said
	case "tool":
		return Trouble
	case "":
		return Gap
	}
	return Other
}

var verdicts = []Verdict{Allowed, Asked, Refused, Unasked, Breach, Blocked}

// group is the spans that make one Entry, between two positions in a list: one of any kind, and its output.
type group struct{ first, end int }

// Entries gives a page of the log. began is when its run started. A complete log is one that nothing is writing to.
func (l Log) Entries(wanted Range, began time.Time, isComplete bool) ([]Entry, Position) {
	spans := l.scan(began, isComplete)
	firstFrom := func(offset int64) int {
		index := l.indexOf(offset)
		return sort.Search(len(spans), func(i int) bool { return spans[i].start >= index })
	}
	from, to := firstFrom(wanted.From), len(spans)
	if wanted.Before > 0 {
		// The gap is before any offset that it has left out.
		to = max(from, sort.Search(len(spans), func(i int) bool { return l.offsetOf(spans[i].start) >= wanted.Before }))
	}
	groups := pageOf(groupsOf(spans, from, to), spans, wanted)
	entries := make([]Entry, len(groups))
	for i, one := range groups {
		entries[i] = l.entryOf(spans[one.first:one.end])
		if entries[i].Kind == Wait && one.end < len(spans) {
			entries[i].Until = time.Unix(spans[one.end].at, 0).UTC()
		}
	}
	position := Position{Start: max(wanted.From, 0), Next: max(wanted.From, 0)}
	if len(groups) > 0 {
		from, to = groups[0].first, groups[len(groups)-1].end
		position.Start, position.Next = entries[0].Offset, l.offsetOf(spans[to-1].end)
	}
	position.HasEarlier, position.HasLater = from > 0, to < len(spans)
	return entries, position
}

func groupsOf(spans []span, from, to int) (groups []group) {
	takesOutput := []string{"output", string(Allowed), string(Unasked), string(Breach), "setup", "verify"}
	for i := from; i < to; i++ {
		if last := len(groups) - 1; last >= 0 && spans[i].label == "output" {
			first := spans[groups[last].first]
			isFirstOutput := first.label != "output" && i == groups[last].first+1
			if slices.Contains(takesOutput, first.label) && (isFirstOutput || spans[i].end-first.start <= groupSize) {
				groups[last].end++
				continue
			}
		}
		groups = append(groups, group{i, i + 1})
	}
	return groups
}

func pageOf(groups []group, spans []span, wanted Range) []group {
	limit, count, size := min(cmp.Or(max(wanted.Limit, 0), defaultLimit), len(groups)), 0, 0
	for ; count < limit && size < pageSize; count++ {
		one := groups[count]
		if wanted.FromEnd {
			one = groups[len(groups)-1-count]
		}
		size += spans[one.end-1].end - spans[one.first].start
	}
	if wanted.FromEnd {
		return groups[len(groups)-count:]
	}
	return groups[:count]
}

func (l Log) entryOf(spans []span) Entry {
	first := spans[0]
	entry := Entry{Offset: l.offsetOf(first.start), At: time.Unix(first.at, 0).UTC(), Kind: kindOf(first.label)}
	var output []string
	if record := l.recordOf(first); entry.Kind == Output {
		output = append(output, record.Text)
	} else if entry.Kind != Gap {
		entry.describe(record)
	}
	for _, one := range spans[1:] {
		output = append(output, l.recordOf(one).Text)
	}
	entry.Output = strings.Join(output, "\n")
	return entry
}

// recordOf undoes Record.format. The file may have come from another machine, so its texts are made safe again.
func (l Log) recordOf(one span) Record {
	var parts []Fact
	var value strings.Builder
	finish := func() {
		if len(parts) > 0 {
			parts[len(parts)-1].Value = literal.Prose(value.String())
		}
		value.Reset()
	}
	for line := range strings.Lines(l.text[one.start:one.end]) {
		line = strings.TrimSuffix(line, "\n")
		if text, continues := strings.CutPrefix(line, textMargin); continues {
			value.WriteByte('\n')
			value.WriteString(text)
		} else if len(line) > len(factMargin) && (len(parts) == 0 || strings.HasPrefix(line, factMargin)) {
			finish()
			key, _, _ := strings.Cut(line[len(factMargin):], " ")
			parts = append(parts, Fact{key: key})
			value.WriteString(line[min(max(len(textMargin), len(factMargin+key)+1), len(line)):])
		}
	}
	if finish(); len(parts) == 0 {
		return Record{}
	}
	return Record{Label: one.label, Text: parts[0].Value, Facts: parts[1:]}
}

func (e *Entry) describe(record Record) {
	e.Text = record.Text
	switch verdict := Verdict(record.Label); {
	case slices.Contains(verdicts, verdict):
		e.Kind, e.Verdict, e.Tool = Action, verdict, toolIn(record.Text)
	case e.Kind == End:
		status, reason, _ := strings.Cut(record.Text, " ")
		e.Status, e.Text = core.RunStatus(status), reason
	case e.Kind == Verify:
		e.describeResult()
	case e.Kind == Other:
		e.Text = literal.Prose(record.Label) + " " + record.Text
	}
	for _, fact := range record.Facts {
		e.addFact(fact)
	}
	if e.Kind == Action && e.Tool != core.ToolBash {
		e.Text = strings.TrimSpace(strings.TrimPrefix(e.Text, e.Tool))
	}
}

// describeResult tells the result of verify from its command, which has the same label and which the owner wrote.
func (e *Entry) describeResult() {
	const shortestHash = 40
	result, commit, _ := strings.Cut(e.Text, " on ")
	if len(commit) < shortestHash || strings.Trim(commit, "0123456789abcdef") != "" {
		return
	}
	switch result {
	case "passed":
		e.Kind, e.Status, e.Text = Verified, core.RunDone, commit
	case "failed":
		e.Kind, e.Status, e.Text = Verified, core.RunFailed, commit
	}
}

func (e *Entry) addFact(fact Fact) {
	number, _ := strconv.ParseUint(fact.Value, 10, 64)
	switch fact.key {
	case keyTool:
		e.Tool = fact.Value
	case keyRequest:
		e.Call = core.CallID(number)
	case keyBy:
		e.By = Approver(fact.Value)
	case keyRule:
		e.Rules = append(e.Rules, fact.Value)
	case keyWhy:
		e.Reason = fact.Value
	case keyRun:
		e.Child = core.RunID(number)
	}
}
