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
)

// family is a keeper and what it keeps, as the daemon sees them.
type family struct {
	keeper *exec.Cmd
	mark   mark
	line   *net.UnixConn
	// stop begins to end the family.
	stop func()
}

func startFamily(by owner, command Command) (*family, error) {
	program, err := self()
	if err != nil {
		return nil, err
	}
	line, keepersEnd, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer keepersEnd.Close()

	started := &family{mark: by.newMark(), line: line}
	argv := append([]string{cmp.Or(command.Path, os.Args[0])}, command.Args...)
	started.keeper = &exec.Cmd{
		Path: program,
		Args: append([]string{os.Args[0], keeperFlag, cmp.Or(command.Path, program)}, argv...),
		Env:  append(slices.Clip(command.Env), markVariable+"="+started.mark.String()),
		Dir:  command.Dir, Stdout: command.Stdout, Stderr: command.Stderr,
		ExtraFiles: []*os.File{keepersEnd},
		// With no terminal, Ctrl-C reaches only the daemon, and no tool can wait for a password.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := started.keeper.Start(); err != nil {
		line.Close()
		return nil, err
	}
	started.stop = sync.OnceFunc(func() {
		// Each fails only when the keeper is already gone.
		_ = line.CloseWrite()
		_ = started.keeper.Process.Signal(syscall.SIGCONT)
		_ = line.SetReadDeadline(time.Now().Add(2*grace + patience))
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
	first, theirs := os.NewFile(uintptr(ends[0]), "keeper"), os.NewFile(uintptr(ends[1]), "daemon")
	defer first.Close()
	connection, err := net.FileConn(first)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return connection.(*net.UnixConn), theirs, nil
}

// release lets the keeper start the program. A failure shows in wait.
func (f *family) release() { _, _ = f.line.Write([]byte{1}) }

func (f *family) has(line lineage) bool { return line.belongsTo(f.keeper.Process.Pid, f.mark) }

// wait returns once the family has ended. It reads the keeper's line, which ties up no thread.
func (f *family) wait() (outcome string, err error) {
	defer f.line.Close()
	said, err := io.ReadAll(f.line)
	if err != nil {
		// The keeper is stuck.
		_ = f.keeper.Process.Kill()
	}
	if f.keeper.Wait() == nil {
		return string(said), nil
	}
	// The keeper did not finish its work, so only the mark tells what is left.
	return cmp.Or(string(said), f.keeper.ProcessState.String()), end(func() []entry {
		return scan(0, func(line lineage) bool { return line.belongsTo(0, f.mark) })
	})
}
