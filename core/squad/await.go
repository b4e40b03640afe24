package squad

import (
	"encoding/json"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/scene"
	"github.com/veglia-bot/veglia/locales"
)

// Await blocks a parent's tool call until AnswerAwaits has something to say.
func Await(s *scene.Scene, parent core.Run, await core.Await) error {
	own := startedBy(s, parent)
	for _, id := range await.Runs {
		if !slices.ContainsFunc(own, func(child core.Run) bool { return child.ID == id }) {
			return core.Say("error.not_own_child").With("Run", id.String())
		}
	}
	parent.Awaits = append(parent.Awaits, await)
	s.SaveRun(parent)
	AnswerAwaits(s, parent.ID)
	return nil
}

// DropAwait forgets a call that the agent has given up.
func DropAwait(s *scene.Scene, id core.RunID, call core.CallID) {
	run, _ := s.Runs().Get(id)
	if i := slices.IndexFunc(run.Awaits, func(await core.Await) bool { return await.Call == call }); i >= 0 {
		run.Awaits = slices.Delete(run.Awaits, i, i+1)
		s.SaveRun(run)
	}
}

// ShowToParent lets the parent that now has a request see it, if it is waiting.
func ShowToParent(s *scene.Scene, request core.Request) {
	if len(request.Parents) > 0 {
		AnswerAwaits(s, request.Parents[0].Run)
	}
}

// childNews is what a waiting parent reads. JSON keeps its children's words as data.
type childNews struct {
	Requests []childRequest `json:"requests_to_answer,omitempty"`
	Children []childResult  `json:"children"`
}

type childRequest struct {
	ID       core.RequestID `json:"request"`
	Run      core.RunID     `json:"run"`
	Tool     string         `json:"tool"`
	Action   string         `json:"action"`
	Diff     string         `json:"diff,omitempty"`
	MayAllow bool           `json:"you_may_allow"`
}

type childResult struct {
	Run     core.RunID     `json:"run"`
	Name    string         `json:"name,omitempty"`
	Status  core.RunStatus `json:"status"`
	Reason  string         `json:"reason,omitempty"`
	Summary string         `json:"summary,omitempty"`
}

// AnswerAwaits releases a parent's calls whose children have all ended, and all its calls when a
// request is with it.
func AnswerAwaits(s *scene.Scene, id core.RunID) {
	parent, _ := s.Runs().Get(id)
	if parent = latest(s, parent); len(parent.Awaits) == 0 {
		return
	}
	requests := requestsWith(s, parent)
	for _, await := range parent.Awaits {
		results, ended := resultsFor(s, parent, await)
		if !ended && len(requests) == 0 {
			continue
		}
		text, _ := json.MarshalIndent(childNews{Requests: requests, Children: results}, "", " ")
		s.Order(parent, core.Order{Result: &core.ToolResult{Call: await.Call, Text: string(text)}})
		DropAwait(s, parent.ID, await.Call)
	}
}

func requestsWith(s *scene.Scene, parent core.Run) (found []childRequest) {
	for _, request := range s.RequestsByAge(core.OpenRequests) {
		if len(request.Parents) > 0 && request.Parents[0].Run == parent.ID {
			found = append(found, childRequest{
				ID: request.ID, Run: request.Run, MayAllow: request.Parents[0].MayAllow,
				Tool: request.Action.Tool, Action: request.Action.Text(), Diff: request.Action.Diff,
			})
		}
	}
	return found
}

// startedBy lists the children that a parent's agent knows of, also from before it was resumed.
func startedBy(s *scene.Scene, parent core.Run) (started []core.Run) {
	for _, self := range slices.Backward(memory.Lineage(s, parent)) {
		started = append(started, children(s, self)...)
	}
	return slices.DeleteFunc(started, func(child core.Run) bool { return child.Cause != core.ByParent })
}

func resultsFor(s *scene.Scene, parent core.Run, await core.Await) (results []childResult, ended bool) {
	ended = true
	for _, child := range startedBy(s, parent) {
		if len(await.Runs) > 0 && !slices.Contains(await.Runs, child.ID) {
			continue
		}
		now := latest(s, child)
		ended = ended && now.Status.HasEnded()
		results = append(results, childResult{
			Run: child.ID, Name: child.Name, Status: now.Status, Summary: now.Summary,
			Reason: locales.For(core.Preferences{Zone: s.Preferences.Zone}).Say(now.Reason),
		})
	}
	return results, ended
}
