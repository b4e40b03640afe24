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
)

// patience is how long a process may take to die before it is given up.
const patience = 5 * time.Second

var (
	isProcessInJob = windows.NewLazySystemDLL("kernel32.dll").NewProc("IsProcessInJob")
	resumeProcess  = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
)

// KeepIfAsked does nothing on Windows, which needs no keeper.
func KeepIfAsked() {}

// owner is not needed: Windows ends a job when the daemon's handle closes, so nothing is left over.
type owner struct{}

func ownerOf(string) owner { return owner{} }

func sweep(owner, []*family) error { return nil }

// lineage is a pid: the system knows which jobs it is in.
type lineage uint32

func trace(pid int) (lineage, bool) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return lineage(pid), errors.Is(err, windows.ERROR_ACCESS_DENIED)
	}
	_ = windows.CloseHandle(handle)
	return lineage(pid), true
}

// family is a Job Object and the program that began it.
type family struct {
	program *exec.Cmd

	mutex sync.Mutex
	// job is zero once it is closed.
	job windows.Handle
}

func startFamily(_ owner, command Command) (*family, error) {
	path := command.Path
	if path == "" {
		var err error
		if path, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	job, err := newJob()
	if err != nil {
		return nil, err
	}
	started := &family{job: job, program: &exec.Cmd{
		Path: path, Args: append([]string{path}, command.Args...), Env: append([]string{}, command.Env...),
		Dir: command.Dir, Stdout: command.Stdout, Stderr: command.Stderr,
		// Suspended, it cannot start anything before it is in the job.
		SysProcAttr: &syscall.SysProcAttr{
			CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
		},
	}}
	if err := started.program.Start(); err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	var assigning error
	err = started.program.Process.WithHandle(func(handle uintptr) {
		assigning = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	if err = errors.Join(err, assigning); err != nil {
		return nil, errors.Join(err, started.program.Process.Kill(), started.program.Process.Release(), windows.CloseHandle(job))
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

// release lets the program run. A failure shows in wait.
func (f *family) release() {
	var status uintptr
	err := f.program.Process.WithHandle(func(handle uintptr) { status, _, _ = resumeProcess.Call(handle) })
	if err != nil || status != 0 {
		f.stop()
	}
}

func (f *family) has(pid lineage) bool {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var inside int32
	if f.job != 0 {
		_, _, _ = isProcessInJob.Call(uintptr(handle), uintptr(f.job), uintptr(unsafe.Pointer(&inside)))
	}
	return inside != 0
}

// stop begins to end the family. Windows has no gentler way that every program obeys.
func (f *family) stop() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.job != 0 {
		_ = windows.TerminateJobObject(f.job, 1)
	}
}

// wait returns once the family has ended.
func (f *family) wait() (outcome string, err error) {
	_ = f.program.Wait()
	f.stop()
	for begun := time.Now(); f.size() > 0 && err == nil; time.Sleep(5 * time.Millisecond) {
		if time.Since(begun) > patience {
			err = fmt.Errorf("could not end %d processes", f.size())
		}
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	err = errors.Join(err, windows.CloseHandle(f.job))
	f.job = 0
	return f.program.ProcessState.String(), err
}

func (f *family) size() uint32 {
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
	_ = windows.QueryInformationJobObject(f.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
	return accounts.active
}
