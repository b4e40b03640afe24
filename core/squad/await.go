package squad

import (
	"encoding/json"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/locales"
)

const (
	// maxAwaits bounds the calls in which one parent waits at the same time.
	maxAwaits = 16
	// maxShownBytes is how much of its children's requests a parent gets in one result, besides the first request.
	maxShownBytes = 64 << 10
)

// Await records a parent's call that waits for its children. AnswerAwaits sends the result.
func Await(tx *txn.Tx, parent core.Run, await core.Await) error {
	if len(parent.Awaits) >= maxAwaits {
		return core.Say("error.many_waits").Counting(maxAwaits)
	}
	own := startedBy(tx, parent)
	for _, id := range await.Runs {
		if !slices.ContainsFunc(own, func(child core.Run) bool { return child.ID == id }) {
			return core.Say("error.not_own_child").With("Run", id.String())
		}
	}
	parent.Awaits = append(parent.Awaits, await)
	tx.SaveRun(parent)
	AnswerAwaits(tx, parent.ID)
	return nil
}

// DropAwait forgets a call that the agent has given up.
func DropAwait(tx *txn.Tx, id core.RunID, call core.CallID) {
	run, _ := tx.Runs().Get(id)
	if i := slices.IndexFunc(run.Awaits, func(await core.Await) bool { return await.Call == call }); i >= 0 {
		run.Awaits = slices.Delete(run.Awaits, i, i+1)
		tx.SaveRun(run)
	}
}

// waitResult is what a waiting parent reads. It is JSON, so that its children's words cannot pass for instructions.
type waitResult struct {
	// OwnerWrote says that the wait ended early, for a tell.
	OwnerWrote bool           `json:"ended_for_a_message_from_the_owner,omitempty"`
	Requests   []childRequest `json:"requests_to_answer,omitempty"`
	Children   []childResult  `json:"children"`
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

// AnswerAwaits sends a result to each of a parent's calls whose children have all ended. When a request waits for
// the parent's answer, or a tell for its model, it sends one to all its calls.
func AnswerAwaits(tx *txn.Tx, id core.RunID) {
	parent, _ := tx.Runs().Get(id)
	parent = latest(tx, parent)
	if len(parent.Awaits) == 0 {
		return
	}
	requests, hasTell := requestsWith(tx, parent), endsWaitForTell(tx, parent)
	waited := len(parent.Awaits)
	parent.Awaits = slices.DeleteFunc(parent.Awaits, func(await core.Await) bool {
		results, ended := resultsFor(tx, parent, await)
		if !ended && len(requests) == 0 && !hasTell {
			return false
		}
		text, _ := json.MarshalIndent(waitResult{OwnerWrote: hasTell, Requests: requests, Children: results}, "", " ")
		tx.Order(parent, core.Order{ToolResult: &core.ToolResult{Call: await.Call, Text: string(text)}})
		return true
	})
	if len(parent.Awaits) < waited {
		tx.SaveRun(parent)
	}
}

// requestsWith lists the oldest requests that wait for a parent. It gets the others when it waits again.
func requestsWith(tx *txn.Tx, parent core.Run) (found []childRequest) {
	var below []core.Index[core.Request]
	for run := range tx.Runs().In(core.RunsOfSquad(parent.Squad)) {
		if run.Depth > parent.Depth {
			below = append(below, core.OpenRequestsOfRun(run.ID))
		}
	}
	size := 0
	for _, request := range tx.RequestsByAge(below...) {
		if len(request.Parents) == 0 || request.Parents[0].Run != parent.ID {
			continue
		}
		shown := childRequest{
			ID: request.ID, Run: request.Run, MayAllow: request.Parents[0].MayAllow,
			Tool: request.Action.Tool, Action: request.Action.Text(), Diff: request.Action.Diff,
		}
		size += len(shown.Action) + len(shown.Diff)
		if len(found) > 0 && size > maxShownBytes {
			break
		}
		found = append(found, shown)
	}
	return found
}

// startedBy lists the children that a parent's agent knows of, also from before it was resumed.
func startedBy(tx *txn.Tx, parent core.Run) (started []core.Run) {
	for _, self := range slices.Backward(memory.WithPredecessors(tx, parent)) {
		started = append(started, children(tx, self)...)
	}
	return slices.DeleteFunc(started, func(child core.Run) bool { return child.Cause != core.ByParent })
}

func resultsFor(tx *txn.Tx, parent core.Run, await core.Await) (results []childResult, ended bool) {
	ended = true
	for _, child := range startedBy(tx, parent) {
		if len(await.Runs) > 0 && !slices.Contains(await.Runs, child.ID) {
			continue
		}
		now := latest(tx, child)
		ended = ended && now.Status.HasEnded()
		results = append(results, childResult{
			Run: child.ID, Name: child.Name, Status: now.Status, Summary: now.Summary,
			Reason: locales.For(core.Preferences{Zone: tx.Preferences.Zone}).Say(now.Reason),
		})
	}
	return results, ended
}
