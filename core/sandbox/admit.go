package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// addedPaths are what the agent box was shown for its file tools, after it was built.
type addedPaths struct {
	mu              sync.Mutex
	shown, writable []string
}

// Admit implements core.Sandbox.
func (s *sandbox) Admit(action core.Action, needs core.Needs) (done func(), err error) {
	isCommand := action.Tool == core.ToolBash
	if err := s.refuseSandboxFiles(slices.Concat(needs.Reads, needs.Writes), isCommand); err != nil {
		return nil, err
	}
	if needs = s.withoutOwnFiles(needs); needs.Place != core.Inside {
		return s.tickets.issue(action, needs)
	}
	var restores []func()
	switch {
	case !isCommand:
		err = s.showToAgent(needs)
	case needs.Hint != "":
		var withdraw func()
		withdraw, err = s.tickets.issue(action, needs)
		restores = append(restores, withdraw)
	}
	if err != nil {
		return nil, err
	}
	done = func() {
		for _, restore := range restores {
			restore()
		}
		s.acceptChanges(needs.Writes)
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
		if isCommand {
			lift(s.commands, path)
		} else {
			lift(s.agent, path)
		}
	}
	if s.spec.Setup.EditsAsCommand && !isCommand {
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

// refuseSandboxFiles keeps an action from the files of this and other sandboxes, among which are the agents' settings
// and credentials. The policy does not know where those are, and takes them for any temporary files.
func (s *sandbox) refuseSandboxFiles(wanted []string, isCommand bool) error {
	usable := []string{s.temp()}
	if !s.method.HasMounts() {
		usable = append(usable, s.sharedTemp())
	}
	if !isCommand {
		usable = append(usable, s.AgentTemp())
	}
	for _, path := range wanted {
		if paths.Within(s.parentFolder(), path) && !paths.WithinAny(usable, path) {
			return fmt.Errorf("%s is one of Veglia's own files, which no run may use", path)
		}
	}
	return nil
}

// withoutOwnFiles drops the reads of files that the run has made in its own temporary or home folder. The machine may
// have another file at such a path, which is not the one that is meant.
func (s *sandbox) withoutOwnFiles(needs core.Needs) core.Needs {
	if len(needs.Reads) == 0 || !s.method.HasMounts() {
		return needs
	}
	l := &s.commandLayout
	needs.Reads = slices.DeleteFunc(slices.Clone(needs.Reads), func(path string) bool {
		above := l.deciding(path)
		if above.Kind != box.Writable || showsMachine(above) || above.Path == path {
			return false
		}
		// The sandbox itself makes the folders that lead to its mounts, and a few files in the home folder.
		holdsMount := func(mount box.Mount) bool { return paths.Within(path, mount.Path) }
		info, err := os.Lstat(l.realPath(path))
		return err == nil && !slices.ContainsFunc(slices.Concat(l.mounts, s.agentLayout.mounts), holdsMount) &&
			(above.Path == tempPath || info.Mode().IsRegular() && info.ModTime().After(s.started)) &&
			!s.added.has(path)
	})
	if len(needs.Reads) == 0 && needs.Place == core.ReadOutside {
		return core.Needs{}
	}
	return needs
}

// has reports whether a path is, or leads to, one that was added. Its place was then made by the sandbox.
func (a *addedPaths) has(path string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.ContainsFunc(slices.Concat(a.shown, a.writable), func(added string) bool {
		return paths.Within(path, added)
	})
}

// showToAgent shows the agent's file tools what they were allowed to use outside the sandbox. Its commands still do
// not see it.
func (s *sandbox) showToAgent(needs core.Needs) error {
	if !s.method.HasMounts() {
		return s.checkFileTool(needs)
	}
	s.added.mu.Lock()
	defer s.added.mu.Unlock()
	for _, path := range needs.Reads {
		above := s.agentLayout.deciding(path)
		holdsMount := func(mount box.Mount) bool { return paths.Within(path, mount.Path) }
		switch {
		case showsMachine(above) || above.Guard || paths.WithinAny(s.added.shown, path) || !paths.ExistsItself(path):
			continue
		case slices.ContainsFunc(s.agentLayout.mounts, holdsMount):
			return fmt.Errorf("the sandbox cannot show all of %s to a file tool. Read it with a shell command "+
				"such as ls, find or grep, which needs no approval either", path)
		}
		if err := s.addToAgent(box.ReadOnly, path); err != nil {
			return err
		}
		s.added.shown = append(s.added.shown, path)
		if err := s.coverForAgent(path); err != nil {
			s.spec.Doors.Fail(core.Say("sandbox.unguarded").With("Path", path).Because(err))
			return err
		}
	}
	for _, path := range needs.Writes {
		if err := s.letAgentWrite(path); err != nil {
			return err
		}
	}
	for _, link := range s.linksAt(needs.Links) {
		if err := s.agent.Add(link); err != nil {
			return err
		}
	}
	return nil
}

// letAgentWrite makes the folder of a file writable for the agent's file tools, which replace a file by renaming. If
// that folder holds other mounts, only the file itself can be.
func (s *sandbox) letAgentWrite(path string) error {
	if s.commandLayout.isRunWritable(path) || paths.WithinAny(s.added.writable, path) {
		return nil
	}
	place := filepath.Dir(path)
	for !paths.ExistsItself(place) {
		place = filepath.Dir(place)
	}
	holdsMount := func(mount box.Mount) bool { return paths.Within(place, mount.Path) }
	if slices.ContainsFunc(s.agentLayout.mounts, holdsMount) {
		place = path
	}
	if resolved, _ := resolve(place); resolved != place || !paths.ExistsItself(place) {
		return fmt.Errorf("the sandbox cannot let a file tool create %s. If the task needs that, use Veglia's "+
			"outside tool, which asks the owner", path)
	}
	if err := s.addToAgent(box.Writable, place); err != nil {
		return err
	}
	s.added.shown, s.added.writable = append(s.added.shown, place), append(s.added.writable, place)
	return nil
}

// addToAgent shows one more path in the agent's box, without what is hidden below it.
func (s *sandbox) addToAgent(kind box.Kind, path string) error {
	if err := s.agent.Add(box.Mount{Kind: kind, Path: path, Source: path, NoExec: true}); err != nil {
		return err
	}
	// The new mount covers those that were added below it.
	s.added.writable = slices.DeleteFunc(s.added.writable, func(below string) bool { return paths.Within(path, below) })
	for _, hidden := range append([]string{s.parentFolder()}, s.spec.Reach.Hidden...) {
		if hidden == path || !paths.Within(path, hidden) {
			continue
		}
		if err := s.agent.Add(box.Mount{Kind: box.Hidden, Path: hidden, Guard: true}); err != nil {
			s.spec.Doors.Fail(core.Say("sandbox.unguarded").With("Path", hidden).Because(err))
			return err
		}
	}
	return nil
}
