package engine

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/scheduler"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// stateBatch bounds the job states that one transaction writes.
const stateBatch = 500

// slots keeps the agenda consistent with the config and the store.
type slots struct {
	// config is the one that the agenda was made from. When it is nil, the agenda is made again.
	config *config.Config
	agenda scheduler.Agenda
}

// claim deals with every slot that has come, and returns the next.
func (sl *slots) claim(e *Engine) (time.Time, error) {
	if current := e.parts.Live.Current(); sl.config != current {
		if err := sl.load(e, current); err != nil {
			return time.Time{}, err
		}
	}
	for jobs := range slices.Chunk(sl.agenda.TakeDue(e.parts.Clock.Now()), squad.BatchSize) {
		if err := e.commit(func(tx *txn.Tx) error {
			for _, job := range jobs {
				sl.agenda.Add(job, squad.ClaimSlots(tx, job))
			}
			return nil
		}); err != nil {
			sl.config = nil
			return time.Time{}, err
		}
	}
	return sl.agenda.Next(), nil
}

// load makes the agenda. A schedule that is new or changed counts from now: it has missed nothing.
func (sl *slots) load(e *Engine, cfg *config.Config) error {
	sl.config, sl.agenda = nil, scheduler.Agenda{}
	changed, err := query(e, func(tx *txn.Tx) (changed []core.JobState, _ error) {
		stored := map[string]core.JobState{}
		for state := range tx.JobStates().All() {
			stored[core.FoldName(state.Job)] = state
			job, found := cfg.Job(state.Job)
			if state.Schedule != "" && (!found || scheduleKey(cfg, job) == "") {
				changed = append(changed, core.JobState{Job: state.Job})
			}
		}
		for _, job := range cfg.Jobs {
			key, state := scheduleKey(cfg, job), stored[core.FoldName(job.Name)]
			if key == "" {
				continue
			}
			if state.Schedule != key {
				state = core.JobState{Job: job.Name, Schedule: key, Claimed: tx.Now}
				changed = append(changed, state)
			}
			sl.agenda.Add(job, state.Claimed)
		}
		return changed, nil
	})
	for batch := range slices.Chunk(changed, stateBatch) {
		if err == nil {
			err = e.commit(func(tx *txn.Tx) error { return saveSchedules(tx, batch) })
		}
	}
	if err == nil {
		sl.config = cfg
	}
	return err
}

func saveSchedules(tx *txn.Tx, changed []core.JobState) error {
	for _, change := range changed {
		state := tx.JobState(change.Job)
		state.Schedule, state.Claimed = change.Schedule, change.Claimed
		tx.JobStates().Put(state)
	}
	return nil
}

// scheduleKey identifies a job's schedule and zone. It is empty for a job that this daemon does not schedule.
func scheduleKey(cfg *config.Config, job *core.Job) string {
	if job.Schedule == nil || !admission.ManagesJob(cfg, job) {
		return ""
	}
	return job.Schedule.String() + " " + job.Zone.String()
}
