package squad

import (
	"cmp"
	"hash/crc32"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/txn"
)

// beginFollowers queues the jobs that have no schedule and come after a run's job. It goes on from where an earlier
// transaction stopped, unless the config has since changed the list up to there.
func beginFollowers(tx *txn.Tx, run core.Run, from leftover) {
	followers := tx.Config.Followers(run.Job)
	if from.Done > len(followers) || checksum(followers[:from.Done]) != from.Checksum {
		from.Done = 0
	}
	for done := from.Done; done < len(followers); done++ {
		if tx.IsFull() {
			leave(tx, leftover{Run: run.ID, Kind: toBeginFollowers, Done: done, Checksum: checksum(followers[:done])})
			return
		}
		beginFollower(tx, run, followers[done])
	}
}

func checksum(jobs []*core.Job) (sum uint32) {
	for _, job := range jobs {
		sum = crc32.Update(sum, crc32.IEEETable, []byte(job.Name+"\n"))
	}
	return sum
}

func beginFollower(tx *txn.Tx, run core.Run, follower *core.Job) {
	if follower.Schedule != nil || !admission.ManagesJob(tx.Config, follower) ||
		admission.HasUnattendedSquad(tx, follower.Name) || hasFollowed(tx, follower, run) {
		return
	}
	// The follower is due when the run was queued, however long the daemon was down in between.
	due := run.Created
	if run.Cause == core.ByAfter {
		due = cmp.Or(run.Slot, due)
	}
	trigger := Trigger{Cause: core.ByAfter, Job: follower, NotAfter: windowEnd(follower, due)}
	if !run.Slot.IsZero() {
		trigger.Slot = due
	}
	Begin(tx, trigger)
}

// hasFollowed reports whether a job has already been queued after a run. A job that waits for several others runs
// once a night, not once for each of them: for a scheduled run, having followed another within admission.NightLength
// counts too.
func hasFollowed(tx *txn.Tx, follower *core.Job, run core.Run) bool {
	onceANight := len(follower.After) > 1 && !run.Slot.IsZero()
	for own := range tx.Runs().NewestIn(core.RunsOfJob(follower.Name)) {
		isLater := own.ID > run.ID
		if !isLater && (!onceANight || tx.Now.Sub(own.Created) >= admission.NightLength) {
			break
		}
		if own.Cause == core.ByAfter && (isLater || !own.Slot.IsZero()) {
			return true
		}
	}
	return false
}
