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

func (s *Sandboxes) tested() testResult { return s.level.get(s.test) }

func (s *Sandboxes) test() testResult {
	holds := func(method box.Method) testResult {
		return testResult{core.SandboxSupport{Level: core.LevelFull}, method}
	}
	none := func(problem core.Phrase) testResult {
		return testResult{support: core.SandboxSupport{Level: core.LevelNone, Problem: problem}}
	}
	switch runtime.GOOS {
	case "linux":
		err := s.selfTest(box.Namespaces)
		if err == nil {
			return holds(box.Namespaces)
		}
		if errors.Is(err, errTooSlow) {
			// That says nothing about namespaces, and must not give a run a weaker sandbox than the machine has.
			return none(core.Say("level.too_slow"))
		}
		problem := linuxHost{os.DirFS("/"), s.environ, os.Getuid() == 0}.whyNoNamespaces(err)
		if err := s.selfTest(box.Landlock); err != nil {
			return none(core.Say("level.no_landlock").WithPhrase("Problem", problem).Because(err))
		}
		return testResult{core.SandboxSupport{Level: core.LevelFiles, Problem: problem}, box.Landlock}
	case "darwin":
		if err := s.selfTest(box.Seatbelt); err != nil {
			return none(core.Say("level.no_seatbelt").Because(err))
		}
		return holds(box.Seatbelt)
	default:
		return none(core.Say("level.windows"))
	}
}
