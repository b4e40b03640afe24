package sandbox

import (
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
)

// comparedLength is how much of a command is looked for in a script. A process's command line is read only in part.
const comparedLength = 512

// runningCommands are the agent's commands that were admitted and have not finished.
type runningCommands struct {
	mu  sync.Mutex
	all []*runningCommand
}

type runningCommand struct {
	text string
	// start is the start of the text, unquoted.
	start string
}

func (r *runningCommands) add(command string) (remove func()) {
	added := &runningCommand{command, unquoted(literal.Head(command, comparedLength))}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all = append(r.all, added)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.all = slices.DeleteFunc(r.all, func(one *runningCommand) bool { return one == added })
	}
}

// find gives the longest command whose start matches, or "".
func (r *runningCommands) find(matches func(start string) bool) (found string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, one := range r.all {
		if len(one.text) > len(found) && matches(one.start) {
			found = one.text
		}
	}
	return found
}

// inScript gives the command that an agent has wrapped in a script, or "".
func (r *runningCommands) inScript(script string) string {
	script = unquoted(script)
	return r.find(func(start string) bool { return strings.Contains(script, start) })
}

// commandAt names the command behind a connection. That is the agent's own command if the connecting process descends
// from it, and otherwise that process, which an earlier command left in the background.
func (s *sandbox) commandAt(from, to uint16) string {
	if !s.method.HasMounts() {
		// The process cannot be found there, so name a command only if there is no other.
		s.running.mu.Lock()
		defer s.running.mu.Unlock()
		if len(s.running.all) == 1 {
			return s.running.all[0].text
		}
		return ""
	}
	callers := s.commands.Callers(from, to)
	for _, words := range slices.Backward(callers) {
		if len(words) > 2 && slices.Contains(shim.Shells, shim.Name(words[0])) {
			if command := s.running.inScript(strings.Join(words[1:], " ")); command != "" {
				return command
			}
		}
	}
	if len(callers) == 0 {
		return ""
	}
	return strings.Join(callers[0], " ")
}
