// Package program runs the system's own short commands.
package program

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// timeout bounds one command. It is long because stopping a service waits for its runs to end.
const timeout = 2 * time.Minute

// Run runs a program from the PATH, and returns what it printed. An error quotes that output too.
func Run(ctx context.Context, name string, args ...string) (string, error) {
	return RunWithInput(ctx, "", name, args...)
}

// RunWithInput is Run with a text for the program's standard input.
func RunWithInput(ctx context.Context, input, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	command := exec.CommandContext(ctx, name, args...)
	command.WaitDelay = time.Second
	if input != "" {
		command.Stdin = strings.NewReader(input)
	}
	output, err := command.CombinedOutput()
	if err != nil {
		err = Failure(command, err, output)
	}
	return strings.TrimSpace(string(output)), err
}

// Failure makes the error for a command that failed. It has the command, its output if any, and the cause.
func Failure(command *exec.Cmd, cause error, output []byte) error {
	if output = bytes.TrimSpace(output); len(output) > 0 {
		return fmt.Errorf("%s: %s (%w)", strings.Join(command.Args, " "), output, cause)
	}
	return fmt.Errorf("%s: %w", strings.Join(command.Args, " "), cause)
}
