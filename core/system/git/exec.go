package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// The limits of one call of git.
const (
	timeLimit   = 20 * time.Second
	outputLimit = 64 << 20
	stderrLimit = 4 << 10
	// pipeTimeLimit is how long a child of git may keep the output open after git has ended.
	pipeTimeLimit = time.Second
)

// ErrTooMuchOutput says that git printed more than this package holds in memory.
var ErrTooMuchOutput = errors.New("too much output")

// safeOptions come before every subcommand, and override every config file.
var safeOptions = []string{
	"--no-pager",
	// These three would start a program that the repository names.
	"-c", "core.fsmonitor=",
	"-c", "core.hooksPath=" + os.DevNull,
	"-c", "log.showSignature=false",
	// An agent that may only edit files can still lay out a bare repository, with settings of its choice.
	"-c", "safe.bareRepository=explicit",
	// Otherwise git diff writes the index, even when optional locks are off.
	"-c", "diff.autoRefreshIndex=false",
	// Otherwise a diff made in a subfolder leaves out the files above it, and shortens the other paths.
	"-c", "diff.relative=false",
}

// safeVariables are in the environment of every call.
var safeVariables = []string{
	// git status does not lock the index to refresh it, which could make the agent's own git fail.
	"GIT_OPTIONAL_LOCKS=0",
	// A partial clone does not fetch what it lacks. Older versions of git know only the second variable, which unlike
	// protocol.allow cannot be overridden by the repository's settings.
	"GIT_NO_LAZY_FETCH=1",
	"GIT_ALLOW_PROTOCOL=none",
	"GIT_TERMINAL_PROMPT=0",
	"LC_ALL=C",
}

// inheritedVariables are all that git gets of our environment: what it needs to start, and to find the owner's
// settings. The rest may hold secrets or, like GIT_DIR, point git at another repository.
var inheritedVariables = []string{
	"PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
	"DEVELOPER_DIR", "TMPDIR", // macOS
	"USERPROFILE", "HOMEDRIVE", "HOMEPATH", "SYSTEMROOT", // Windows
}

// diffCommands are the subcommands that can start an external diff or a textconv program.
var diffCommands = []string{"log", "show", "whatchanged", "diff", "diff-tree", "diff-index", "diff-files"}

// workingTreeCommands are the subcommands that start git in each submodule, to learn whether its working files have
// changed. That git would run the filters in the submodule's settings, which isolate does not replace.
var workingTreeCommands = []string{"status", "diff", "diff-index", "diff-files"}

// Query starts git in dir, with all of this package's precautions, and returns what it prints. args begin with a
// subcommand that only reads. It is for questions that Repo has no method for. Uncommitted changes inside a submodule
// are not seen.
func Query(ctx context.Context, dir string, args ...string) (string, error) {
	return call{args: args}.output(ctx, dir)
}

// QueryWith is Query with some lines as git's input.
func QueryWith(ctx context.Context, dir string, input []string, args ...string) (string, error) {
	return call{args: args, input: input}.output(ctx, dir)
}

// call is one use of the git program.
type call struct {
	// args begin with the subcommand.
	args []string
	// input are the lines of its standard input.
	input []string
	// mayFindNothing makes exit status 1 an empty answer and no error.
	mayFindNothing bool
	// environ is the owner's environment, by default this process's. variables are added to what git gets of it.
	environ, variables []string
}

// output is the only place in which git is started.
func (c call) output(ctx context.Context, dir string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	env := c.environment()
	if needsIsolation(c.args) {
		folder, err := os.MkdirTemp("", "veglia-git-")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(folder)
		isolated, err := isolate(ctx, c.environ, dir, folder)
		if err != nil {
			return "", err
		}
		env = append(env, isolated...)
	}
	stdout := &limitedBuffer{limit: outputLimit, onOverflow: cancel}
	stderr := &limitedBuffer{limit: stderrLimit}
	command := exec.CommandContext(ctx, "git", c.commandLine(dir)...)
	command.Env, command.Stdout, command.Stderr = env, stdout, stderr
	command.WaitDelay = pipeTimeLimit
	if len(c.input) > 0 {
		command.Stdin = strings.NewReader(strings.Join(c.input, "\n") + "\n")
	}

	err := command.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case stdout.overflowed:
		err = ErrTooMuchOutput
	case err == nil:
		return string(stdout.data), nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case exited && c.mayFindNothing && exit.ExitCode() == 1:
		return "", nil
	case exited:
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.data))
	}
	return "", fmt.Errorf("git %s: %w", c.args[0], err)
}

func (c call) commandLine(dir string) []string {
	line := slices.Concat(safeOptions, []string{"-C", dir, c.args[0]})
	if slices.Contains(diffCommands, c.args[0]) {
		line = append(line, "--no-ext-diff", "--no-textconv")
	}
	if slices.Contains(workingTreeCommands, c.args[0]) {
		line = append(line, "--ignore-submodules=dirty")
	}
	return append(line, c.args[1:]...)
}

func (c call) environment() []string {
	environ := slices.Clone(c.environ)
	if environ == nil {
		environ = os.Environ()
	}
	inherited := slices.DeleteFunc(environ, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(inheritedVariables, strings.ToUpper(name))
	})
	return slices.Concat(inherited, safeVariables, c.variables)
}

// limitedBuffer keeps the first limit bytes that are written to it, and discards the rest.
type limitedBuffer struct {
	limit      int
	onOverflow func()

	data       []byte
	overflowed bool
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	room := b.limit - len(b.data)
	b.data = append(b.data, p[:min(len(p), room)]...)
	if len(p) <= room {
		return len(p), nil
	}
	b.overflowed = true
	if b.onOverflow != nil {
		b.onOverflow()
	}
	return len(p), nil
}
