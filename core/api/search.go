package api

import (
	"cmp"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/memory"
)

// Search finds the runs whose notes and summary hold every word of a text, in any case and also inside longer words.
// It looks at all that is kept, newest first.
var Search = query("search", OwnerOnly, search)

const (
	maxQueryLength = 200
	defaultHits    = 20
)

// Query chooses a page of a search. Its Limit is 20 unless set, and its Skip is not used.
type Query struct {
	Text string `json:"text"`
	Listing
}

// Hits is a page of a search.
type Hits struct {
	Hits []Hit `json:"hits"`
	// Next is the Before of the next page, or zero if this is the last.
	Next uint64 `json:"next,string,omitempty"`
}

// Hit is a run that a search found.
type Hit struct {
	Run core.RunID `json:"run,string"`
	Job string     `json:"job"`
	At  time.Time  `json:"at"`
	// Status is empty if the run has expired, and only its notes are kept.
	Status core.RunStatus `json:"status,omitempty"`
	// Excerpt has Text, which is one line, and Marks, which are where the words are in it.
	memory.Excerpt
}

func search(tx *opTx, query Query) (Hits, error) {
	switch {
	case strings.TrimSpace(query.Text) == "":
		return Hits{}, core.Say("history.no_words")
	case len([]rune(literal.Head(query.Text, maxQueryLength+1))) > maxQueryLength:
		return Hits{}, core.Say("history.long_query").Counting(maxQueryLength)
	}
	job, err := tx.jobOrAll(query.Job)
	if err != nil {
		return Hits{}, err
	}
	found, limit := Hits{Hits: []Hit{}}, cmp.Or(max(query.Limit, 0), defaultHits)
	wanted := memory.Query{Text: query.Text, Job: job, Before: core.RunID(query.Before), InSummaries: true}
	for match := range memory.Matches(tx.records(), wanted) {
		if len(found.Hits) == limit {
			found.Next = uint64(found.Hits[limit-1].Run)
			break
		}
		hit := Hit{match.ID, match.Job(), match.At(), match.Run.Status, match.Excerpt(query.Text)}
		found.Hits = append(found.Hits, hit)
	}
	return found, nil
}
