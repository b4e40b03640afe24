package daemon

import (
	"context"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/preflight"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/core/txn"
)

// preflightMonitor checks the jobs that are about to work, and tells the owner while a fault can still be mended. Each
// fault is a condition until a later check no longer finds it.
type preflightMonitor struct {
	*Daemon
	plan preflight.Plan

	mu sync.Mutex
	// faults has the keys of those that the last check found.
	faults map[string]bool
}

const preflightCondition = "preflight "

func (m *preflightMonitor) run(ctx context.Context) {
	var looked time.Time
	var cfg *config.Config
	periodically(ctx, m.clock, func() {
		// Finding every job's next slot is too much work for each time that the clock wakes.
		if now := m.clock.Now(); now.Sub(looked).Abs() >= time.Minute || cfg != m.live.Current() {
			looked, cfg = now, m.live.Current()
			if err := m.checkIfDue(ctx); !hasOwnCondition(err) {
				m.troubles.Check(trouble.Condition{Name: "preflight", Trouble: core.Say("trouble.preflight")}, err)
			}
		}
	})
}

func (m *preflightMonitor) checkIfDue(ctx context.Context) error {
	var round preflight.Round
	var checks preflight.Checks
	if err := m.Engine.View(func(tx *txn.Tx) error {
		// A fresh refusal is in the status and the report already, and needs no notice of its own.
		round, checks = m.plan.Next(tx), m.checksAt(tx, tx.Now.Add(-admission.NightLength))
		return nil
	}); err != nil || !round.IsDue {
		return err
	}
	findings := checks.ForJobs(ctx, round.Jobs)
	if ctx.Err() != nil {
		return nil
	}
	faults := m.track(findings)
	if len(faults) == 0 {
		return nil
	}
	return m.Engine.Transact(func(tx *txn.Tx) error {
		preflight.Tell(tx, round, faults)
		return nil
	})
}

// checksAt knows of the providers' refusals from before an instant.
func (m *preflightMonitor) checksAt(tx *txn.Tx, before time.Time) preflight.Checks {
	checks := m.machine.checks(tx.Config, m.power.machine)
	for state := range tx.ProfileStates().All() {
		if state.Host == "" && state.Refuses() && !state.Refused.After(before) {
			checks.Refused[state.Agent] = state
		}
	}
	return checks
}

// track makes the failed findings the conditions, and gives those of which the owner should be told. A failure on the
// network counts only when the check before had it too, since a machine that has just woken is offline.
func (m *preflightMonitor) track(findings []preflight.Finding) (faults []preflight.Finding) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found := map[string]bool{}
	for _, finding := range findings {
		if finding.Level != preflight.Failed {
			continue
		}
		key := finding.Key()
		found[key] = true
		m.plan.Failed(finding.Jobs...)
		// The sandbox has a monitor of its own, which has told the owner.
		if finding.UsesNetwork && !m.faults[key] || finding.Check == sandboxCondition {
			continue
		}
		finding.Text = finding.Text.MapText(m.live.Mask)
		m.troubles.Set(trouble.Condition{Name: preflightCondition + key, Trouble: finding.Text, Grace: timeToCorrect})
		faults = append(faults, finding)
	}
	m.clearAllBut(found)
	m.faults = found
	return faults
}

// clearAllBut ends the conditions of the faults that have been mended. The caller holds mu.
func (m *preflightMonitor) clearAllBut(found map[string]bool) {
	for key := range m.faults {
		if !found[key] {
			m.troubles.Clear(preflightCondition + key)
			delete(m.faults, key)
		}
	}
}

// examine is the api's Examine.
func (m *preflightMonitor) examine(ctx context.Context) ([]preflight.Finding, error) {
	var checks preflight.Checks
	if err := m.Engine.View(func(tx *txn.Tx) error {
		checks = m.checksAt(tx, tx.Now)
		return nil
	}); err != nil {
		return nil, err
	}
	findings, found := examineAsSaved(ctx, checks), map[string]bool{}
	for _, finding := range findings {
		found[finding.Key()] = finding.Level == preflight.Failed
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() == nil {
		m.clearAllBut(found)
	}
	return findings, nil
}

// examineAsSaved reads the config again, since the owner may have saved it a moment ago. If it is refused, the one in
// force is examined.
func examineAsSaved(ctx context.Context, checks preflight.Checks) []preflight.Finding {
	if saved, err := checks.Config.Reload(); err == nil {
		checks.Config = saved
	}
	return checks.All(ctx)
}
