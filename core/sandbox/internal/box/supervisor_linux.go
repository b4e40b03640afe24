package box

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// supervisor makes some system calls in place of a box's programs. It never lets a call go on after looking at it,
// since another thread could change the path meanwhile. Landlock holds the supervisor as it does the programs, so a
// mistake here cannot open anything outside the box.
type supervisor struct {
	notifications handle
	rules         *mountRules
	// socket is the path to which the shims are connected.
	socket string
}

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id        uint64
	thread, _ uint32
	number, _ uint32
	_         uint64
	arguments [6]uint64
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id     uint64
	result int64
	errno  int32
	_      uint32
}

// handover is the kernel's struct seccomp_notif_addfd.
type handover struct {
	id                  uint64
	_, source, _, flags uint32
}

func (s supervisor) serve() {
	// This only makes calls quicker, where the kernel has it.
	_ = unix.IoctlSetInt(int(s.notifications), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS,
		unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	var waiting atomic.Int32
	s.receive(&waiting)
}

// receive answers calls on the thread that they wake, which is quickest. One may take long, as opening a named pipe
// does, so another receiver always waits meanwhile.
func (s supervisor) receive(waiting *atomic.Int32) {
	const enough = 2
	for waiting.Load() < enough {
		var call notification
		waiting.Add(1)
		_, err := s.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call))
		if waiting.Add(-1) == 0 {
			go s.receive(waiting)
		}
		if err == nil {
			s.answer(call)
		} else if !errors.Is(err, unix.ENOENT) {
			// The box's programs would wait for ever. ENOENT only says that one was killed meanwhile.
			fmt.Fprintln(os.Stderr, "veglia: seccomp:", err)
			syscall.Exit(1)
		}
	}
}

func (s supervisor) control(request uintptr, argument unsafe.Pointer) (int64, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s.notifications), request, uintptr(argument))
		if errno == 0 {
			return int64(result), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

func (s supervisor) answer(call notification) {
	if older, isOlder := olderCalls[runtime.GOARCH][call.number]; isOlder {
		call.number, call.arguments = older.newer, older.arguments(call.arguments)
	}
	file := fileCall{caller(call.thread), s.rules, call.arguments}
	reply := response{id: call.id}
	var err error
	switch call.number {
	case unix.SYS_SOCKET:
		reply.result, err = s.handOver(call.id, unix.O_CLOEXEC, s.connect)
	case unix.SYS_OPENAT:
		reply.result, err = s.handOver(call.id, uint32(file.flags(2)&unix.O_CLOEXEC), file.open)
	default:
		err = changingCalls[call.number](file)
	}
	if err != nil {
		errno, _ := errors.AsType[unix.Errno](err)
		reply.errno = -int32(cmp.Or(errno, unix.EACCES))
	}
	_, _ = s.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) // The caller may have been killed.
}

// handOver gives the caller a file, and returns its number there. The kernel could answer the call at the same time,
// but if a signal interrupted that, the caller would get descriptor 0.
func (s supervisor) handOver(id uint64, flags uint32, open func() (handle, error)) (int64, error) {
	file, err := open()
	if err != nil {
		return 0, err
	}
	defer file.close()
	return s.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD,
		unsafe.Pointer(&handover{id: id, source: uint32(file), flags: flags}))
}

func (s supervisor) connect() (handle, error) {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	if err := unix.Connect(socket, &unix.SockaddrUnix{Name: s.socket}); err != nil {
		unix.Close(socket)
		return 0, err
	}
	return handle(socket), nil
}
