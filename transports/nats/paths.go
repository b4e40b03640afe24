package nats

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// portable gives an assignment its paths as the owner wrote them, for the worker to resolve: ~ is the worker's
// home, Dir is relative to the worker's config, and NotesFile is relative to Dir.
func portable(assignment core.Assignment) core.Assignment {
	if assignment.NotesFile != "" {
		home, _ := os.UserHomeDir()
		if inDir, inside := paths.Below(assignment.Dir, assignment.NotesFile); inside {
			assignment.NotesFile = filepath.ToSlash(inDir)
		} else if inHome, inside := paths.Below(home, assignment.NotesFile); inside {
			assignment.NotesFile = path.Join("~", filepath.ToSlash(inHome))
		}
	}
	// A folder that uses a variable is sent as the daemon expanded it, since no order may read the worker's
	// environment.
	if !strings.Contains(assignment.WrittenDir, "${") {
		assignment.Dir = assignment.WrittenDir
	}
	return assignment
}

// local undoes portable on the worker's machine.
func local(cfg *config.Config, assignment core.Assignment) core.Assignment {
	assignment.Dir = resolve(filepath.Dir(cfg.Path), assignment.Dir)
	if assignment.NotesFile != "" {
		assignment.NotesFile = resolve(assignment.Dir, assignment.NotesFile)
	}
	return assignment
}

func resolve(from, written string) string {
	written = filepath.FromSlash(written)
	if first, rest, _ := strings.Cut(written, string(filepath.Separator)); first == "~" {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(from, written)
}
