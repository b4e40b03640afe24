package preflight

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// repeatAfter is how long the owner is not told of the same fault again: until the next evening.
	repeatAfter = 20 * time.Hour
	// maxTold bounds the faults that are remembered, and maxListed the faults and the jobs that one notice names.
	maxTold   = 200
	maxListed = 10
)

// toldFault is a fault of which the owner has been told.
type toldFault struct {
	Key string    `json:"key"`
	At  time.Time `json:"at"`
}

func toldFaults(tx *core.Tx) core.Cell[[]toldFault] {
	return core.CellIn[[]toldFault](tx, "preflight-told")
}

// Key is the same for a fault each time that it is found.
func (f Finding) Key() string {
	parts := []string{f.Check, f.Text.ID}
	for _, value := range f.Text.Vars {
		// What a server answers has its request's id, or the time that it took.
		if value.Name != "Cause" || !f.UsesNetwork {
			parts = append(parts, core.Phrase{Vars: []core.Var{value}}.Cause())
		}
	}
	digest := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(digest[:8])
}

// Tell sends one notice about the faults that would fail work which is about to start. It leaves out those of which the
// owner has lately been told, and sends nothing if that is all of them.
func Tell(tx *txn.Tx, round Round, faults []Finding) {
	told := slices.DeleteFunc(toldFaults(tx.Tx).Get(), func(fault toldFault) bool {
		return tx.Now.Sub(fault.At).Abs() >= repeatAfter
	})
	var lines []core.Phrase
	var jobs []string
	var first time.Time
	for _, fault := range faults {
		key := fault.Key()
		isLater := func(job string) bool { return round.Starts[job].IsZero() }
		starting := slices.DeleteFunc(slices.Clone(fault.Jobs), isLater)
		isTold := slices.ContainsFunc(told, func(other toldFault) bool { return other.Key == key })
		if len(starting) == 0 || isTold || len(told) >= maxTold {
			continue
		}
		told, lines, jobs = append(told, toldFault{key, tx.Now}), append(lines, fault.Text), append(jobs, starting...)
		for _, job := range starting {
			first = core.Earliest(first, round.Starts[job])
		}
	}
	if len(lines) > 0 {
		toldFaults(tx.Tx).Put(told)
		tx.Alert(noticeOf(core.Unique(jobs), first, lines))
	}
}

func noticeOf(jobs []string, first time.Time, faults []core.Phrase) core.Phrase {
	named := strings.Join(jobs[:min(len(jobs), maxListed)], ", ")
	if len(jobs) > maxListed {
		named += ", …"
	}
	if more := len(faults) - maxListed; more > 0 {
		faults = append(faults[:maxListed], core.Say("doctor.more_faults").Counting(more))
	}
	notice := core.Say("doctor.would_fail").With("Jobs", named).WithTime("When", first).Counting(len(jobs))
	for _, fault := range faults {
		notice = core.Say("doctor.with_fault").WithPhrase("Before", notice).WithPhrase("Fault", fault)
	}
	return notice
}
