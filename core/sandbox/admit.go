package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// addedPaths are what the agent box was shown for its file tools, after it was built.
type addedPaths struct {
	mu    sync.Mutex
	shown []string
}

// Admit implements core.Sandbox.
func (s *sandbox) Admit(action core.Action, needs core.Needs) (done func(), err error) {
	if needs.Place != core.Inside {
		return s.tickets.issue(action, needs)
	}
	if err := s.showToAgent(needs); err != nil {
		return nil, err
	}
	var restores []func()
	done = func() {
		for _, restore := range restores {
			restore()
		}
	}
	if action.Command != "" {
		restores = append(restores, s.running.add(action.Command))
		if s.proxy != nil {
			s.proxy.ForwardPorts()
		}
	}
	lift := func(place *box.Box, path string) {
		err = errors.Join(err, place.Lift(path))
		restores = append(restores, func() {
			if err := place.Restore(path); err != nil && !errors.Is(err, box.ErrEnded) {
				s.spec.Doors.Fail(core.Say("sandbox.unguarded").With("Path", path).Because(err))
			}
		})
	}
	for _, path := range slices.Concat(needs.Reads, needs.Writes) {
		lift(s.agent, path)
	}
	if s.spec.Setup.EditsAsCommand {
		for _, path := range needs.Writes {
			lift(s.commands, path)
		}
	}
	if err != nil {
		done()
		return nil, err
	}
	return done, nil
}

// showToAgent shows the agent's file tools what they were allowed to read outside the sandbox. Its commands still do
// not see it.
func (s *sandbox) showToAgent(needs core.Needs) error {
	s.added.mu.Lock()
	defer s.added.mu.Unlock()
	for _, path := range needs.Reads {
		above := s.agentLayout.deciding(path)
		holdsMount := func(mount box.Mount) bool { return paths.Within(path, mount.Path) }
		switch {
		case showsMachine(above) || above.Guard || isWithinAny(s.added.shown, path) || !exists(path):
			continue
		case slices.ContainsFunc(s.agentLayout.mounts, holdsMount):
			return fmt.Errorf("the sandbox cannot show all of %s to a file tool. Read it with a shell command "+
				"such as ls, find or grep, which needs no approval either", path)
		}
		if err := s.agent.Add(box.Mount{Kind: box.ReadOnly, Path: path, Source: path, NoExec: true}); err != nil {
			return err
		}
		s.added.shown = append(s.added.shown, path)
		for _, hidden := range append([]string{s.parentFolder()}, s.spec.Reach.Hidden...) {
			if hidden == path || !paths.Within(path, hidden) {
				continue
			}
			if err := s.agent.Add(box.Mount{Kind: box.Hidden, Path: hidden, Guard: true}); err != nil {
				s.spec.Doors.Fail(core.Say("sandbox.unguarded").With("Path", hidden).Because(err))
				return err
			}
		}
	}
	for _, link := range linksAt(needs.Links) {
		if err := s.agent.Add(link); err != nil {
			return err
		}
	}
	return nil
}
