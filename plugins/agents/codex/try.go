package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// oldestVersion is the oldest Codex that the tests are run with.
const oldestVersion = "0.169.0"

const updateAdvice = "Veglia needs Codex " + oldestVersion + " or later: update it, for example with " +
	"`npm install -g @openai/codex@latest` or `brew upgrade codex`"

// tryProgram does what a run does, up to the point where that would give the prompt.
func tryProgram(ctx context.Context, profile sdk.Profile) (version string, err error) {
	printed, err := agentproc.Try(ctx, profile, agentproc.Launch{
		DefaultCommand: defaultCommand, Args: []string{"--version"},
	})
	if err != nil {
		return "", err
	}
	version = strings.TrimPrefix(printed[strings.LastIndex(printed, "\n")+1:], "codex-cli ")
	if err := checkSupported(runtime.GOOS, version); err != nil {
		return version, err
	}

	// An empty folder has no project's settings.
	dir, err := os.MkdirTemp("", "veglia-codex")
	if err != nil {
		return version, err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, agentproc.TryTimeout)
	defer cancel()
	c, err := open(ctx, profile, sdk.Work{Dir: dir, NoTools: true}, agentproc.RefuseAll{})
	if err == nil {
		defer c.close()
		_, err = c.openThread()
		err = c.client.explain(err)
	}
	switch {
	case err == nil || failureOfCall(err) != sdk.FailedOther:
		return version, err
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return version, errNoAnswer
	case !semver.IsValid("v" + version):
		return version, fmt.Errorf("%w; %s", err, updateAdvice)
	}
	return version, err
}

// checkSupported passes a version that it cannot read, since the owner's own script may print anything.
func checkSupported(system, version string) error {
	if system == "windows" {
		return errors.New("on Windows, Codex needs WSL: its commands here are PowerShell, which Veglia's rules " +
			"cannot read; install both Veglia and Codex in WSL")
	}
	if agentproc.IsOlder(version, oldestVersion) {
		return fmt.Errorf("version %s is too old. %s", version, updateAdvice)
	}
	return nil
}
