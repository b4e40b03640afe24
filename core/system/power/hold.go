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

// holdPatience is how long a holder has to start, and to end.
const holdPatience = 30 * time.Second

// holdWith starts a program that keeps the machine awake while its child lives. That child is cat
// on a pipe from this process, so both end with it, also after kill -9.
func holdWith(ctx context.Context, name string, args ...string) (release func(), err error) {
	var complaint bytes.Buffer
	command := exec.Command(name, append(args, "cat")...)
	command.Stderr, command.WaitDelay = &complaint, time.Second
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
		defer time.AfterFunc(holdPatience, func() { _ = command.Process.Kill() }).Stop()
		return command.Wait()
	}
	ctx, cancel := context.WithTimeout(ctx, holdPatience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { out.Close() })()

	// The echo shows that cat runs, which it does only once the hold was granted.
	echo := []byte{'\n'}
	_, _ = in.Write(echo)
	if _, err := io.ReadFull(out, echo); err != nil {
		err = cmp.Or(end(), err)
		return nil, program.Failure(command, err, complaint.Bytes())
	}
	return func() { _ = end() }, nil
}
