package sandbox

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
)

// testResult is the strongest method that holds on this machine.
type testResult struct {
	support core.SandboxSupport
	method  box.Method
}

func (s *Sandboxes) test() testResult {
	if err := s.try(box.Namespaces); err != nil {
		problem := core.Say("sandbox.no_box").Because(err)
		return testResult{support: core.SandboxSupport{Level: core.LevelNone, Problem: problem}}
	}
	return testResult{support: core.SandboxSupport{Level: core.LevelFull}, method: box.Namespaces}
}

func (s *Sandboxes) try(method box.Method) error {
	outside, tree, err := s.startOutside(0, nil)
	if err != nil {
		return err
	}
	defer outside.End()
	var system layout
	showSystem(&system)
	built, err := outside.Nest(box.Spec{Method: method, Mounts: system.mounts})
	if err != nil {
		return err
	}
	built.Close()
	outside.End()
	return tree.Stop()
}
