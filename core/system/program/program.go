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

// patience bounds one command. Stopping a service waits for its runs to end.
const patience = 2 * time.Minute

// Run finds a program on the PATH, and gives what it printed. A failure quotes that too.
func Run(ctx context.Context, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	command := exec.CommandContext(ctx, name, args...)
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput()
	if err != nil {
		err = Failure(command, err, output)
	}
	return strings.TrimSpace(string(output)), err
}

// Failure names a command and its cause, in the program's own words if it gave any.
func Failure(command *exec.Cmd, cause error, output []byte) error {
	if output = bytes.TrimSpace(output); len(output) > 0 {
		return fmt.Errorf("%s: %s (%w)", strings.Join(command.Args, " "), output, cause)
	}
	return fmt.Errorf("%s: %w", strings.Join(command.Args, " "), cause)
}
