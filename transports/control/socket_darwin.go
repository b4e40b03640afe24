package control

import "golang.org/x/sys/unix"

func peerPID(socket uintptr) int {
	pid, err := unix.GetsockoptInt(int(socket), unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil {
		return 0
	}
	return pid
}
