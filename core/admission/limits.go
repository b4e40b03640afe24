package admission

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// chooseProfile deals with a profile or a model that is at its usage limit. A new conversation moves to a fallback if
// there is one, and an existing conversation waits. A run that the owner asks for is tried rather than left to wait.
func (c *controller) chooseProfile(run *core.Run, job *core.Job) Decision {
	limit := LimitOn(c.Tx, *run)
	until := limit.NextTry()
	if !c.Now.Before(until) {
		return Decision{}
	}
	if other, found := Fallback(c.Tx, *run); found && run.Session == "" {
		run.Agent, run.Model = other.Agent, other.Model
		return Decision{}
	}
	if run.Cause.IsOwnersOrder() {
		return Decision{}
	}
	limited := AtLimit(run.Agent, limit.Until)
	if run.Cause.Rules().NoJob {
		return skip(limited)
	}
	decision := wait(limited, until).waking(job)
	decision.IsAtLimit = true
	if len(job.Hosts) > 1 {
		// A limit is that of one machine, and another may connect.
		decision.until = core.Earliest(until, c.Now.Add(recheckAfter))
	}
	waiting, mayMove := core.Run{Agent: run.Agent, Model: run.Model, Host: run.Host}, run.Session == ""
	key := lineKey{shared: "limit " + run.Agent + "@" + run.Host + " " + run.Model, inProgress: !mayMove}
	return decision.inLine(key, func(c *controller) bool {
		_, hasFallback := Fallback(c.Tx, waiting)
		return LimitOn(c.Tx, waiting).NextTry().Equal(until) && (!mayMove || !hasFallback)
	})
}

// LimitOn gives the last usage limit that applies to a run's profile, machine and model. It may be over.
func LimitOn(tx *txn.Tx, run core.Run) core.UsageLimit {
	return tx.ProfileState(run.Agent, run.Host).LimitOf(run.Model)
}

// AtLimit is the reason of a run that waits for a usage limit to end.
func AtLimit(agent string, until time.Time) core.Phrase {
	return core.Say("wait.limit").With("Agent", agent).WithTime("Until", until)
}

// Fallback returns run on the first profile down its chain of fallbacks that is not at a limit.
// The model's name is kept only for an agent of the same type. A judge has no fallback, since the owner has trusted
// only the one that they named.
func Fallback(tx *txn.Tx, run core.Run) (core.Run, bool) {
	if run.Cause == core.ByJudge {
		return run, false
	}
	first := tx.Config.Agents[run.Agent]
	profile := first
	for range tx.Config.Agents {
		next, found := tx.Config.Agents[profile.Fallback]
		if !found {
			break
		}
		moved := run
		if moved.Agent = profile.Fallback; next.Type != first.Type {
			moved.Model = ""
		}
		if !tx.Now.Before(LimitOn(tx, moved).NextTry()) {
			return moved, true
		}
		profile = next
	}
	return run, false
}
