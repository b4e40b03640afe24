package box

import (
	"errors"
	"fmt"
	"net/netip"
	"os"

	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// ErrEnded is the error of every call to a box whose first process is gone.
var ErrEnded = errors.New("the sandbox has ended")

// Box is the daemon's handle on a box. Its methods may be called concurrently.
type Box struct {
	control *wire.Conn
	// first is the first process of a nested box.
	first *Process
	cold  []ColdOverlay
}

// New gives an unconfined box. start must run this binary with Flag, and with the socket as its standard input.
func New(start func(socket *os.File) error) (*Box, error) { return build(Spec{}, start) }

// Nest builds another box, whose first process is a child of this one's. Only an unconfined box can do that.
func (b *Box) Nest(spec Spec) (*Box, error) {
	var first *Process
	nested, err := build(spec, func(socket *os.File) (err error) {
		first, err = b.start(request{Nest: &spec}, socket)
		return err
	})
	if err != nil {
		return nil, err
	}
	nested.first = first
	return nested, nil
}

func build(spec Spec, start func(socket *os.File) error) (*Box, error) {
	control, socket, err := wire.Pair()
	if err != nil {
		return nil, err
	}
	built := &Box{control: control}
	err = start(socket)
	socket.Close()
	if err != nil {
		control.Close()
		return nil, err
	}
	replies, answer, err := built.call(request{Build: &spec})
	if err != nil {
		control.Close()
		return nil, err
	}
	replies.Close()
	built.cold = answer.Cold
	return built, nil
}

// ColdOverlays lists the overlays that the system refused as the box was built.
func (b *Box) ColdOverlays() []ColdOverlay { return b.cold }

// Start starts a program in a session of its own. The streams stay open here as well.
func (b *Box) Start(command wire.Command, stdin, stdout, stderr *os.File) (*Process, error) {
	return b.start(request{Start: &command}, stdin, stdout, stderr)
}

// Listen opens a TCP socket in the box's network, for net.FileListener.
func (b *Box) Listen(at netip.AddrPort) (*os.File, error) {
	return b.bind(address{AddrPort: at.String()})
}

// ListenPacket opens a UDP socket in the box's network, for net.FilePacketConn.
func (b *Box) ListenPacket(at netip.AddrPort) (*os.File, error) {
	return b.bind(address{Datagrams: true, AddrPort: at.String()})
}

// Callers gives the command line of the process that has connected from one port to another, and then those of its
// ancestors. It gives none if that process cannot be found. A long line is cut short.
func (b *Box) Callers(from, to uint16) []wire.Words {
	replies, answer, err := b.call(request{Callers: &connection{from, to}})
	if err == nil {
		replies.Close()
	}
	return answer.Callers
}

// Add shows one more of the machine's paths, in a box that is Extensible.
func (b *Box) Add(mount Mount) error { return b.order(request{Add: &mount}) }

// Lift removes the guards that cover a path, until Restore is called for it as often. The other files of a guarded
// folder stay guarded, but new ones can be made beside the path.
func (b *Box) Lift(path string) error { return b.order(request{Lift: path}) }

// Restore undoes one Lift.
func (b *Box) Restore(path string) error { return b.order(request{Restore: path}) }

// End ends the box: its processes get SIGTERM, and a second later SIGKILL. It may be called more than once.
func (b *Box) End() { b.control.Close() }

// Done is closed once a nested box has ended, for whatever reason.
func (b *Box) Done() <-chan struct{} { return b.first.Done() }

// PID is that of a nested box's first process, from which all of the box's others descend.
func (b *Box) PID() int { return b.first.pid }

// Close ends a nested box, and waits for that.
func (b *Box) Close() {
	b.End()
	<-b.Done()
}

func (b *Box) bind(at address) (*os.File, error) {
	replies, answer, err := b.call(request{Listen: &at})
	if err != nil {
		return nil, err
	}
	replies.Close()
	if len(answer.files) != 1 {
		wire.CloseAll(answer.files)
		return nil, fmt.Errorf("no socket for %s", at.AddrPort)
	}
	return answer.files[0], nil
}

func (b *Box) order(order request) error {
	replies, _, err := b.call(order)
	if err == nil {
		replies.Close()
	}
	return err
}

// call sends a request and waits for its first reply. Unless it fails, the caller closes the connection.
func (b *Box) call(order request, files ...*os.File) (_ *wire.Conn, answer reply, _ error) {
	replies, theirs, err := wire.Pair()
	if err != nil {
		return nil, answer, err
	}
	err = b.control.Send(order, append([]*os.File{theirs}, files...)...)
	theirs.Close()
	if err == nil {
		answer.files, err = replies.Receive(&answer)
	}
	switch {
	case err != nil:
		err = fmt.Errorf("%w: %w", ErrEnded, err)
	case answer.Error != "":
		err = errors.New(answer.Error)
	default:
		return replies, answer, nil
	}
	replies.Close()
	return nil, answer, err
}
