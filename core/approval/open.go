// Package approval takes a request from its opening to its outcome: up through the run's parents,
// then to the owner, all within one deadline.
package approval

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

// ParentPatience is how long one parent has a request before it is passed over.
const ParentPatience = 2 * time.Minute

// Open stores a run's request and hands it to the first who may answer. The ancestors are the
// run's, nearest first.
func Open(s *scene.Scene, run core.Run, ancestors []core.Run, call core.PermissionCall) core.Request {
	request := core.Request{
		ID: core.NewRequestID(), Run: run.ID, Call: call.Call, Job: run.Job, Opened: s.Now,
		Action: call.Action, Serious: call.Serious, Why: call.Why,
	}
	if !run.Attended {
		request.Deadline = s.Now
		if job, found := s.Config.Job(run.Job); found {
			request.Deadline = s.Now.Add(job.ApprovalTimeout)
		}
	}
	if !call.Serious {
		request.Grant = call.Grant
		for i, ancestor := range ancestors {
			mayAllow := i < len(call.AncestorsMay) && call.AncestorsMay[i]
			request.Parents = append(request.Parents, core.Referee{Run: ancestor.ID, MayAllow: mayAllow})
		}
	}
	s.Log(core.Event{Kind: core.RequestOpened, Job: run.Job, Run: run.ID, Request: request.ID})
	if run.Status != core.RunWaiting {
		run.Status, run.Waits = core.RunWaiting, append(run.Waits, core.Period{From: s.Now})
		s.SaveRun(run)
	}
	return handOn(s, request)
}

// handOn gives a request to the first of its remaining parents, or else to the owner.
func handOn(s *scene.Scene, request core.Request) core.Request {
	run, _ := s.Runs().Get(request.Run)
	request.ParentUntil = time.Time{}
	switch {
	case request.IsOverdue(s.Now):
		return expire(s, request)
	case len(request.Parents) > 0:
		request.ParentUntil = s.Now.Add(ParentPatience)
	case wouldExpireHeld(s, run, request) && hasExpiredHeld(s, run):
		return expire(s, request)
	default:
		card := core.Notice{Kind: core.RequestNotice, Request: request.ID}
		if request.Serious {
			card.Urgency = core.Urgent
		}
		s.PostAbout(run, card)
	}
	s.Requests().Put(request)
	return request
}

// isHeldAt reports whether quiet hours keep a request's card back at an instant.
func isHeldAt(s *scene.Scene, run core.Run, request core.Request, at time.Time) bool {
	return !request.Serious && !run.Attended && run.Origin.IsZero() && s.Preferences.IsQuiet(at)
}

func wouldExpireHeld(s *scene.Scene, run core.Run, request core.Request) bool {
	return isHeldAt(s, run, request, s.Now) && !request.Deadline.After(s.Preferences.QuietUntil(s.Now))
}

func hasExpiredHeld(s *scene.Scene, run core.Run) bool {
	for earlier := range s.Requests().In(core.RequestsOfRun(run.ID)) {
		if earlier.Held {
			return true
		}
	}
	return false
}
