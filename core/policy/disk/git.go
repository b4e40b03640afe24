package disk

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	gitTimeLimit   = 3 * time.Second
	gitOutputLimit = 64 << 20
)

// Repo is the repository that git finds from a folder.
type Repo struct {
	// Root is the top of the working tree. It is empty outside any.
	Root string
	// Bare says that git would take its settings from a folder not named .git. An agent that may
	// only edit files could have made that one, and settings can run programs.
	Bare bool
}

// FindRepo looks upward from dir, a real path.
func FindRepo(dir string) Repo {
	for {
		has := func(name string) bool { return exists(dir + separator + name) }
		switch parent := filepath.Dir(dir); {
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

// Git runs a reading git command in dir and splits its output at NUL. The command gets none of our
// secrets, takes no lock and fetches nothing.
func Git(dir string, args ...string) (fields []string, ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeLimit)
	defer cancel()
	settings := []string{
		"-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit", "-c", "log.showSignature=false",
		"-c", "diff.autoRefreshIndex=false", "-c", "diff.relative=false", "-c", "protocol.allow=never",
	}
	git := exec.CommandContext(ctx, "git", slices.Concat(settings, args)...)
	git.Dir, git.Env = dir, []string{"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1"}
	for _, name := range []string{"PATH", "HOME", "XDG_CONFIG_HOME", "USERPROFILE", "SYSTEMROOT"} {
		git.Env = append(git.Env, name+"="+os.Getenv(name))
	}
	pipe, err := git.StdoutPipe()
	if err != nil || git.Start() != nil {
		return nil, false
	}
	// Closing the pipe ends the read even if a child of git still holds the other end.
	defer context.AfterFunc(ctx, func() { _ = pipe.Close() })()
	output, err := io.ReadAll(io.LimitReader(pipe, gitOutputLimit))
	if len(output) == gitOutputLimit {
		cancel()
	}
	if git.Wait() != nil || err != nil {
		return nil, false
	}
	return strings.Split(string(output), "\x00"), true
}
