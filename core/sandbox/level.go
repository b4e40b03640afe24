package sandbox

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
)

// retestAfter is how long a level below the full one is believed, so that the owner's fix needs no restart.
const retestAfter = time.Minute

// testResult is the strongest method that holds on this machine.
type testResult struct {
	support core.SandboxSupport
	method  box.Method
}

// levelCache keeps the result of the self-test.
type levelCache struct {
	mu     sync.Mutex
	result testResult
	at     time.Time
}

// get never gives a lower level than before. If the machine loses a method, sandboxes fail to open, and say why.
func (c *levelCache) get(test func() testResult) testResult {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.result.support.Level
	if known == core.LevelFull || known != "" && time.Since(c.at) < retestAfter {
		return c.result
	}
	if found := test(); known != core.LevelFiles || found.support.Level != core.LevelNone {
		c.result = found
	}
	c.at = time.Now()
	return c.result
}

func (s *Sandboxes) tested() testResult {
	return s.level.get(func() testResult { return s.test(runtime.GOOS, s.selfTest) })
}

// test finds the level of a system from the self-test of each method that it may have.
func (s *Sandboxes) test(system string, selfTest func(box.Method) error) testResult {
	holds := func(method box.Method) testResult {
		return testResult{core.SandboxSupport{Level: core.LevelFull}, method}
	}
	none := func(problem core.Phrase, cause error) testResult {
		if errors.Is(cause, errTooSlow) {
			problem = core.Say("level.too_slow")
		}
		return testResult{support: core.SandboxSupport{Level: core.LevelNone, Problem: problem}}
	}
	switch system {
	case "linux":
		err := selfTest(box.Namespaces)
		if err == nil {
			return holds(box.Namespaces)
		}
		if errors.Is(err, errTooSlow) {
			// That says nothing about namespaces, and must not give a run a weaker sandbox than the machine has.
			return none(core.Phrase{}, err)
		}
		problem := linuxHost{os.DirFS("/"), s.environ, os.Getuid() == 0}.whyNoNamespaces(err)
		if err := selfTest(box.Landlock); err != nil {
			return none(core.Say("level.no_landlock").WithPhrase("Problem", problem).Because(err), err)
		}
		return testResult{core.SandboxSupport{Level: core.LevelFiles, Problem: problem}, box.Landlock}
	case "darwin":
		if err := selfTest(box.Seatbelt); err != nil {
			return none(core.Say("level.no_seatbelt").Because(err), err)
		}
		return holds(box.Seatbelt)
	default:
		return none(core.Say("level.windows"), nil)
	}
}
