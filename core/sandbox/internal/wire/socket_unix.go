//go:build unix

package wire

import (
	"cmp"
	"errors"
	"io"
	"os"
	"syscall"
)

// Pair makes a connection. Its other end is for another process to Adopt.
func Pair() (ours *Conn, theirs *os.File, _ error) {
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return newConn(ends[0]), os.NewFile(uintptr(ends[1]), "socket"), nil
}

// ToDaemon is a protocol that no system has. In a box that may make no Unix socket, asking for one of this protocol
// gives one that is connected to the daemon.
const ToDaemon = 0x7665

// Dial connects to the socket at a path. It is for a process that starts no other meanwhile.
func Dial(path string) (*Conn, error) {
	socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if errors.Is(err, syscall.EAFNOSUPPORT) {
		if socket, err = syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, ToDaemon); err == nil {
			return newConn(socket), nil
		}
	}
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	syscall.CloseOnExec(socket)
	if err := syscall.Connect(socket, &syscall.SockaddrUnix{Name: path}); err != nil {
		syscall.Close(socket)
		return nil, &os.PathError{Op: "connect", Path: path, Err: err}
	}
	return newConn(socket), nil
}

// Adopt makes a Conn of a connected socket, and closes the file.
func Adopt(file *os.File) (*Conn, error) {
	defer file.Close()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Dup(int(file.Fd()))
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	syscall.CloseOnExec(socket)
	return newConn(socket), nil
}

func newConn(socket int) *Conn {
	// Go waits for a non-blocking socket without holding a thread. This fails only for a closed descriptor.
	_ = syscall.SetNonblock(socket, true)
	return &Conn{socket: os.NewFile(uintptr(socket), "socket")}
}

func (c *Conn) writeWithFiles(data []byte, files []*os.File) (sent int, _ error) {
	var rights []byte
	if len(files) > 0 {
		descriptors := make([]int, len(files))
		for i, file := range files {
			descriptors[i] = int(file.Fd())
		}
		rights = syscall.UnixRights(descriptors...)
	}
	raw, err := c.socket.SyscallConn()
	if err != nil {
		return 0, err
	}
	var sendErr error
	err = raw.Write(func(socket uintptr) bool {
		sent, sendErr = syscall.SendmsgN(int(socket), data, rights, nil, 0)
		return !errors.Is(sendErr, syscall.EAGAIN)
	})
	return sent, cmp.Or(err, os.NewSyscallError("sendmsg", sendErr))
}

func (c *Conn) readWithFiles(data []byte) (read int, files []*os.File, _ error) {
	raw, err := c.socket.SyscallConn()
	if err != nil {
		return 0, nil, err
	}
	rights := make([]byte, syscall.CmsgSpace(4*maxFiles))
	var readErr error
	err = raw.Read(func(socket uintptr) bool {
		// The lock keeps a program that starts now from inheriting the descriptors.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		var rightsSize int
		read, rightsSize, _, _, readErr = syscall.Recvmsg(int(socket), data, rights, 0)
		if readErr == nil {
			files = filesIn(rights[:rightsSize])
		}
		return !errors.Is(readErr, syscall.EAGAIN)
	})
	if err == nil && readErr == nil && read == 0 {
		err = io.EOF
	}
	return read, files, cmp.Or(err, os.NewSyscallError("recvmsg", readErr))
}

func filesIn(rights []byte) (files []*os.File) {
	// The kernel wrote these messages, so they parse.
	messages, _ := syscall.ParseSocketControlMessage(rights)
	for _, message := range messages {
		descriptors, _ := syscall.ParseUnixRights(&message)
		for _, descriptor := range descriptors {
			syscall.CloseOnExec(descriptor)
			files = append(files, os.NewFile(uintptr(descriptor), "received"))
		}
	}
	return files
}
