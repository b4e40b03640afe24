package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// divertShells puts a shim over every shell in the agent box, so that no setting can lead the agent to a real one. Git
// gets one too, since it runs whatever a repository's settings name.
func (s *sandbox) divertShells() error {
	folders := append(s.safePath(), "/bin", "/usr/bin", "/usr/local/bin")
	for _, name := range append([]string{"git"}, shim.Shells...) {
		var program string
		for _, folder := range folders {
			resolved, _ := resolve(folder)
			path := filepath.Join(resolved, name)
			if _, err := os.Stat(path); err != nil || !showsMachine(s.agentLayout.deciding(path)) {
				continue
			}
			if program == "" {
				program = path
			}
			s.cover(path)
		}
		if program == "" {
			continue
		}
		if err := s.divert(name, program); err != nil {
			return err
		}
	}
	return nil
}

func (s *sandbox) divert(name, program string) error {
	findReal, err := s.keepReal(name, program)
	if err != nil {
		return err
	}
	_, err = s.agentShims.offer(name, func(ctx context.Context, c call) (shim.Reply, error) {
		switch {
		case name != "git" && s.isLauncher(c.Args):
			kept, err := findReal()
			return shim.Reply{Exec: kept}, err
		case name != "git" && len(c.Args) == 3 && c.Args[1] == "-c" && slices.Contains(s.spec.Setup.Helpers, c.Args[2]):
			return s.runHelper(ctx, c, program)
		}
		return s.runCommand(ctx, c, program)
	})
	return err
}

// isLauncher reports whether a shell was started to run a script that is installed on the machine, as the agent's
// program itself may be. That is no command of the model's, which comes after -c, and no file of the run's.
func (s *sandbox) isLauncher(args []string) bool {
	// The first line of a script may give its shell one option, such as -e.
	for _, arg := range args[1:min(3, len(args))] {
		if filepath.IsAbs(arg) {
			resolved, _ := resolve(arg)
			mount := s.agentLayout.deciding(resolved)
			return paths.ExistsItself(resolved) && showsMachine(mount) && mount.Kind == box.ReadOnly &&
				!s.mayBeRunsFile(arg)
		}
		if !slices.Contains([]string{"-", "--", "-e", "-u", "-eu", "-ue", "-p"}, arg) {
			return false
		}
	}
	return false
}

// runCommand runs a program of the agent's in the command box.
func (s *sandbox) runCommand(ctx context.Context, c call, program string) (shim.Reply, error) {
	env := s.commandEnv.With(environ.FromAgent(c.Env)...)
	return c.runIn(ctx, s.commands, wire.Command{Path: program, Args: c.Args, Env: wire.Words(env), Dir: s.dirOf(c)})
}

// dirOf gives the folder in which a call's command starts. The agent's own temporary folder is not in the command box.
func (s *sandbox) dirOf(c call) string {
	if paths.Within(s.AgentTemp(), c.Dir) {
		return s.seen(tempPath)
	}
	return c.Dir
}
