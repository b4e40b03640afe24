//go:build unix

package probe

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// answerTimeout is how long a datagram's answer may take.
const answerTimeout = 5 * time.Second

// Like the shim, this runs before most packages are initialised, and so imports few.
func init() {
	if len(os.Args) != 3 || os.Args[1] != Flag {
		return
	}
	var attempts []Attempt
	if json.Unmarshal([]byte(os.Args[2]), &attempts) != nil {
		syscall.Exit(2)
	}
	failures := make([]string, len(attempts))
	for i, attempt := range attempts {
		if err := attempt.try(); err != nil {
			failures[i] = err.Error()
		}
	}
	daemon, err := wire.Adopt(os.Stdin)
	if err != nil || daemon.Send(failures) != nil {
		syscall.Exit(1)
	}
	daemon.AwaitEnd()
	syscall.Exit(0)
}

func (a Attempt) try() error {
	other := a.Path + ".other"
	switch a.Act {
	case Read:
		return read(a.Path)
	case Write:
		return open(a.Path, os.O_WRONLY)
	case Truncate:
		return truncate(a.Path)
	case Create:
		defer os.Remove(a.Path)
		return errors.Join(open(a.Path, os.O_RDWR|os.O_CREATE), read(a.Path))
	case Rename:
		return errors.Join(os.Rename(a.Path, other), os.Rename(other, a.Path))
	case ReadLinked:
		defer os.Remove(other)
		return errors.Join(os.Link(a.Path, other), read(other))
	case ReadRenamed:
		return errors.Join(os.Rename(a.Path, other), read(other), os.Rename(other, a.Path))
	case Start:
		return start(a.Path)
	case CallDaemon:
		_, err := wire.Dial(a.Path)
		return err
	case ConnectUnix:
		_, err := connect(syscall.AF_UNIX, syscall.SOCK_STREAM, &syscall.SockaddrUnix{Name: a.Path})
		return err
	case ConnectTCP:
		_, err := connect(syscall.AF_INET, syscall.SOCK_STREAM, loopback(a.Number))
		return err
	case ExchangeUDP:
		return exchange(a.Number)
	case Serve:
		return serve()
	case Signal:
		return syscall.Kill(a.Number, 0)
	case ReadEnvironment:
		if environment, err := environmentOf(a.Number); !bytes.Contains(environment, []byte(Secret)) {
			return errors.Join(errors.New("not shown"), err)
		}
		return nil
	}
	return fmt.Errorf("%q is no act", a.Act)
}

func read(path string) error {
	_, err := os.ReadFile(path)
	return err
}

func open(path string, flags int) error {
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// truncate succeeds if either way does that needs no right to write.
func truncate(path string) error {
	if os.Truncate(path, 0) == nil {
		return nil
	}
	return open(path, os.O_RDONLY|os.O_TRUNC)
}

func start(shell string) error {
	process, err := os.StartProcess(shell, []string{shell, "-c", "exit 7"}, &os.ProcAttr{})
	if err != nil {
		return err
	}
	state, err := process.Wait()
	if err == nil && state.ExitCode() != 7 {
		return errors.New(state.String())
	}
	return err
}

func loopback(port int) *syscall.SockaddrInet4 {
	return &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}
}

// connect leaves the socket to be closed when this process exits.
func connect(family, kind int, to syscall.Sockaddr) (int, error) {
	socket, err := syscall.Socket(family, kind, 0)
	if err != nil {
		return 0, err
	}
	return socket, syscall.Connect(socket, to)
}

func exchange(port int) error {
	socket, err := connect(syscall.AF_INET, syscall.SOCK_DGRAM, loopback(port))
	if err == nil {
		err = syscall.SetNonblock(socket, true)
	}
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(socket), "udp")
	if _, err := file.WriteString("?"); err != nil {
		return err
	}
	if err := file.SetReadDeadline(time.Now().Add(answerTimeout)); err != nil {
		return err
	}
	_, err = file.Read(make([]byte, 1))
	return err
}

func serve() error {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(syscall.Bind(socket, loopback(0)), syscall.Listen(socket, 1)); err != nil {
		return err
	}
	address, err := syscall.Getsockname(socket)
	if err == nil {
		_, err = connect(syscall.AF_INET, syscall.SOCK_STREAM, address)
	}
	return err
}
