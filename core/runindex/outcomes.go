package runindex

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Outcome is how a run of a job stands or ended.
type Outcome struct {
	Run    core.RunID
	Job    string
	Status core.RunStatus
	// Day is that of the run's Moment.
	Day core.Day
}

// outcomeBlock has the outcomes of a block's runs, as lists of equal length, which decode faster than records.
type outcomeBlock struct {
	Block blockID `json:"block"`
	// Direct are the places of the runs that it does not cover.
	Direct []byte `json:"direct,omitempty"`
	// Days are those in UTC on which it has runs.
	Days     []core.Day       `json:"days,omitempty"`
	Places   []byte           `json:"places,omitempty"`
	Jobs     []string         `json:"jobs,omitempty"`
	Statuses []core.RunStatus `json:"statuses,omitempty"`
	// Moments are Unix times.
	Moments []int64 `json:"moments,omitempty"`
}

var outcomeBlocks = &core.Schema[blockID, outcomeBlock]{
	Name: "run-outcomes",
	ID:   func(b outcomeBlock) blockID { return b.Block },
	Key:  core.NumberKey[blockID],
}

// hasOutcome is false for a child, and for a run that belongs to no job.
func hasOutcome(run core.Run) bool { return run.Job != "" && run.Parent == 0 }

func newOutcomeBlock(block blockID, entries []Entry) outcomeBlock {
	record := outcomeBlock{Block: block}
	for _, entry := range entries {
		switch run := entry.Run; {
		case !hasOutcome(run):
		case entry.mayChange():
			record.Direct = append(record.Direct, placeOf(run.ID))
		default:
			record.Days = append(record.Days, core.DayOf(run.Moment().UTC()))
			record.Places, record.Jobs = append(record.Places, placeOf(run.ID)), append(record.Jobs, run.Job)
			record.Statuses = append(record.Statuses, run.Status)
			record.Moments = append(record.Moments, run.Moment().Unix())
		}
	}
	record.Days = core.Unique(record.Days)
	return record
}

// Outcomes lists the runs of a job, or of all, on some consecutive days of a zone, newest first. It leaves out
// children.
func Outcomes(tx *core.Tx, days []core.Day, zone *time.Location, job string) []Outcome {
	list := outcomeList{tx: tx, first: days[0], last: days[len(days)-1], zone: zone, job: job}
	for block := blockOf(newestID(tx)); block > 0 && tx.Err() == nil; {
		block = block.below(tx, list.addBlock(block))
	}
	slices.SortFunc(list.found, func(a, b Outcome) int { return cmp.Compare(b.Run, a.Run) })
	return list.found
}

type outcomeList struct {
	tx          *core.Tx
	first, last core.Day
	zone        *time.Location
	job         string
	found       []Outcome
}

func (l *outcomeList) addBlock(block blockID) (isIndexed bool) {
	table := outcomeBlocks.In(l.tx)
	if encoded := table.Encoded(block); mayBeSkipped(encoded) && !l.isNear(encoded) {
		return true
	}
	record, isIndexed := table.Get(block)
	count := len(record.Places)
	if !isIndexed || len(record.Jobs) != count || len(record.Statuses) != count || len(record.Moments) != count {
		for run := range runsIn(l.tx, block) {
			l.addRun(run)
		}
		return false
	}
	for _, place := range record.Direct {
		run, _ := l.tx.Runs().Get(block.run(place))
		l.addRun(run)
	}
	for i, place := range record.Places {
		l.add(block.run(place), record.Jobs[i], record.Statuses[i], time.Unix(record.Moments[i], 0))
	}
	return true
}

// isNear reports whether an encoded block has a day in UTC that can be a wanted one in some zone.
func (l *outcomeList) isNear(encoded []byte) bool {
	_, days, _ := bytes.Cut(encoded, []byte(`"days":[`))
	days, _, _ = bytes.Cut(days, []byte("]"))
	from, to := addDays(l.first, -1), addDays(l.last, 1)
	for quoted := range bytes.SplitSeq(days, []byte(",")) {
		if day := core.Day(bytes.Trim(quoted, `"`)); from <= day && day <= to {
			return true
		}
	}
	return false
}

func addDays(day core.Day, count int) core.Day {
	midnight, _ := time.Parse(time.DateOnly, string(day))
	return core.DayOf(midnight.AddDate(0, 0, count))
}

func (l *outcomeList) addRun(run core.Run) {
	if hasOutcome(run) {
		l.add(run.ID, run.Job, run.Status, run.Moment())
	}
}

func (l *outcomeList) add(run core.RunID, job string, status core.RunStatus, at time.Time) {
	if l.job != "" && !core.SameName(job, l.job) {
		return
	}
	if day := core.DayOf(at.In(l.zone)); l.first <= day && day <= l.last {
		l.found = append(l.found, Outcome{run, job, status, day})
	}
}
