package squad

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// noteTranscript records that a run's agent has a transcript, which is to expire some time after the run.
func noteTranscript(tx *txn.Tx, run core.Run) {
	if run.Session != "" && !run.Started.IsZero() && !run.Cause.Rules().NoJob {
		tx.Transcripts().Put(core.Transcript{
			Agent: run.Agent, Host: run.Host, Session: run.Session, Run: run.ID, Ended: run.Ended,
		})
	}
}

// IsExpired reports whether a transcript is from before an instant, nothing is waiting to go on with its conversation,
// and its machine can be told to remove it.
func IsExpired(tx *txn.Tx, transcript core.Transcript, before time.Time) bool {
	if !transcript.Ended.Before(before) || transcript.Host != "" && !tx.Runners.Present(transcript.Host) {
		return false
	}
	run, found := tx.Runs().Get(transcript.Run)
	if !found {
		return !isResidents(tx, transcript)
	}
	for other := range tx.Runs().In(core.UnfinishedRunsOfJob(run.Job)) {
		if other.Session == transcript.Session || other.Squad == run.Squad {
			return false
		}
	}
	left, hasChange := tx.ChangeOf(run)
	canContinue := latest(tx, run).CanContinue() && !wasReplaced(tx.Tx, run) && !run.Attended
	return !canContinue && (!hasChange || !left.IsOpen()) && !isResidents(tx, transcript)
}

func isResidents(tx *txn.Tx, transcript core.Transcript) bool {
	return slices.ContainsFunc(tx.Config.Jobs, func(job *core.Job) bool {
		return job.Resident && tx.JobState(job.Name).Session == transcript.Session
	})
}

// Forget has transcripts removed, which are all of one profile on one machine.
func Forget(tx *txn.Tx, transcripts []core.Transcript, unusedSince time.Time) {
	if len(transcripts) == 0 {
		return
	}
	order := core.ForgetOrder{Agent: transcripts[0].Agent, UnusedSince: unusedSince}
	for _, transcript := range transcripts {
		tx.Transcripts().Delete(transcript.ID())
		dropSession(tx, transcript)
		order.Sessions = append(order.Sessions, transcript.Session)
	}
	tx.Runners.Send(tx.Tx, transcripts[0].Host, core.Order{Forget: &order})
}

// dropSession keeps the runs of a transcript's last squad from offering to go on with a conversation that is gone.
func dropSession(tx *txn.Tx, transcript core.Transcript) {
	last, _ := tx.Runs().Get(transcript.Run)
	for _, run := range slices.Collect(tx.Runs().In(core.RunsOfSquad(last.Squad))) {
		if run.Session == transcript.Session {
			run.Session = ""
			tx.Runs().Put(run)
		}
	}
}
