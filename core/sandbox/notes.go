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

// notesHook adds the sandbox's notes to the error output of an agent's command: at its end, and at its start those that
// came since the last one. It starts a shim only while notesFile exists. It acts only in the outermost shell, which
// leads a process group: a shell with a trap no longer becomes its last command, and scripts may count on that.
const notesHook = `if [ "$SHLVL" = 2 ] && [ -n "${BASH_EXECUTION_STRING-}" ] && kill -0 -- "-$$" 2>/dev/null; then
	%[1]s
	trap %[2]s EXIT
fi
`

const notesFile = "notes"

func (s *sandbox) offerNotes() error {
	server := s.commandShims
	s.notes.Changed = func(areWaiting bool) {
		// Without the file, the client's own error is all that the agent gets. If it stays, commands take a little
		// longer.
		if areWaiting {
			_ = server.write(notesFile, "")
		} else {
			_ = os.Remove(filepath.Join(server.folder, notesFile))
		}
	}
	program, err := server.offer(shim.OwnPrefix+"notes", s.serveNotes)
	if err != nil {
		return err
	}
	words, err := shellWords(server.shown(notesFile), program)
	if err != nil {
		return err
	}
	tell := fmt.Sprintf(`[ ! -e %s ] || %s "$BASH_EXECUTION_STRING" || :`, words...)
	if words, err = shellWords("{ set +x; } 2>/dev/null; " + tell); err != nil {
		return err
	}
	return server.addTo(hookFile, fmt.Sprintf(notesHook, tell, words[0]))
}

// serveNotes prints the notes only for a command of the model's. Agents also run shells whose output nobody reads.
func (s *sandbox) serveNotes(_ context.Context, c call) (shim.Reply, error) {
	if len(c.Args) != 2 || s.running.inScript(c.Args[1]) == "" {
		return shim.Reply{}, nil
	}
	// The shim prints them, so that a full pipe holds up nothing here.
	return shim.Reply{Error: strings.Join(s.notes.Take(), "\nveglia: ")}, nil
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
