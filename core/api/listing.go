package api

import (
	"iter"
	"math"

	"github.com/veglia-bot/veglia/core"
)

// Listing chooses a part of a list.
type Listing struct {
	// Job limits the list to one job, where the list is about jobs. It may be one that has left the config.
	Job  string `json:"job,omitempty"`
	Skip int    `json:"skip,omitempty"`
	// Limit is zero for no limit.
	Limit int `json:"limit,omitempty"`
	// Before, if set, begins a list of runs, changes or events below that id. Unlike Skip, it reads nothing that it
	// leaves out.
	Before uint64 `json:"before,string,omitempty"`
}

func (l Listing) limit() int {
	if l.Limit <= 0 {
		return math.MaxInt
	}
	return l.Limit
}

// page gives the records of the part of a list that a Listing chooses. It is never nil.
func page[Stored, Record any](listing Listing, all iter.Seq[Stored], record func(Stored) Record) []Record {
	return recordsOf(core.Page(all, listing.Skip, listing.limit()), record)
}

// recordsOf converts each item of a list. The result is never nil, so that it is [] in JSON.
func recordsOf[Stored, Record any](list []Stored, record func(Stored) Record) []Record {
	records := make([]Record, len(list))
	for i, stored := range list {
		records[i] = record(stored)
	}
	return records
}

// where keeps the items of a list that pass a test.
func where[V any](all iter.Seq[V], test func(V) bool) iter.Seq[V] {
	return func(yield func(V) bool) {
		for item := range all {
			if test(item) && !yield(item) {
				return
			}
		}
	}
}
