package squad

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/scene"
)

// Stop ends a queued run at once. A live one has its cards closed and is told to stop, with
// everything under it; it ends when its runner says that its processes are gone.
func Stop(s *scene.Scene, run core.Run, reason core.Phrase) {
	run, _ = s.Runs().Get(run.ID)
	if run.Status.HasEnded() || !run.Stopping.IsZero() {
		return
	}
	run.Stopping = reason
	if run.Status == core.RunQueued {
		End(s, run, core.Ending{Status: core.RunStopped, Reason: reason})
		return
	}
	s.Order(run, core.Order{Stop: &reason})
	s.SaveRun(run)
	approval.Withdraw(s, run.ID, 0)
	stopChildren(s, run, reason)
}

func stopChildren(s *scene.Scene, parent core.Run, reason core.Phrase) {
	for _, child := range children(s, parent) {
		Stop(s, child, reason)
	}
}

// Unfinished lists what stopping a run must end. A run that leads its squad stands for all of it,
// later steps and resumptions included.
func Unfinished(s *scene.Scene, run core.Run) (unfinished []core.Run) {
	run = latest(s, run)
	for other := range s.Runs().In(core.RunsOfSquad(run.Squad)) {
		isUnder := run.Parent == 0 || other.ID == run.ID || isAncestor(s, run, other)
		if isUnder && !other.Status.HasEnded() {
			unfinished = append(unfinished, other)
		}
	}
	return unfinished
}
