package control

import (
	"os"

	"golang.org/x/sys/unix"
)

func peerPID(socket uintptr) int {
	peer, err := unix.GetsockoptUcred(int(socket), unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil || int(peer.Uid) != os.Geteuid() && !hasFile(socket) {
		return 0
	}
	return int(peer.Pid)
}

// hasFile reports whether a connection was accepted on a socket with a file, whose permissions have let the peer in.
func hasFile(socket uintptr) bool {
	local, _ := unix.Getsockname(int(socket))
	address, isUnix := local.(*unix.SockaddrUnix)
	return isUnix && address.Name != "" && !isAbstract(address.Name)
}

// addressOutsideData is abstract, so it cannot be deleted and needs no room on any disk. It names the namespace of
// process ids, because containers that share the host's network share such addresses too.
func addressOutsideData(name string) string {
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return "@" + name + "-" + namespace
}
