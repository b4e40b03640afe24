package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestASquadKeepsTheStricterOfItsSandboxAndTheConfigs(t *testing.T) {
	const team = noProse + "jobs:\n  team: {dir: ., sandbox: %s, steps: [{prompt: Fix.}, {run: make}]}"
	for _, change := range []struct {
		before, after string
		want          core.SandboxSettings
	}{
		{"off", "on", core.SandboxSettings{}},
		{"on", "off", core.SandboxSettings{}},
		{"{ports: [1, 2]}", "{ports: [2, 3], memory: 1G}", core.SandboxSettings{Ports: []uint16{2}, Memory: 1 << 30}},
	} {
		withEngine(t, fmt.Sprintf(team, change.before), func(t *testing.T, r *rig) {
			first := r.begin("team")
			r.reload(fmt.Sprintf(team, change.after))
			first.done("Fixed.")
			assert.Equal(t, change.want, r.started("team").Sandbox)
		})
	}
}

func TestOnlyAJobOfTheOwnersCommandsAloneHasNoSandbox(t *testing.T) {
	const jobs = "jobs:\n  build: {steps: [{run: make}, {run: make test}]}\n" +
		"  team: {dir: ., steps: [{run: make}, {prompt: Fix.}]}"
	withEngine(t, noProse+jobs, func(t *testing.T, r *rig) {
		assert.True(t, r.begin("build").Sandbox.Off)
		assert.False(t, r.begin("team").Sandbox.Off)
	})
}
