package disk

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// gitTimeLimit bounds one question to git, during which the agent waits for its verdict.
const gitTimeLimit = 3 * time.Second

// Repo is the repository that git finds from a folder.
type Repo struct {
	// Root is the top of the working tree. It is empty outside any.
	Root string
	// Bare says that git would take its settings from a folder that is not named .git. An agent that may only edit
	// files could have made that folder, and settings can run programs.
	Bare bool
}

// FindRepo looks upward from dir, a real path.
func FindRepo(dir string) Repo {
	for {
		has := func(name string) bool { return paths.HasEntry(dir + separator + name) }
		parent := filepath.Dir(dir)
		switch {
		case has(".git"):
			return Repo{Root: dir}
		case filepath.Base(dir) != ".git" && has("HEAD") && (has("refs") || has("commondir")):
			return Repo{Bare: true}
		case parent == dir:
			return Repo{}
		default:
			dir = parent
		}
	}
}

// AskGit runs a git command that only reads, in dir, and splits its output at each NUL. Empty fields are kept.
func AskGit(dir string, args ...string) (fields []string, ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeLimit)
	defer cancel()
	output, err := git.Query(ctx, dir, args...)
	if err != nil {
		return nil, false
	}
	return strings.Split(output, "\x00"), true
}
