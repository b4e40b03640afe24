package tools

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

// hitLength bounds the characters of one result of history, since agents cut long results short.
const hitLength = 4000

func history(tx *txn.Tx, call core.HistoryCall) (string, error) {
	if call.Job != "" {
		job, err := tx.Config.FindJob(call.Job)
		if err != nil {
			return "", err
		}
		call.Job = job.Name
	}
	type hit struct {
		Job   string   `json:"job"`
		Day   core.Day `json:"day"`
		Notes string   `json:"notes"`
	}
	var hits []hit
	for _, notes := range memory.Search(tx, call) {
		hits = append(hits, hit{notes.Job, core.DayOf(notes.At), literal.Line(memory.Text(notes.NoteParts), hitLength)})
	}
	return asData(hits, "No earlier notes hold all those words."), nil
}
