package engine

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/scheduler"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// stateBatch bounds the job states that one transaction writes.
	stateBatch = 500
	// longestAbsence is how long a job, or its schedule, may be out of the config and still have the slots that came
	// meanwhile. A longer absence was meant.
	longestAbsence = time.Hour
)

// slots keeps the agenda consistent with the config and the store.
type slots struct {
	// config is the one that the agenda was made from. When it is nil, the agenda is made again.
	config *config.Config
	agenda scheduler.Agenda
}

// claim deals with every slot that has come, and returns the next.
func (sl *slots) claim(e *Engine) (time.Time, error) {
	if current := e.parts.Live.Current(); sl.config != current {
		if err := sl.load(e, current, e.parts.Clock.Now()); err != nil {
			return time.Time{}, err
		}
	}
	due := sl.agenda.TakeDue(e.parts.Clock.Now())
	if err := forEach(e, due, squad.BatchSize, func(tx *txn.Tx, job *core.Job) {
		sl.agenda.Add(job, squad.ClaimSlots(tx, job))
	}); err != nil {
		sl.config = nil
		return time.Time{}, err
	}
	return sl.agenda.Next(), nil
}

// load makes the agenda. A schedule that is new or changed counts from since: it has missed nothing. One that is
// back after a short absence goes on from its last claim.
func (sl *slots) load(e *Engine, cfg *config.Config, since time.Time) error {
	sl.config, sl.agenda = nil, scheduler.Agenda{}
	changed, err := query(e, func(tx *txn.Tx) (changed []core.JobState, _ error) {
		stored := map[string]core.JobState{}
		for state := range tx.JobStates().All() {
			stored[core.FoldName(state.Job)] = state
			job, found := cfg.Job(state.Job)
			if state.Schedule != "" && state.Absent.IsZero() && (!found || scheduleKey(cfg, job) == "") {
				state.Absent = tx.Now
				changed = append(changed, state)
			}
		}
		for _, job := range cfg.Jobs {
			key, state := scheduleKey(cfg, job), stored[core.FoldName(job.Name)]
			if key == "" {
				continue
			}
			switch isBack := !state.Absent.IsZero(); {
			case state.Schedule != key || isBack && tx.Now.Sub(state.Absent) > longestAbsence:
				state = core.JobState{Job: job.Name, Schedule: key, Claimed: since.In(tx.Now.Location())}
				changed = append(changed, state)
			case isBack && !hasSlotDue(job, state.Claimed, tx.Now):
				state.Absent = time.Time{}
				changed = append(changed, state)
			}
			sl.agenda.Add(job, state.Claimed)
		}
		return changed, nil
	})
	if err == nil {
		err = forEach(e, changed, stateBatch, saveSchedule)
	}
	if err == nil {
		sl.config = cfg
	}
	return err
}

func hasSlotDue(job *core.Job, claimed, now time.Time) bool {
	slot := job.Schedule.Next(claimed)
	return !slot.IsZero() && !slot.After(now)
}

func saveSchedule(tx *txn.Tx, change core.JobState) {
	state := tx.JobState(change.Job)
	state.Schedule, state.Claimed, state.Absent = change.Schedule, change.Claimed, change.Absent
	tx.JobStates().Put(state)
}

// scheduleKey identifies a job's schedule and zone. It is empty for a job that this daemon does not schedule.
func scheduleKey(cfg *config.Config, job *core.Job) string {
	if job.Schedule == nil || !admission.ManagesJob(cfg, job) {
		return ""
	}
	return job.Schedule.String() + " " + job.Zone.String()
}
