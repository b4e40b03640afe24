// Package gitdoor lets a sandbox's git reach the repository's remotes, with no credential inside.
//
// Inside, each remote has a remote helper (see gitremote-helpers(7)), which is a shim. Door.Serve answers for it. What
// needs the owner's login is done by git outside, in a gate: an empty bare repository with the owner's settings as they
// were before the run. For a fetch the gate borrows the repository's objects, and for a push it gets a copy of those
// that it needs. It has none of the repository's hooks or settings, and only programs inside the sandbox write to the
// repository.
package gitdoor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/repos"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// Helper is the remote helper's name, as in remote.NAME.vcs.
const Helper = "veglia"

// maxOutput bounds what is read of a program's output.
const maxOutput = 128 << 20

// ErrOtherAddress says that an address is none of the repository's remotes.
var ErrOtherAddress = errors.New("only the remotes that this repository had when the run began are reached with the " +
	"owner's login")

// Command is a program to run. Its first argument is the name of one on the PATH, and a nil stream is the null device.
type Command struct {
	Args []string
	// Env and Dir are given only outside.
	Env                   []string
	Dir                   string
	Stdin, Stdout, Stderr *os.File
}

// Runner runs a command to its end, and fails unless its status is zero.
type Runner func(context.Context, Command) error

// Caller is the git that started a helper.
type Caller struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Run runs a command in the sandbox, with the caller's folder and variables.
	Run Runner
}

// Options are what a door needs from its sandbox.
type Options struct {
	Doors core.Doors
	// Folder is where gates are made. The run cannot see it.
	Folder string
	// Dir is the job's folder.
	Dir string
	// Copy is the private copy that Dir is in.
	Copy core.CopyPlace
	// Home is the owner's home folder.
	Home string
	// Outside runs a command with the owner's rights.
	Outside Runner
	// IsRunsFile reports whether the run can change what an absolute path leads to.
	IsRunsFile func(path string) bool
}

// Door serves the remote helpers of one sandbox.
type Door struct {
	Options
	repositories []*repository
	// hasPublished says that a run's commits were pushed from a private copy.
	hasPublished atomic.Bool
}

// repository is one that has remotes. In a private copy, its settings are those of the owner's.
type repository struct {
	repos.Repository
	addresses []address

	mu sync.Mutex
	// uploads are the paths of the large files that go with the next push, by their ids.
	uploads map[string]string
}

// New makes the door for the repositories of a snapshot.
func New(options Options, all []repos.Repository) *Door {
	d := &Door{Options: options}
	for _, one := range all {
		if one.HasDoor() && d.find(one.CommonDir) == nil {
			owners := one.Owners()
			one.Settings, one.LFS = owners.Settings, owners.LFS
			served := &repository{Repository: one, addresses: d.addressesOf(owners), uploads: map[string]string{}}
			d.repositories = append(d.repositories, served)
		}
	}
	return d
}

// HasPublished reports whether a run's commits were pushed from a private copy.
func (d *Door) HasPublished() bool { return d.hasPublished.Load() }

func (d *Door) find(commonDir string) *repository {
	at := slices.IndexFunc(d.repositories, func(one *repository) bool { return one.CommonDir == commonDir })
	if at < 0 {
		return nil
	}
	return d.repositories[at]
}

// session is one start of a helper.
type session struct {
	*Door
	ctx    context.Context
	caller Caller
	repo   *repository
	// folder holds the gate and the programs' streams.
	folder string
}

// serve gives a function the session of a caller.
func (d *Door) serve(ctx context.Context, caller Caller, work func(*session) error) (err error) {
	s := &session{Door: d, ctx: ctx, caller: caller}
	if s.folder, err = os.MkdirTemp(d.Folder, "gate"); err != nil {
		return err
	}
	defer os.RemoveAll(s.folder)
	commonDir, err := s.inside("", "sh", "-c", `cd "$(git rev-parse --git-common-dir)" && pwd -P`)
	if err != nil {
		return err
	}
	if s.repo = d.find(strings.TrimSuffix(commonDir, "\n")); s.repo == nil {
		return ErrOtherAddress
	}
	return work(s)
}

// actionOf makes one action of some git commands.
func (s *session) actionOf(commands []string) core.Action {
	action := core.Action{Tool: core.ToolBash, Command: strings.Join(commands, "\n"), Route: core.ThroughDoor}
	if !paths.Within(s.repo.Root, s.Dir) || s.repo.Root == "" {
		// The owner must see that this is about a submodule, or some other repository than the job's.
		action.Dir = cmp.Or(s.repo.Root, s.repo.GitDir)
	}
	return action
}

// permit asks about some git commands. If they are refused, the error has the reason for the agent.
func (s *session) permit(commands []string, published *core.Outgoing) error {
	action := s.actionOf(commands)
	action.Outgoing = published
	permission := s.Doors.Permit(s.ctx, action)
	if permission.Allowed {
		return nil
	}
	s.record(commands, true)
	return fmt.Errorf("%s\n%s", action.Command, permission.Message)
}

func (s *session) record(commands []string, refused bool) {
	for _, command := range commands {
		s.Doors.Record(core.Crossing{Kind: core.CrossedByDoor, Text: command, Refused: refused})
	}
}

// inside runs a program in the sandbox and gives its output. The run can make that say anything.
func (s *session) inside(input string, args ...string) (string, error) {
	output, complaint, err := s.capture(s.caller.Run, Command{Args: args}, input)
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, strings.TrimSpace(complaint))
	}
	return output, nil
}

// capture runs a command, and gives what it printed to those of its streams that are not set. The streams are files,
// since a pipe would be held open by what the command leaves running, such as a shared SSH connection.
func (s *session) capture(run Runner, command Command, input string) (stdout, stderr string, err error) {
	var texts [3]string
	var made [3]*os.File
	for i, stream := range []**os.File{&command.Stdin, &command.Stdout, &command.Stderr} {
		if *stream == nil {
			if made[i], err = s.newFile(); err != nil {
				return "", "", err
			}
			defer made[i].Close()
			*stream = made[i]
		}
	}
	if made[0] != nil {
		if _, err := made[0].WriteAt([]byte(input), 0); err != nil {
			return "", "", err
		}
	}
	err = run(s.ctx, command)
	for i := 1; i < len(made); i++ {
		if made[i] != nil {
			text, readErr := io.ReadAll(io.NewSectionReader(made[i], 0, maxOutput+1))
			if len(text) > maxOutput {
				text, readErr = nil, errors.New("too much output")
			}
			texts[i], err = string(text), errors.Join(err, readErr)
		}
	}
	return texts[1], texts[2], err
}

// newFile gives a file that has no name.
func (s *session) newFile() (*os.File, error) {
	file, err := os.CreateTemp(s.folder, "")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
