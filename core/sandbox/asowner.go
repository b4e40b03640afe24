package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/gitdoor"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// runAsOwner runs one of the owner's programs with the owner's login, in a folder of the sandbox's own.
func (s *sandbox) runAsOwner(ctx context.Context, command gitdoor.Command) error {
	env := environ.WithoutAgentKeys(s.owner.env, s.spec.Setup).With("PATH=" + environ.JoinPath(s.safePath()))
	command.Env = env.With(command.Env...)
	return s.runToEnd(ctx, s.outside, command)
}

// askAsOwner gives the output of one of the owner's programs.
func (s *sandbox) askAsOwner(ctx context.Context, args ...string) (string, error) {
	output, err := os.CreateTemp(s.own("gates"), "")
	if err != nil {
		return "", err
	}
	defer output.Close()
	if err := os.Remove(output.Name()); err != nil {
		return "", err
	}
	if err := s.runAsOwner(ctx, gitdoor.Command{Args: args, Dir: s.own("empty"), Stdout: output}); err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.NewSectionReader(output, 0, maxSettingsFile))
	return string(text), err
}

func (s *sandbox) runToEnd(ctx context.Context, place *box.Box, command gitdoor.Command) error {
	program := s.findProgram(command.Args[0])
	if program == "" {
		return fmt.Errorf("%s is not installed", command.Args[0])
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	started, err := place.Start(wire.Command{Path: program, Args: command.Args, Env: command.Env, Dir: command.Dir},
		cmp.Or(command.Stdin, null), cmp.Or(command.Stdout, null), cmp.Or(command.Stderr, null))
	if err != nil {
		return err
	}
	if status := started.Wait(ctx); status != 0 {
		return fmt.Errorf("%s ended with status %d", command.Args[0], status)
	}
	return nil
}
