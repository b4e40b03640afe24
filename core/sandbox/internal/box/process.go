package box

import (
	"context"
	"os"

	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// statusKilled is the exit status of a program that got SIGKILL, as every program does when its box ends.
const statusKilled = 128 + 9

// Process is a program that was started in a box.
type Process struct {
	pid     int
	replies *wire.Conn
	done    chan struct{}
	// status is set before done is closed.
	status int
}

func (b *Box) start(order request, files ...*os.File) (*Process, error) {
	replies, answer, err := b.call(order, files...)
	if err != nil {
		return nil, err
	}
	started := &Process{pid: answer.PID, replies: replies, done: make(chan struct{})}
	go func() {
		defer close(started.done)
		defer replies.Close()
		var exit reply
		if _, err := replies.Receive(&exit); err != nil {
			exit.Status = statusKilled
		}
		started.status = exit.Status
	}()
	return started, nil
}

// PID is the program's number, as its box sees it.
func (p *Process) PID() int { return p.pid }

// Done is closed once the program has exited, or was given up by Wait. What it left in the background goes on.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait gives the program's exit status, as a shell would. If ctx ends first, Wait returns at once, and the program's
// process group gets SIGTERM and a second later SIGKILL.
func (p *Process) Wait(ctx context.Context) int {
	defer context.AfterFunc(ctx, p.replies.Close)()
	<-p.done
	return p.status
}
