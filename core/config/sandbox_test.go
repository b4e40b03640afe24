package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestSandboxSettingsAreReadAsTheyAreTyped(t *testing.T) {
	for typed, want := range map[string]core.SandboxSettings{
		"on": {}, "off": {Off: true}, "false": {Off: true},
		"{ports: 5432}":                    {Ports: []uint16{5432}},
		"{ports: [80, '443'], memory: 8G}": {Ports: []uint16{80, 443}, Memory: 8 << 30},
		"{memory: 1.5 gb}":                 {Memory: 3 << 29},
		"{memory: 512MiB}":                 {Memory: 512 << 20},
	} {
		assert.Equal(t, want, jobWith(t, "prompt: Fix.\nsandbox: "+typed).Steps[0].Sandbox, typed)
	}
	for typed, want := range map[string]string{
		"{memory: 8}": "with its unit", "{ports: [postgres]}": "not a port", "{port: 80}": "ports", "of": "on, off",
	} {
		assertOneProblem(t, inJob("prompt: Fix.\nsandbox: "+typed), want)
	}
	assertOneProblem(t, inJob("prompt: Fix.\nallow: [Local]\nsandbox: full"), "Write on, off, or keys")
}

func TestLocalWithoutASandboxIsAnError(t *testing.T) {
	for _, text := range []string{
		inJob("prompt: Fix.\nallow: [Local]\nsandbox: off"),
		inJob("prompt: Fix.\nallow: [Local]") + "sandbox: off",
		inJob("prompt: Fix.\nsandbox: off") + "allow: [Local]",
		inJob("allow: [Local]\nsteps: [{prompt: Fix., sandbox: off}]"),
		inJob("run: make\nallow: [Local]\nsandbox: off"),
	} {
		assertOneProblem(t, text, "Remove sandbox: off")
	}
	team := jobWith(t,
		"allow: [Local]\nsandbox: {ports: [80]}\nsteps: [{prompt: Fix.}, {run: make deploy, sandbox: off}]")
	assert.Equal(t, core.SandboxSettings{Ports: []uint16{80}}, team.Steps[0].Sandbox)
	assert.True(t, team.Steps[1].Sandbox.Off)
}
