package memory

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/runindex"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// historyHits is how many notes an agent's search returns.
	historyHits = 10
	// An excerpt has excerptLength characters, and begins up to excerptLead before its first match.
	excerptLength = 240
	excerptLead   = 60
)

// Query is a search through all the notes that are kept.
type Query struct {
	// Text has the words, each of which must be there, in any case and perhaps inside a longer word.
	Text string
	// Job is empty for all jobs. Before, if set, begins the search below that run.
	Job    string
	Before core.RunID
	// InSummaries also looks at each run's summary.
	InSummaries bool
}

// Match is a run that a search found.
type Match struct {
	runindex.Entry
	// texts are those that were searched.
	texts []string
}

// Matches lists what a query finds, newest first.
func Matches(tx *core.Tx, query Query) iter.Seq[Match] {
	words := runindex.Words(query.Text)
	return func(yield func(Match) bool) {
		for entry := range runindex.Candidates(tx, words, query.Job, query.Before) {
			texts := entry.NoteTexts()
			if query.InSummaries {
				texts = slices.Insert(texts, 0, entry.Run.Summary)
			}
			texts = core.Unique(slices.DeleteFunc(texts, func(text string) bool { return text == "" }))
			folded := core.FoldName(strings.Join(texts, " "))
			isLacking := func(word string) bool { return !strings.Contains(folded, word) }
			if len(texts) > 0 && !slices.ContainsFunc(words, isLacking) && !yield(Match{entry, texts}) {
				return
			}
		}
	}
}

// Search finds for an agent the newest notes that hold every word of a query, in one job or in all.
func Search(tx *txn.Tx, call core.HistoryCall) (hits []core.Notes) {
	for _, match := range core.Page(Matches(tx.Tx, Query{Text: call.Query, Job: call.Job}), 0, historyHits) {
		hits = append(hits, match.Notes)
	}
	return hits
}

// Excerpt is a line from what a search found.
type Excerpt struct {
	Text string `json:"text"`
	// Marks are in order, and do not overlap.
	Marks []Mark `json:"marks"`
}

// Mark is a part of an excerpt that matches, as offsets in bytes. End is just past it.
type Mark struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Excerpt gives the text around the first of a query's words.
func (m Match) Excerpt(query string) Excerpt {
	words := runindex.Words(query)
	line := []rune(strings.Join(strings.Fields(literal.Prose(strings.Join(m.texts, " · "))), " "))
	first := 0
	if marks := findMarks(string(line), words, 1); len(marks) > 0 {
		first = utf8.RuneCountInString(string(line)[:marks[0].Start])
	}
	from := max(min(first-excerptLead, len(line)-excerptLength), 0)
	if space := slices.Index(line[from:first], ' '); from > 0 && space >= 0 {
		from += space + 1
	}
	to := min(from+excerptLength, len(line))
	text := string(line[from:to])
	if from > 0 {
		text = "…" + text
	}
	if to < len(line) {
		text += "…"
	}
	return Excerpt{text, findMarks(text, words, excerptLength)}
}

// findMarks finds each word up to a number of times, and joins the marks that touch.
func findMarks(text string, words []string, times int) []Mark {
	folded := core.FoldName(text)
	// Folding keeps the number of characters, and not that of bytes.
	offsets, at := make([]int, len(folded)+1), 0
	for i := range folded {
		_, size := utf8.DecodeRuneInString(text[at:])
		offsets[i], at = at, at+size
	}
	offsets[len(folded)] = len(text)
	var found []Mark
	for _, word := range words {
		for from, left := 0, times; left > 0; left-- {
			start := strings.Index(folded[from:], word)
			if start < 0 {
				break
			}
			from += start + len(word)
			found = append(found, Mark{offsets[from-len(word)], offsets[from]})
		}
	}
	slices.SortFunc(found, func(a, b Mark) int { return cmp.Compare(a.Start, b.Start) })
	marks := []Mark{}
	for _, mark := range found {
		if last := len(marks) - 1; last >= 0 && mark.Start <= marks[last].End {
			marks[last].End = max(marks[last].End, mark.End)
		} else {
			marks = append(marks, mark)
		}
	}
	return marks
}
