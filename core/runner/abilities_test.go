package runner_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// declaringPlugin is a plugin of a type that the runner has never heard of. It declares what its settings say, and
// enforces nothing. It spends, tries to search its folder, and says in its summary whether it was allowed to.
type declaringPlugin struct {
	MaxCost    bool    `json:"max_cost"`
	NativeDeny bool    `json:"native_deny"`
	Spends     float64 `json:"spends"`
}

func (d declaringPlugin) Check(profile sdk.Profile) error { return profile.Settings.Decode(&d) }

func (d declaringPlugin) Inspect(
	_ context.Context, profile sdk.Profile, _ string, _ sdk.InspectDepth,
) (sdk.Setup, error) {
	err := profile.Settings.Decode(&d)
	return sdk.Setup{EnforcesMaxCost: d.MaxCost, EnforcesNativeDeny: d.NativeDeny}, err
}

func (d declaringPlugin) Work(
	ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (sdk.Result, error) {
	err := profile.Settings.Decode(&d)
	supervisor.Observe(sdk.Event{Usage: &sdk.Usage{Dollars: &d.Spends}})
	permission := supervisor.Permit(ctx, sdk.Action{Tool: sdk.ToolGrep, Dir: work.Dir, Pattern: "KEY"})
	return sdk.Result{Summary: fmt.Sprint("searched: ", permission.Allowed)}, err
}

// declaring gives an assignment for a declaringPlugin with these settings.
func (h *harness) declaring(settings string, observed bool) core.Assignment {
	plugin := core.Plugin{Name: theAgent, Type: "declaring", Settings: []byte(settings)}
	h.config.Agents[theAgent] = core.Profile{Plugin: plugin, Observed: observed}
	return h.assignment()
}

func TestAPluginThatDeclaresItsOwnCostLimitIsLeftToEnforceIt(t *testing.T) {
	for settings, halted := range map[string]bool{
		`{"spends": 0.99}`:                   false,
		`{"spends": 1}`:                      true,
		`{"spends": 1, "native_deny": true}`: true,
		`{"spends": 1, "max_cost": true}`:    false,
		`{"spends": 50, "max_cost": true}`:   false,
	} {
		t.Run(settings, func(t *testing.T) {
			h := withPlugins(t)
			assignment := h.declaring(settings, false)
			assignment.MaxCost = 1
			h.start(assignment)
			end := h.end()
			assert.Equal(t, fmt.Sprint("searched: ", !halted), end.Summary)
			if halted {
				assert.Equal(t, core.FailedBudget, end.Failure)
				assert.Equal(t, "it reached its spending limit of $1.00", inEnglish(end.Reason))
			} else {
				assert.Equal(t, core.RunDone, end.Status)
			}
		})
	}
}

func TestOnlyAPluginThatEnforcesNativeRulesMaySearchAFolderWithASecret(t *testing.T) {
	const declared = `{"native_deny": true}`
	for name, c := range map[string]struct {
		settings string
		observed bool
		commands []core.ShellCommand
		searched bool
	}{
		"declared":           {settings: declared, searched: true},
		"not declared":       {settings: `{}`},
		"another declared":   {settings: `{"max_cost": true}`},
		"observed":           {settings: declared, observed: true},
		"given no such rule": {settings: declared, commands: []core.ShellCommand{{Line: "true"}}},
	} {
		t.Run(name, func(t *testing.T) {
			h := withPlugins(t)
			h.write(".env", "KEY=dummy")
			assignment := h.declaring(c.settings, c.observed)
			assignment.Commands = c.commands
			h.start(assignment)
			assert.Equal(t, fmt.Sprint("searched: ", c.searched), h.end().Summary)
		})
	}
}
