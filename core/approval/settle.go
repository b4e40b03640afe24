package approval

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

// ErrSettled means that an answer came too late, or second, and changed nothing.
var ErrSettled = core.Say("error.request_settled")

// Answer applies an owner's reply. The first answer wins: with ErrSettled it returns the request
// as it already stood. A request with several questions stays open until each has its answer.
func Answer(s *scene.Scene, by core.Actor, id core.RequestID, reply core.Reply) (core.Request, error) {
	request, err := findOpen(s, id)
	if err != nil {
		return request, err
	}
	if err := checkReply(request, reply); err != nil {
		return request, err
	}
	switch reply.Outcome {
	case core.Answered:
		request.Choices = append(request.Choices, reply.Note)
		if len(request.Choices) < len(request.Action.Questions) {
			s.Requests().Put(request)
			s.Outbox.Redraw(s.Tx, core.RequestSubject(id))
			return request, nil
		}
	case core.AllowedAlways:
		Grant(s, by, request.Job, *request.Grant)
	case core.Denied:
		request.Note = reply.Note
	}
	request.By = by
	return settle(s, request, reply.Outcome), nil
}

func findOpen(s *scene.Scene, id core.RequestID) (core.Request, error) {
	request, found := s.Requests().Get(id)
	switch {
	case !found:
		return request, core.Say("error.no_request").With("ID", string(id))
	case !request.IsOpen():
		return request, ErrSettled
	}
	return request, nil
}

func checkReply(request core.Request, reply core.Reply) error {
	isQuestion := len(request.Action.Questions) > 0
	switch {
	case reply.Outcome == core.Denied:
	case isQuestion && (reply.Outcome != core.Answered || reply.Note == ""):
		return core.Say("error.needs_answer")
	case isQuestion && reply.Question != len(request.Choices):
		return ErrSettled
	case isQuestion, reply.Outcome == core.Allowed:
	case reply.Outcome != core.AllowedAlways:
		return core.Say("error.needs_verdict")
	case request.Grant == nil:
		return core.Say("error.no_always")
	}
	return nil
}

// Referee applies the answer of the parent that has a request now.
func Referee(s *scene.Scene, parent core.Run, call core.RefereeCall) (core.Request, error) {
	request, err := findOpen(s, call.Request)
	switch {
	case err != nil:
		return request, err
	case len(request.Parents) == 0 || request.Parents[0].Run != parent.ID:
		return request, core.Say("error.not_with_parent")
	case call.Outcome == "":
		request.Parents = request.Parents[1:]
		return handOn(s, request), nil
	case call.Outcome != core.Denied && (call.Outcome != core.Allowed || !request.Parents[0].MayAllow):
		return request, core.Say("error.beyond_parent")
	}
	request.By, request.Note = core.Actor{Name: parent.Job, Via: core.ViaParent, Run: parent.ID}, call.Note
	return settle(s, request, call.Outcome), nil
}

// NextStep is when a request next needs Advance, or zero for never.
func NextStep(request core.Request) time.Time {
	return core.Earliest(request.Deadline, request.ParentUntil)
}

// Advance refuses a request that is past its deadline, or passes over a parent that kept silent.
func Advance(s *scene.Scene, request core.Request) core.Request {
	if !request.IsOverdue(s.Now) {
		request.Parents = request.Parents[1:]
	}
	return handOn(s, request)
}

// Withdraw closes one open request of a run, or all of them when call is zero.
func Withdraw(s *scene.Scene, run core.RunID, call core.CallID) {
	for request := range s.Requests().In(core.OpenRequestsOfRun(run)) {
		if call == 0 || request.Call == call {
			settle(s, request, core.Withdrawn)
		}
	}
}

// MarkPerformed notes that an allowed action has ended.
func MarkPerformed(s *scene.Scene, run core.RunID, call core.CallID) {
	for request := range s.Requests().In(core.RequestsOfRun(run)) {
		if request.Call == call {
			request.Performed = true
			s.Requests().Put(request)
		}
	}
}

func expire(s *scene.Scene, request core.Request) core.Request {
	run, _ := s.Runs().Get(request.Run)
	request.Unseen = !s.Outbox.WasShown(s.Tx, core.RequestSubject(request.ID))
	// Quiet hours are to blame only if they lasted to the end of a wait, and there was one.
	lastChance := core.Earliest(s.Now, request.Deadline.Add(-1))
	request.Held = request.Unseen && request.Deadline.After(request.Opened) && isHeldAt(s, run, request, lastChance)
	return settle(s, request, core.Expired)
}

// settle records an outcome, releases the agent and then has the cards edited.
func settle(s *scene.Scene, request core.Request, outcome core.Outcome) core.Request {
	run, _ := s.Runs().Get(request.Run)
	s.Order(run, core.Order{Answer: &core.Answer{
		Call: request.Call, Outcome: outcome, Note: request.Note, Choices: request.Choices,
		ByParent:   request.By.Via == core.ViaParent,
		Unattended: outcome == core.Expired && s.Now.Before(request.Deadline),
	}})
	request.Outcome, request.Settled = outcome, s.Now
	request.Parents, request.ParentUntil = nil, time.Time{}
	s.Requests().Put(request)
	s.Log(core.Event{Kind: core.RequestSettled, Job: run.Job, Run: run.ID, Request: request.ID, By: request.By})
	s.Outbox.Redraw(s.Tx, core.RequestSubject(request.ID))

	if run.Status == core.RunWaiting && s.Requests().Count(core.OpenRequestsOfRun(run.ID)) == 0 {
		run.Status = core.RunRunning
		run.Waits[len(run.Waits)-1].To = s.Now
		s.SaveRun(run)
	}
	return request
}
