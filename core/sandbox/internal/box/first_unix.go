//go:build unix

package box

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// A first process lives as long as its run. Taking over here, before most packages are initialised, keeps it small.
func init() {
	if len(os.Args) != 2 || os.Args[1] != Flag {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, "veglia:", err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// confinement is a Method at work, in the first process.
type confinement interface {
	// restrictThread takes from the calling thread what the box's programs must not have. They start from it.
	restrictThread() error
	add(mount Mount) error
	lift(path string) error
	restore(path string) error
	coldOverlays() []ColdOverlay
}

// unconfined is also the base of the methods that have no mounts to change.
type unconfined struct{}

func (unconfined) restrictThread() error       { return nil }
func (unconfined) add(Mount) error             { return errors.ErrUnsupported }
func (unconfined) lift(string) error           { return nil }
func (unconfined) restore(string) error        { return nil }
func (unconfined) coldOverlays() []ColdOverlay { return nil }

// firstProcess serves the requests of one box.
type firstProcess struct {
	confinement confinement
	children    *children
}

// serve returns when the daemon has closed its socket, and the box's programs have had their time to end.
func serve() error {
	control, err := adoptStdin()
	if err != nil {
		return err
	}
	var first firstProcess
	for {
		var order request
		files, err := control.Receive(&order)
		if err != nil || len(files) == 0 {
			if first.children != nil {
				first.children.endAll()
			}
			return nil
		}
		replies, err := wire.Adopt(files[0])
		if err == nil {
			first.handle(order, files[1:], replies)
		}
		wire.CloseAll(files[1:])
	}
}

// adoptStdin leaves the null device in the socket's place, so that no later file gets the number of standard input.
func adoptStdin() (*wire.Conn, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	socket, err := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.Dup2(int(null.Fd()), 0)
	}
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	return wire.Adopt(os.NewFile(uintptr(socket), "control"))
}

func (f *firstProcess) handle(order request, files []*os.File, replies *wire.Conn) {
	var err error
	var bound []*os.File
	var cold []ColdOverlay
	switch {
	case order.Build != nil && f.children == nil:
		if err = f.build(*order.Build); err == nil {
			cold = f.confinement.coldOverlays()
		}
	case f.children == nil:
		err = errors.New("the box is not built")
	case order.Start != nil:
		f.children.start(launch{command: *order.Start, files: files, attributes: &syscall.SysProcAttr{}}, replies)
		return
	case order.Nest != nil:
		var nested launch
		if nested, err = firstProcessOf(*order.Nest); err == nil {
			nested.files = slices.Concat(files, []*os.File{os.Stdout, os.Stderr})
			f.children.start(nested, replies)
			return
		}
	case order.Listen != nil:
		bound, err = bind(*order.Listen)
		defer wire.CloseAll(bound)
	case order.Callers != nil:
		// Looking at every process takes too long to hold up other requests.
		go func() {
			defer replies.Close()
			_ = replies.Send(reply{Callers: callersOf(*order.Callers)})
		}()
		return
	case order.Add != nil:
		err = f.confinement.add(*order.Add)
	case order.Lift != "":
		err = f.confinement.lift(order.Lift)
	case order.Restore != "":
		err = f.confinement.restore(order.Restore)
	}
	answer := replyTo(err)
	answer.Cold = cold
	// A reply that cannot be sent has nobody waiting for it.
	_ = replies.Send(answer, bound...)
	replies.Close()
}

func (f *firstProcess) build(spec Spec) (err error) {
	f.confinement = unconfined{}
	if spec.Method != Unconfined {
		if f.confinement, err = confine(spec); err != nil {
			return err
		}
	}
	f.children, err = newChildren(f.confinement.restrictThread)
	return err
}

func replyTo(err error) reply {
	if err != nil {
		return reply{Error: err.Error()}
	}
	return reply{}
}

func bind(at address) ([]*os.File, error) {
	parsed, err := netip.ParseAddrPort(at.AddrPort)
	if err != nil {
		return nil, err
	}
	family, kind := unix.AF_INET6, unix.SOCK_STREAM
	var local unix.Sockaddr = &unix.SockaddrInet6{Port: int(parsed.Port()), Addr: parsed.Addr().As16()}
	if parsed.Addr().Is4() {
		family, local = unix.AF_INET, &unix.SockaddrInet4{Port: int(parsed.Port()), Addr: parsed.Addr().As4()}
	}
	if at.Datagrams {
		kind = unix.SOCK_DGRAM
	}
	// No program starts before this request is answered, so none can inherit the socket.
	socket, err := unix.Socket(family, kind, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	if err = unix.Bind(socket, local); err == nil && !at.Datagrams {
		err = unix.Listen(socket, unix.SOMAXCONN)
	}
	if err != nil {
		unix.Close(socket)
		return nil, fmt.Errorf("listen on %s: %w", at.AddrPort, err)
	}
	return []*os.File{os.NewFile(uintptr(socket), at.AddrPort)}, nil
}
