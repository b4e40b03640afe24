package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
)

// hintsHook adds the sandbox's hints to the error output of an agent's command: at its end, and at its start those that
// came since the last one. It starts a shim only while hintsFile exists. It acts only in the outermost shell, which
// leads a process group: a shell with a trap no longer becomes its last command, and scripts may count on that.
const hintsHook = `if [ "$SHLVL" = 2 ] && [ -n "${BASH_EXECUTION_STRING-}" ] && kill -0 -- "-$$" 2>/dev/null; then
	%[1]s
	trap %[2]s EXIT
fi
`

const hintsFile = "hints"

func (s *sandbox) offerHints() error {
	server := s.commandShims
	s.hints.Changed = func(areWaiting bool) {
		// Without the file, the client's own error is all that the agent gets. If it stays, commands take a little
		// longer.
		if areWaiting {
			_ = server.write(hintsFile, "")
		} else {
			_ = os.Remove(filepath.Join(server.folder, hintsFile))
		}
	}
	program, err := server.offer(shim.OwnPrefix+"hints", s.serveHints)
	if err != nil {
		return err
	}
	words, err := shellWords(server.shown(hintsFile), program)
	if err != nil {
		return err
	}
	tell := fmt.Sprintf(`[ ! -e %s ] || %s "$BASH_EXECUTION_STRING" || :`, words...)
	if words, err = shellWords("{ set +x; } 2>/dev/null; " + tell); err != nil {
		return err
	}
	return server.addTo(hookFile, fmt.Sprintf(hintsHook, tell, words[0]))
}

// serveHints prints the hints only for a command of the model's. Agents also run shells whose output nobody reads.
func (s *sandbox) serveHints(_ context.Context, c call) (shim.Reply, error) {
	if len(c.Args) != 2 || s.running.inScript(c.Args[1]) == "" {
		return shim.Reply{}, nil
	}
	// The shim prints them, so that a full pipe holds up nothing here.
	return shim.Reply{Error: strings.Join(s.hints.Take(), "\nveglia: ")}, nil
}

// shellWords quotes each text for bash.
func shellWords(texts ...string) (quoted []any, _ error) {
	for _, text := range texts {
		word, err := syntax.Quote(text, syntax.LangBash)
		if err != nil {
			return nil, err
		}
		quoted = append(quoted, word)
	}
	return quoted, nil
}
