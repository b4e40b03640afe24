package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
)

// A command that was allowed to run elsewhere than in the command box gets a ticket. Not every agent lets its command
// be replaced, but all hand it to bash, and bash first reads the hook below. If the hook finds a ticket for its
// command, the daemon runs what the ticket holds, once, with that shell's streams. Nothing that the box sends is ever
// run.
//
// The hook also puts back the PATH, which /etc/profile resets in a login shell.
const hookScript = `if shopt -q login_shell; then PATH=%[1]s; fi
if [ -e %[2]s ] && [ -n "${BASH_EXECUTION_STRING-}" ] && %[3]s has "$BASH_EXECUTION_STRING"; then
	exec %[3]s use "$BASH_EXECUTION_STRING"
fi
`

const (
	hookFile = "hook.bash"
	// waitingFile exists while there is a ticket, so that other commands start no shim to ask.
	waitingFile = "tickets"
)

var shellPrefix = core.LazyRegexp(`^([\w/]*/)?(ba|z)?sh-c`)

// ticket is one allowed command, and where it runs.
type ticket struct {
	action core.Action
	needs  core.Needs
}

type tickets struct {
	waitingFile string

	mu      sync.Mutex
	waiting []*ticket
}

func (s *sandbox) offerTickets() error {
	server := s.commandShims
	s.tickets.waitingFile = filepath.Join(server.folder, waitingFile)
	program, err := server.offer(shim.OwnPrefix+"ticket", s.serveTicket)
	if err != nil {
		return err
	}
	quoted, err := shellWords(s.commandEnv.Get("PATH"), server.shown(waitingFile), program)
	if err != nil {
		return err
	}
	// A first-level bash whose input is a socket takes itself for a remote shell, and skips BASH_ENV.
	s.commandEnv = s.commandEnv.With("BASH_ENV="+server.shown(hookFile), "SHLVL=1")
	return server.write(hookFile, fmt.Sprintf(hookScript, quoted...))
}

func (s *sandbox) serveTicket(ctx context.Context, c call) (shim.Reply, error) {
	if len(c.Args) != 3 {
		return shim.Reply{}, errors.New("no command to look for")
	}
	found := s.tickets.find(c.Args[2], s.running.inScript(c.Args[2]))
	switch {
	case found != nil && found.needs.Place == core.Inside:
		// This ticket only has a hint for the agent, and the shell goes on with its command.
		if s.tickets.remove(found) {
			fmt.Fprintln(c.stderr, "veglia:", found.needs.Hint)
		}
		return shim.Reply{Status: 1}, nil
	case c.Args[1] == "has" && found != nil:
		return shim.Reply{}, nil
	case c.Args[1] == "has":
		return shim.Reply{Status: 1}, nil
	case !s.tickets.remove(found):
		return shim.Reply{}, errors.New("this command was allowed once, and has run already")
	case found.needs.Place == core.ReadOutside:
		return s.readOutside(ctx, c, *found)
	}
	return s.runOutside(ctx, c, found.action)
}

func (t *tickets) issue(action core.Action, needs core.Needs) (withdraw func(), _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := os.WriteFile(t.waitingFile, nil, 0o600); err != nil {
		return nil, err
	}
	issued := &ticket{action, needs}
	t.waiting = append(t.waiting, issued)
	return func() { t.remove(issued) }, nil
}

// remove reports whether the ticket was still waiting.
func (t *tickets) remove(used *ticket) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := slices.Index(t.waiting, used)
	if at < 0 {
		return false
	}
	if t.waiting = slices.Delete(t.waiting, at, at+1); len(t.waiting) == 0 {
		// If the file stays, commands only take a little longer.
		_ = os.Remove(t.waitingFile)
	}
	return true
}

// find gives the ticket with the longest command that a shell's script holds, or nil. Each agent wraps and quotes a
// command in its own way, so the comparison is loose. It decides only which shell gets the output.
// admitted is the command in the script that was allowed to run inside, if any. No ticket for a part of it fits.
func (t *tickets) find(script, admitted string) (found *ticket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	script, admitted = unquoted(script), unquoted(admitted)
	longest := 0
	for _, waiting := range t.waiting {
		// Gemini CLI takes a command out of the bash -c that the model put around it.
		command := shellPrefix().ReplaceAllString(unquoted(waiting.action.Command), "")
		isPart := admitted != unquoted(waiting.action.Command) && strings.Contains(admitted, command)
		if len(command) > longest && strings.Contains(script, command) && !isPart {
			found, longest = waiting, len(command)
		}
	}
	return found
}

// unquoted drops quotes and spaces, and the empty input that an agent may add in the middle of a pipeline.
func unquoted(script string) string {
	script = strings.Map(func(char rune) rune {
		if strings.ContainsRune("'\"\\ \t\r\n", char) {
			return -1
		}
		return char
	}, script)
	return strings.ReplaceAll(script, "</dev/null", "")
}
