package runner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/runlog"
)

// maxDenials is how many of a run's forbidden actions the engine is told of. The log has them all.
const maxDenials = 50

// actionKey is equal for two actions that are the same, and small whatever their size.
type actionKey [sha256.Size]byte

func keyOf(action core.Action) actionKey {
	return sha256.Sum256(fmt.Appendf(nil, "%q%q%q%q%s",
		action.Tool, action.Route, action.Dir, action.Text(), action.Diff))
}

// requests remembers what a run has asked for, and what it was refused.
type requests struct {
	mu sync.Mutex
	// known has the requests that are open, and those that were refused.
	known map[actionKey]*request
	// denied has the forbidden actions that the engine has been told of.
	denied   map[actionKey]bool
	refusals int
	// allowedOnce are those of the assignment's AllowedOnce that have not been used.
	allowedOnce []core.Action
}

// request is shared by all the callers that ask for the same action while it is open. A refusal applies to them
// all, but a permission lets only one of them through.
type request struct {
	*call
	askers int
	used   atomic.Bool
}

// ask sends a request for an action, and waits for the answer. An action that was refused before is refused
// again at once.
func (r *run) ask(ctx context.Context, action core.Action, assessed assessment) decision {
	keyed := action
	if action.Outgoing != nil {
		// The same words may publish other commits than those that the owner was asked about.
		keyed.Diff = english.Say(assessed.Reason)
	}
	key := keyOf(keyed)
	asked, repeat := r.requests.join(key, func() *call { return r.sendRequest(action, assessed) })
	defer r.requests.release(key, asked, r.calls)
	defer r.limits.pause()()
	select {
	case <-asked.replied:
	case <-ctx.Done():
	case <-r.ctx.Done():
	}
	answer := asked.answer()
	switch {
	case ctx.Err() != nil || r.ctx.Err() != nil:
		return r.refuse(action, withdrawn())
	case repeat:
		return r.refuse(action, repeated(refusedByAnswer(answer, action, r.assignment.Brief)))
	case !answer.Outcome.Permits():
		return r.refuse(action, refusedByAnswer(answer, action, r.assignment.Brief))
	case asked.used.Swap(true):
		// Another caller has used this permission, so the action is decided anew.
		return r.decide(ctx, action)
	}
	r.logAllowed(action, answer)
	return decision{
		Permission: core.Permission{Allowed: true, Choices: answer.Choices},
		call:       asked.id, needs: assessed.Needs, verdict: assessed.Verdict, byJudge: answer.ByJudge,
	}
}

func (r *run) logAllowed(action core.Action, answer core.RequestResult) {
	by := runlog.ByOwner
	if answer.ByJudge {
		by = runlog.ByJudge
	} else if answer.ByParent {
		by = runlog.ByParent
	}
	r.log.action(runlog.Allowed, action, runlog.Request(answer.Call), runlog.By(by))
}

func (r *run) sendRequest(action core.Action, assessed assessment) *call {
	sent := r.calls.begin()
	ask := core.RequestCall{
		Call: sent.id, Action: r.redacted(action), Serious: assessed.Verdict == core.Serious,
		Why: r.secrets.shorten(assessed.Reason), AncestorsMay: assessed.ancestorsMay,
		Outside: assessed.Needs.Place == core.Outside, Direct: r.isDirect(action, assessed.Grant),
	}
	// A grant that holds a secret would be stored masked, and so never match.
	if !ask.Serious && reflect.DeepEqual(assessed.Grant, masked(r.secrets, assessed.Grant)) {
		ask.Grant, ask.Rules = assessed.Grant, r.evaluator.narrowRules(action, assessed)
		// An action that holds a secret is stored masked, so the judge would not see what it allows.
		ask.ForJudge = r.evaluator.judgeMayAllow(r.assignment.JudgeMayAllow, action, assessed) &&
			reflect.DeepEqual(action, masked(r.secrets, action))
	}
	r.updates.send(core.Update{Request: &ask})
	r.log.action(runlog.Asked, action, runlog.Request(ask.Call), runlog.Why(english.Say(ask.Why)))
	return sent
}

// isDirect gives a request's Direct. The run's folder may itself be behind a link.
func (r *run) isDirect(action core.Action, grant *core.GrantScope) bool {
	dir, own := r.forOwner(r.withDir(action).Dir), disk.Real(r.forOwner(r.dir))
	if disk.Real(dir) != own {
		return false
	}
	if grant == nil || len(grant.Paths) == 0 {
		return true
	}
	return slices.EqualFunc(action.Paths, grant.Paths, func(written, granted string) bool {
		written = strings.TrimPrefix(r.forOwner(written), dir+string(filepath.Separator))
		if !filepath.IsAbs(written) {
			written = filepath.Join(own, written)
		}
		return filepath.Clean(written) == granted
	})
}

// answer gives the engine's decision. Its Outcome is empty while the request is open.
func (q *request) answer() core.RequestResult {
	select {
	case <-q.replied:
		if q.reply.RequestResult == nil {
			return core.RequestResult{Outcome: core.Withdrawn}
		}
		return *q.reply.RequestResult
	default:
		return core.RequestResult{}
	}
}

func (q *request) wasRefused() bool {
	outcome := q.answer().Outcome
	return outcome == core.Denied || outcome == core.Expired
}

// join adds a caller to the request for an action that is open or was refused, or else sends a new one. A
// request that was allowed is never joined, since its permission was for one use.
func (s *requests) join(key actionKey, send func() *call) (joined *request, refusedBefore bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	joined = s.known[key]
	refusedBefore = joined != nil && joined.wasRefused()
	if joined == nil || joined.answer().Outcome != "" && !joined.wasRefused() {
		joined = &request{call: send()}
		if s.known == nil {
			s.known = map[actionKey]*request{}
		}
		s.known[key] = joined
	}
	joined.askers++
	return joined, refusedBefore
}

// release takes a caller off a request, and withdraws the request if that was the last one.
func (s *requests) release(key actionKey, left *request, calls *calls) {
	s.mu.Lock()
	defer s.mu.Unlock()
	left.askers--
	if left.askers > 0 {
		return
	}
	calls.withdraw(left.id)
	if s.known[key] == left && !left.wasRefused() {
		delete(s.known, key)
	}
}

func (s *requests) useAllowedOnce(action core.Action) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.allowedOnce, action.SameAs)
	if at >= 0 {
		s.allowedOnce = slices.Delete(s.allowedOnce, at, at+1)
	}
	return at >= 0
}

func (s *requests) countRefusal() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals++
	return s.refusals
}

// countDenial reports whether a forbidden action is new, and whether it is among the first maxDenials.
func (s *requests) countDenial(action core.Action) (isNew, fits bool) {
	key := keyOf(action)
	s.mu.Lock()
	defer s.mu.Unlock()
	isNew, fits = !s.denied[key], len(s.denied) < maxDenials
	if s.denied == nil {
		s.denied = map[actionKey]bool{}
	}
	if fits {
		s.denied[key] = true
	}
	return isNew, fits
}

// anyRefused reports whether any action was refused, and whether any was forbidden, with nobody asked.
func (s *requests) anyRefused() (refused, forbidden bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refusals+len(s.denied) > 0, len(s.denied) > 0
}
