// Package doctor tries each thing outside the config that a night depends on. It changes nothing,
// sends no message and calls no model.
package doctor

import (
	"context"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/power"
	"github.com/veglia-bot/veglia/transports/control"
)

// Level says how much a finding matters.
type Level string

// Only Failed means that something cannot work as it is set up.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failed  Level = "failed"
)

// Finding is the outcome of one check. Unless it is OK, its text names the fix.
type Finding struct {
	// Check is the name of a chat, or a word such as "agent" or "disk".
	Check string
	Level Level
	Text  core.Phrase
}

// Doctor examines one set-up.
type Doctor struct {
	Config    *config.Config
	Daemon    *control.Client
	Agents    core.AgentLauncher
	Sandboxes core.Sandboxes
	// Folders has the folders on this machine in which each profile works.
	Folders map[string]map[string]bool
	// Power is nil when it is switched off.
	Power power.Machine
}

// Examine runs the checks concurrently, so that those which hang do not add up their waits. The findings
// are always in the same order.
func (d Doctor) Examine(ctx context.Context) []Finding {
	checks := []func(context.Context) []Finding{
		d.secretsFile, d.chats, d.agents, d.sandbox, d.folders, d.copies, d.forges, d.disk, d.waking, d.nats,
		d.daemon, d.service,
	}
	findings := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { findings[i] = check(ctx) })
	}
	running.Wait()
	return slices.Concat(findings...)
}

// outcome is a Failed finding with the error's phrase, or an OK one with the text good when err is nil.
func outcome(check string, err error, good core.Phrase) Finding {
	if err != nil {
		return Finding{check, Failed, config.PhraseOf(err)}
	}
	return Finding{check, OK, good}
}
