package config

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// minMemory is less than any shell command needs, so a smaller bound is a number that lacks its unit.
const minMemory = 64 << 20

// sandbox reads a sandbox key, which is on, off or a section. What it leaves out is inherited.
func (v value) sandbox(inherited core.SandboxSettings) core.SandboxSettings {
	settings := inherited
	if !v.is(yaml.MappingNode) {
		settings.Off = parsed(v, inherited.Off, parseSandboxOff)
		return settings
	}
	s := v.section(sandboxKeys)
	settings.Off, settings.Memory = false, parsed(s.get("memory"), inherited.Memory, parseMemory)
	if ports := s.get("ports"); ports.isSet() {
		readPort := func(port value) uint16 { return parsed(port, 0, parsePort) }
		settings.Ports = core.Unique(listOf(ports.items(), readPort))
	}
	return settings
}

// checkRulesNeedNoSandbox refuses Local in a step that has no sandbox, where it would allow nothing. A step of the
// owner's own commands may inherit it from a team whose agents use it.
func checkRulesNeedNoSandbox(s section, step core.Step, inherited core.Rules) {
	if !step.Sandbox.Off {
		return
	}
	allow := step.Rules.Allow
	if len(step.Commands) > 0 {
		allow = allow[len(inherited.Allow):]
	}
	if at := slices.IndexFunc(allow, isLocal); at >= 0 {
		s.fail(core.Say("sandbox.local_when_off").With("Source", allow[at].Source))
	}
}

func isLocal(one core.Rule) bool { return one.Text == rule.Local }

func parseSandboxOff(text string) (bool, error) {
	if !isOn(text) && !isOff(text) {
		return false, core.Say("sandbox.bad_setting").With("Value", text)
	}
	return isOff(text), nil
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.Atoi(text)
	if err != nil || port < 1 || port > math.MaxUint16 {
		return 0, core.Say("sandbox.bad_port").With("Value", text)
	}
	return uint16(port), nil
}

// parseMemory reads 8G, 8GB and 8GiB alike, in powers of two, as Docker and systemd do.
func parseMemory(text string) (uint64, error) {
	amount, err := humanize.ParseBytes(strings.TrimRight(strings.ToUpper(text), "IBO") + "iB")
	if err != nil || amount < minMemory {
		return 0, core.Say("sandbox.bad_memory").With("Value", text)
	}
	return amount, nil
}
