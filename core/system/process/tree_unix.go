//go:build unix

package process

import (
	"cmp"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// osTree is the daemon's handle on one reaper and the processes below it.
type osTree struct {
	reaper *exec.Cmd
	mark   mark
	// socket leads to the reaper: see socketFD.
	socket *net.UnixConn
	// stop begins to end the tree.
	stop func()
}

func (t *Tracker) startOSTree(command core.Program) (*osTree, error) {
	program, err := t.self()
	if err != nil {
		return nil, err
	}
	socket, reapersEnd, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer reapersEnd.Close()

	started := &osTree{mark: t.folder.newMark(), socket: socket}
	argv := append([]string{cmp.Or(command.Path, os.Args[0])}, command.Args...)
	started.reaper = &exec.Cmd{
		Path: program,
		Args: append([]string{os.Args[0], reaperFlag, cmp.Or(command.Path, program)}, argv...),
		Env:  append(slices.Clip(command.Env), markVariable+"="+started.mark.String()),
		Dir:  command.Dir, Stdout: command.Stdout, Stderr: command.Stderr,
		ExtraFiles: []*os.File{reapersEnd},
		// With no terminal, Ctrl-C reaches only the daemon, and no tool can wait for a password.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if command.Stdin != nil {
		started.reaper.Stdin = command.Stdin
	}
	if err := started.reaper.Start(); err != nil {
		socket.Close()
		return nil, err
	}
	started.stop = sync.OnceFunc(func() {
		// These calls fail only when the reaper is already gone.
		_ = socket.CloseWrite()
		_ = started.reaper.Process.Signal(syscall.SIGCONT)
		_ = socket.SetReadDeadline(time.Now().Add(2*gracePeriod + killTimeout))
	})
	return started, nil
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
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
	first, theirs := os.NewFile(uintptr(ends[0]), "reaper"), os.NewFile(uintptr(ends[1]), "daemon")
	defer first.Close()
	connection, err := net.FileConn(first)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return connection.(*net.UnixConn), theirs, nil
}

// resume lets the reaper start the program. If that fails, wait returns the cause.
func (t *osTree) resume() { _, _ = t.socket.Write([]byte{1}) }

func (t *osTree) has(chain ancestry) bool { return chain.belongsTo(t.reaper.Process.Pid, t.mark) }

// wait returns once the tree has ended. It waits by reading the reaper's socket, because waiting
// for the process would block one system thread for each run.
func (t *osTree) wait() (outcome string, err error) {
	defer t.socket.Close()
	written, err := io.ReadAll(t.socket)
	if err != nil {
		// The reaper is stuck.
		_ = t.reaper.Process.Kill()
	}
	if t.reaper.Wait() == nil {
		return string(written), nil
	}
	// The reaper did not finish its work, so the remaining processes can be found only by their mark.
	return cmp.Or(string(written), t.reaper.ProcessState.String()), terminate(func() []procInfo {
		return scan(0, func(chain ancestry) bool { return chain.belongsTo(0, t.mark) })
	})
}
