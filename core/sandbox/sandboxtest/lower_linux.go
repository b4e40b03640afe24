package sandboxtest

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core"
)

// LowerLevel gives every program that this test's goroutine starts from now on a lower level than the machine has. It
// refuses them user namespaces, as Docker does, and for LevelNone Landlock too.
func LowerLevel(t testing.TB, level core.SandboxLevel) {
	if level == core.LevelFiles && Level(t) == core.LevelNone {
		t.Skip("this machine has no sandbox")
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, 1); level == core.LevelFiles && errno != 0 {
		t.Skip("this machine has no Landlock")
	}
	const number, firstArgument = 0, 16
	landlock := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	if level == core.LevelNone {
		landlock.Val = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	}
	program, err := bpf.Assemble([]bpf.Instruction{
		bpf.LoadAbsolute{Off: number, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.SYS_LANDLOCK_CREATE_RULESET, SkipFalse: 1}, landlock,
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.SYS_CLONE, SkipFalse: 3},
		bpf.LoadAbsolute{Off: firstArgument, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: unix.CLONE_NEWUSER, SkipFalse: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW},
	})
	require.NoError(t, err)
	// The filter is this thread's, which ends with the test.
	runtime.LockOSThread()
	require.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&filter)))
	require.Zero(t, errno)
}
