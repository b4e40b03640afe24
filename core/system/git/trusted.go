package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// locatingVariables would point git at another repository, or another part of one.
var locatingVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
}

// trustedOptions keep git from starting hooks, which would run an agent's code with the owner's rights, and from
// leaving work in the background.
var trustedOptions = []string{
	"--no-pager", "--no-replace-objects", "--literal-pathspecs",
	"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "log.showSignature=false",
	"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "submodule.recurse=false",
}

// Trusted runs git in a repository whose settings only the owner or Veglia can have written. Unlike Query it may write,
// run the owner's filters and signing program, and reach a remote with the owner's login. It never asks for anything.
type Trusted struct {
	Dir string
	// Environ is the owner's environment. Variables are added to it, and may say where the repository is.
	Environ, Variables []string
}

// Error is a call of git that ended with a status other than 0.
type Error struct {
	Subcommand string
	Status     int
	// Said is git's error output. It can quote a remote's URL with its login.
	Said string
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Subcommand, e.Said) }

// HasStatus reports whether an error is git's exit with that status.
func HasStatus(err error, status int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Status == status
}

// With adds variables.
func (t Trusted) With(variables ...string) Trusted {
	t.Variables = slices.Concat(t.Variables, variables)
	return t
}

// Line is Output without the last line break.
func (t Trusted) Line(ctx context.Context, args ...string) (string, error) {
	output, err := t.Output(ctx, "", args...)
	return strings.TrimSuffix(output, "\n"), err
}

// Output gives what git prints, also if it fails.
func (t Trusted) Output(ctx context.Context, input string, args ...string) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stdout := &limitedBuffer{limit: outputLimit, onOverflow: cancel}
	err := t.Stream(ctx, strings.NewReader(input), stdout, args...)
	if stdout.overflowed {
		return "", ErrTooMuchOutput
	}
	return string(stdout.data), err
}

// Stream runs git until it or ctx ends. The arguments may begin with pairs of -c and a setting.
func (t Trusted) Stream(ctx context.Context, input io.Reader, output io.Writer, args ...string) error {
	stderr := &limitedBuffer{limit: stderrLimit}
	command := exec.CommandContext(ctx, "git", slices.Concat(trustedOptions, args)...)
	command.Dir, command.Env, command.WaitDelay = t.Dir, t.environment(), pipeTimeLimit
	command.Stdin, command.Stdout, command.Stderr = input, output, stderr
	detach(command)
	err := command.Run()
	for len(args) > 2 && (args[0] == "-c" || args[0] == "--config-env") {
		args = args[2:]
	}
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		// A helper that git started, such as a shared SSH connection, may keep the output open.
		return nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case exited:
		return &Error{Subcommand: args[0], Status: exit.ExitCode(), Said: string(bytes.TrimSpace(stderr.data))}
	}
	return fmt.Errorf("git %s: %w", args[0], err)
}

func (t Trusted) environment() []string {
	inherited := slices.DeleteFunc(slices.Clone(t.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(locatingVariables, name)
	})
	return slices.Concat(inherited, []string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C"}, t.Variables)
}
