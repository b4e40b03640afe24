package box

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// The offsets in the kernel's struct seccomp_data. An argument's is that of its low half.
const (
	numberOffset   = 0
	archOffset     = 4
	argumentOffset = 16
	argumentSize   = 8
)

// x32Bit marks the calls of x86-64's second, 32-bit interface, whose numbers would pass the filter.
const x32Bit = 0x40000000

var auditArch = map[string]uint32{
	"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
	"arm": unix.AUDIT_ARCH_ARM,
}

// callRule decides about the system calls of one number whose arguments pass every test. The first rule that fits
// counts, and a call that none fits is allowed.
type callRule struct {
	number uint32
	action uint32
	tests  []argumentTest
}

// argumentTest passes if the bits of an argument that are in mask equal value.
type argumentTest struct{ index, mask, value uint32 }

func argumentIs(index, value uint32) argumentTest { return argumentTest{index, ^uint32(0), value} }

func onCall(number, action uint32, tests ...argumentTest) callRule {
	return callRule{number, action, tests}
}

func failWith(errno unix.Errno) uint32 { return unix.SECCOMP_RET_ERRNO | uint32(errno) }

func refuseSockets(family uint32) callRule {
	return onCall(unix.SYS_SOCKET, failWith(unix.EAFNOSUPPORT), argumentIs(0, family))
}

// everyBoxRules refuse what reaches past any box: the kernel's keyring holds the owner's keys, io_uring works around
// filters, and a vsock leads from a virtual machine to its host.
var everyBoxRules = []callRule{
	onCall(unix.SYS_ADD_KEY, failWith(unix.ENOSYS)), onCall(unix.SYS_REQUEST_KEY, failWith(unix.ENOSYS)),
	onCall(unix.SYS_KEYCTL, failWith(unix.ENOSYS)), onCall(unix.SYS_IO_URING_SETUP, failWith(unix.ENOSYS)),
	refuseSockets(unix.AF_VSOCK),
}

// filterSystemCalls applies rules, and those of every box, to this thread and all that it starts, and keeps them from
// gaining privileges. If a rule hands calls to a supervisor, they are read from the descriptor that is returned.
func filterSystemCalls(rules ...callRule) (notifications handle, _ error) {
	arch, known := auditArch[runtime.GOARCH]
	if !known {
		return 0, fmt.Errorf("no system call filter for %s", runtime.GOARCH)
	}
	unknownCall := bpf.RetConstant{Val: failWith(unix.ENOSYS)}
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: arch, SkipTrue: 1}, unknownCall,
		bpf.LoadAbsolute{Off: numberOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: x32Bit, SkipFalse: 1}, unknownCall,
	}
	var flags uintptr
	for _, rule := range slices.Concat(everyBoxRules, rules) {
		program = append(program, rule.instructions()...)
		if rule.action == unix.SECCOMP_RET_USER_NOTIF {
			flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		}
	}
	return installFilter(append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}), flags)
}

// instructions are built from the end, since each test that fails skips all the rest.
func (r callRule) instructions() []bpf.Instruction {
	program := []bpf.Instruction{bpf.RetConstant{Val: r.action}}
	for _, test := range slices.Backward(r.tests) {
		program = append([]bpf.Instruction{
			bpf.LoadAbsolute{Off: argumentOffset + test.index*argumentSize, Size: 4},
			bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: test.mask},
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: test.value, SkipFalse: uint8(len(program))},
		}, program...)
	}
	return append([]bpf.Instruction{
		bpf.LoadAbsolute{Off: numberOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.number, SkipFalse: uint8(len(program))},
	}, program...)
}

func installFilter(program []bpf.Instruction, flags uintptr) (handle, error) {
	assembled, err := bpf.Assemble(program)
	if err != nil {
		return 0, err
	}
	filter := make([]unix.SockFilter, len(assembled))
	for i, raw := range assembled {
		filter[i] = unix.SockFilter{Code: raw.Op, Jt: raw.Jt, Jf: raw.Jf, K: raw.K}
	}
	if err := forgoPrivileges(); err != nil {
		return 0, err
	}
	header := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return 0, os.NewSyscallError("seccomp", errno)
	}
	return handle(result), nil
}

// forgoPrivileges keeps this thread, and all that it starts, from gaining any right by starting a program.
func forgoPrivileges() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}
