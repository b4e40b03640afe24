package box

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// The offsets in the kernel's struct seccomp_data. The first argument's is that of its low half.
const (
	numberOffset   = 0
	archOffset     = 4
	argumentOffset = 16
)

// x32Bit marks the calls of x86-64's second, 32-bit interface, whose numbers would pass the filter.
const x32Bit = 0x40000000

var auditArch = map[string]uint32{
	"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
	"arm": unix.AUDIT_ARCH_ARM,
}

// refusedCalls reach past namespaces: the kernel's keyring holds the owner's keys, and io_uring works around filters.
var refusedCalls = []uint32{unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL, unix.SYS_IO_URING_SETUP}

// filterSystemCalls refuses some calls to this thread and all that it starts, and keeps them from gaining privileges.
// No socket of the given families can be made, nor one that leads from a virtual machine to its host.
func filterSystemCalls(refusedFamilies ...uint32) error {
	arch, known := auditArch[runtime.GOARCH]
	if !known {
		return fmt.Errorf("no system call filter for %s", runtime.GOARCH)
	}
	allow := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	refuseIf := func(test bpf.JumpTest, value uint32, errno unix.Errno) []bpf.Instruction {
		return []bpf.Instruction{
			bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1},
			bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)},
		}
	}
	program := []bpf.Instruction{bpf.LoadAbsolute{Off: archOffset, Size: 4}}
	program = append(program, refuseIf(bpf.JumpNotEqual, arch, unix.ENOSYS)...)
	program = append(program, bpf.LoadAbsolute{Off: numberOffset, Size: 4})
	program = append(program, refuseIf(bpf.JumpGreaterOrEqual, x32Bit, unix.ENOSYS)...)
	for _, call := range refusedCalls {
		program = append(program, refuseIf(bpf.JumpEqual, call, unix.ENOSYS)...)
	}
	program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.SYS_SOCKET, SkipTrue: 1}, allow,
		bpf.LoadAbsolute{Off: argumentOffset, Size: 4})
	for _, family := range append(refusedFamilies, unix.AF_VSOCK) {
		program = append(program, refuseIf(bpf.JumpEqual, family, unix.EAFNOSUPPORT)...)
	}
	return installFilter(append(program, allow))
}

func installFilter(program []bpf.Instruction) error {
	assembled, err := bpf.Assemble(program)
	if err != nil {
		return err
	}
	filter := make([]unix.SockFilter, len(assembled))
	for i, raw := range assembled {
		filter[i] = unix.SockFilter{Code: raw.Op, Jt: raw.Jt, Jf: raw.Jf, K: raw.K}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	header := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
