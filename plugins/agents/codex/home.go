package codex

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// ownersHome holds the owner's Codex config, rules and login.
func ownersHome(profile sdk.Profile) string {
	return filepath.Clean(cmp.Or(profile.Getenv("CODEX_HOME"), filepath.Join(agentproc.Home(profile), ".codex")))
}

// mirrorName is the folder in the owner's home that homeForRuns makes.
const mirrorName = "veglia"

// environmentsFile names other machines, or programs, that Codex runs its commands through.
const environmentsFile = "environments.toml"

// homeForRuns gives a CODEX_HOME to run in, or "" when the owner's will do.
//
// A command that one of the owner's rules allows is never asked about, nor is the program of an environment, and no
// key turns either off. So with those, Codex runs in a folder of links to everything else. The folder stays, because
// Codex remembers its conversations by path.
func homeForRuns(home string) (string, error) {
	// Codex itself says so if it cannot read this file.
	environments, _ := agentproc.ReadSettings(filepath.Join(home, environmentsFile))
	if len(ruleFiles(home)) == 0 && len(environments) == 0 {
		return "", nil
	}
	mirror := filepath.Join(home, mirrorName)
	problems := errors.Join(os.MkdirAll(mirror, 0o700), os.MkdirAll(filepath.Join(home, "sessions"), 0o700))
	// A run could have put settings of its own in place of the link.
	if config := filepath.Join(mirror, "config.toml"); paths.HasEntry(config) &&
		!paths.SameFile(config, filepath.Join(home, "config.toml")) {
		problems = errors.Join(problems, os.Remove(config))
	}
	entries, err := os.ReadDir(home)
	problems = errors.Join(problems, err)
	for _, entry := range entries {
		// A database and its journal must be side by side, so the mirror has its own.
		name := entry.Name()
		if slices.Contains([]string{"rules", environmentsFile, mirrorName, "tmp"}, name) ||
			strings.Contains(name, ".sqlite") {
			continue
		}
		if err := os.Symlink(filepath.Join("..", name), filepath.Join(mirror, name)); !errors.Is(err, fs.ErrExist) {
			problems = errors.Join(problems, err)
		}
	}
	if err := os.Remove(filepath.Join(mirror, environmentsFile)); !errors.Is(err, fs.ErrNotExist) {
		problems = errors.Join(problems, err)
	}
	if found := ruleFiles(mirror); len(found) > 0 {
		problems = errors.Join(problems, fmt.Errorf("%s must not exist", found[0]))
	}
	if problems != nil {
		return "", fmt.Errorf("cannot keep Codex's allow rules and environments out of the run: %w; "+
			"give the profile a CODEX_HOME with no rules folder and no environments.toml", problems)
	}
	return mirror, nil
}

func ruleFiles(folder string) []string {
	return agentproc.FilesIn(filepath.Join(folder, "rules"), ".rules")
}
