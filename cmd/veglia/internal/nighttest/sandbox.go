package nighttest

import (
	"testing"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

// NeedSandbox skips the test unless this machine has one of the levels.
func NeedSandbox(tb testing.TB, levels ...core.SandboxLevel) {
	sandboxtest.New(tb).NeedLevel(levels...)
}
