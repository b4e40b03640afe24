package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/veglia-bot/veglia/core"
)

// killTimeout is how long a killed process may take to die before wait reports an error.
const killTimeout = 5 * time.Second

var (
	isProcessInJob = windows.NewLazySystemDLL("kernel32.dll").NewProc("IsProcessInJob")
	resumeProcess  = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
)

// RunReaperIfAsked does nothing on Windows, which needs no reaper.
func RunReaperIfAsked() {}

// folderID is empty on Windows, which ends a Job Object when the daemon's handle to it closes. A daemon
// therefore leaves nothing for the next one to find.
type folderID struct{}

func folderIDOf(string) folderID { return folderID{} }

func sweep(folderID, []*osTree) error { return nil }

// ancestry is just a pid on Windows, where the system knows which Job Objects a process is in.
type ancestry uint32

func ancestryOf(pid int) (ancestry, bool) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return ancestry(pid), errors.Is(err, windows.ERROR_ACCESS_DENIED)
	}
	_ = windows.CloseHandle(handle)
	return ancestry(pid), true
}

// osTree is a Job Object and the first program in it.
type osTree struct {
	program *exec.Cmd

	mutex sync.Mutex
	// job is zero once it is closed.
	job windows.Handle
}

func (t *Tracker) startOSTree(command core.Program) (*osTree, error) {
	path := command.Path
	if path == "" {
		var err error
		if path, err = t.Program(); err != nil {
			return nil, err
		}
	}
	job, err := newJob()
	if err != nil {
		return nil, err
	}
	started := &osTree{job: job, program: &exec.Cmd{
		Path: path, Args: append([]string{path}, command.Args...), Env: append([]string{}, command.Env...),
		Dir: command.Dir, Stdout: command.Stdout, Stderr: command.Stderr,
		// The program starts suspended, so that it cannot start anything before it is in the Job Object.
		SysProcAttr: &syscall.SysProcAttr{
			CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
		},
	}}
	if command.Stdin != nil {
		started.program.Stdin = command.Stdin
	}
	if err := started.program.Start(); err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	var assigning error
	err = started.program.Process.WithHandle(func(handle uintptr) {
		assigning = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	if err = errors.Join(err, assigning); err != nil {
		process := started.program.Process
		return nil, errors.Join(err, process.Kill(), process.Release(), windows.CloseHandle(job))
	}
	return started, nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, os.NewSyscallError("CreateJobObject", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pinner runtime.Pinner
	pinner.Pin(&limits)
	defer pinner.Unpin()
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return 0, errors.Join(os.NewSyscallError("SetInformationJobObject", err), windows.CloseHandle(job))
	}
	return job, nil
}

// resume lets the program run. If that fails, the tree is stopped.
func (t *osTree) resume() {
	var status uintptr
	err := t.program.Process.WithHandle(func(handle uintptr) { status, _, _ = resumeProcess.Call(handle) })
	if err != nil || status != 0 {
		t.stop()
	}
}

func (t *osTree) has(pid ancestry) bool {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	var inside int32
	if t.job != 0 {
		_, _, _ = isProcessInJob.Call(uintptr(handle), uintptr(t.job), uintptr(unsafe.Pointer(&inside)))
	}
	return inside != 0
}

// stop begins to end the tree. Windows has no gentler way that every program obeys.
func (t *osTree) stop() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.job != 0 {
		_ = windows.TerminateJobObject(t.job, 1)
	}
}

// wait returns once the tree has ended.
func (t *osTree) wait() (outcome string, err error) {
	_ = t.program.Wait()
	t.stop()
	for begun := time.Now(); t.size() > 0 && err == nil; time.Sleep(5 * time.Millisecond) {
		if time.Since(begun) > killTimeout {
			err = fmt.Errorf("could not end %d processes", t.size())
		}
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	err = errors.Join(err, windows.CloseHandle(t.job))
	t.job = 0
	return t.program.ProcessState.String(), err
}

func (t *osTree) size() uint32 {
	// JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
	var accounts struct {
		_      [4]int64
		_      [2]uint32
		active uint32
		_      uint32
	}
	var pinner runtime.Pinner
	pinner.Pin(&accounts)
	defer pinner.Unpin()
	_ = windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
	return accounts.active
}
