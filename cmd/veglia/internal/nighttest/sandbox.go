package nighttest

import (
	"regexp"
	"testing"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

// NeedSandbox skips the test unless this machine has one of the levels, and gives the one that it has.
func NeedSandbox(tb testing.TB, levels ...core.SandboxLevel) core.SandboxLevel {
	sandboxtest.New(tb).NeedLevel(levels...)
	return sandboxtest.Level(tb)
}

// realAgent matches a profile as agenttest writes it.
var realAgent = regexp.MustCompile(`\{"type":"(claude|codex|acp)","command":`)

func hasSandbox(tb testing.TB) bool {
	return sandboxtest.Level(tb) != core.LevelNone
}
