package control

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core"
)

// listen makes the socket's folder private before the socket exists. It replaces a socket that a
// killed daemon left, but not one that still answers.
func listen(socket string) (net.Listener, error) {
	folder := filepath.Dir(socket)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	if err := makePrivate(folder); err != nil {
		return nil, err
	}
	if other, err := net.Dial("unix", socket); err == nil {
		other.Close()
		return nil, core.Say("control.in_use").With("Path", socket)
	}
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(socket, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// peerOf gives the process at the other end of a connection, or zero when it cannot be told.
func peerOf(connection net.Conn) (pid int) {
	raw, err := connection.(*net.UnixConn).SyscallConn()
	if err != nil || raw.Control(func(socket uintptr) { pid = peerPID(socket) }) != nil {
		return 0
	}
	return pid
}
