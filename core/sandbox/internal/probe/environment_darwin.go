package probe

import "golang.org/x/sys/unix"

func environmentOf(pid int) ([]byte, error) { return unix.SysctlRaw("kern.procargs2", pid) }
