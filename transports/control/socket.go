package control

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// socket is an address that a server listens on. It can listen again after its file has been deleted.
type socket struct {
	address string

	mu       sync.Mutex
	listener *net.UnixListener
	// file is what listening created. An abstract address has none.
	file fs.FileInfo
}

// isAbstract reports whether an address is in Linux's abstract namespace, where a socket has no file and so no
// permissions.
func isAbstract(address string) bool { return strings.HasPrefix(address, "@") }

// listen returns a new listener, or nil if callers can still reach the last one.
func (s *socket) listen() (_ net.Listener, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isInPlace() {
		return nil, nil
	}
	if !isAbstract(s.address) {
		if err := prepare(s.address); err != nil {
			return nil, err
		}
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: s.address})
	if err != nil {
		return nil, err
	}
	if !isAbstract(s.address) {
		file, err := os.Lstat(s.address)
		if err = errors.Join(err, os.Chmod(s.address, 0o600)); err != nil {
			listener.Close()
			return nil, err
		}
		s.file = file
	}
	if s.listener != nil {
		s.listener.SetUnlinkOnClose(false)
		s.listener.Close()
	}
	s.listener = listener
	return listener, nil
}

func (s *socket) isInPlace() bool {
	if s.listener == nil || isAbstract(s.address) {
		return s.listener != nil
	}
	file, err := os.Lstat(s.address)
	return err == nil && os.SameFile(file, s.file)
}

// close removes the socket's file, unless that is another server's by now.
func (s *socket) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener != nil {
		s.listener.SetUnlinkOnClose(s.isInPlace())
		s.listener.Close()
	}
}

// prepare makes the socket's folder private before the socket exists. It removes a socket that a killed daemon
// left, but not one that still answers. It does not bring back a data folder that has been deleted.
func prepare(path string) error {
	folder := filepath.Dir(path)
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := makePrivate(folder); err != nil {
		return err
	}
	if other, err := net.Dial("unix", path); err == nil {
		other.Close()
		return core.Say("control.in_use").With("Path", path)
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// peerOf gives the process at the other end of a connection, or zero when that cannot be told.
// On Linux it is also zero for another user on an abstract socket, which is open to all.
func peerOf(connection net.Conn) (pid int) {
	raw, err := connection.(*net.UnixConn).SyscallConn()
	if err != nil || raw.Control(func(socket uintptr) { pid = peerPID(socket) }) != nil {
		return 0
	}
	return pid
}
