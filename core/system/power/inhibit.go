package power

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os/exec"
	"time"

	"github.com/veglia-bot/veglia/core/system/program"
)

// inhibitorTimeout is how long an inhibitor has to start, and to end.
const inhibitorTimeout = 30 * time.Second

// startInhibitor starts a program that keeps the machine awake while its child lives. That child
// is cat, reading a pipe from this process, so both end when this process does, even after kill -9.
func startInhibitor(ctx context.Context, name string, args ...string) (release func(), err error) {
	var stderr bytes.Buffer
	command := exec.Command(name, append(args, "cat")...)
	command.Stderr, command.WaitDelay = &stderr, time.Second
	in, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, err
	}
	end := func() error {
		in.Close()
		defer time.AfterFunc(inhibitorTimeout, func() { _ = command.Process.Kill() }).Stop()
		return command.Wait()
	}
	ctx, cancel := context.WithTimeout(ctx, inhibitorTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { out.Close() })()

	// The echo shows that cat runs, which it does only once the hold was granted.
	echo := []byte{'\n'}
	_, _ = in.Write(echo)
	if _, err := io.ReadFull(out, echo); err != nil {
		err = cmp.Or(end(), err)
		return nil, program.Failure(command, err, stderr.Bytes())
	}
	return func() { _ = end() }, nil
}
