package control

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// makePrivate gives the folder, and all that is made in it, to the user alone.
func makePrivate(folder string) error {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	descriptor, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;" + user.User.Sid.String() + ")")
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	const replaceList = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	return windows.SetNamedSecurityInfo(folder, windows.SE_FILE_OBJECT, replaceList, nil, nil, list, nil)
}

// checkOwner has no owner to check: even the temporary folder is the user's own.
func checkOwner(folder string) error {
	_, err := os.Lstat(folder)
	return err
}

func peerPID(socket uintptr) int {
	const getPeerPID = windows.IOC_OUT | windows.IOC_VENDOR | 256 // SIO_AF_UNIX_GETPEERPID
	var pid, size uint32
	out := (*byte)(unsafe.Pointer(&pid))
	if windows.WSAIoctl(windows.Handle(socket), getPeerPID, nil, 0, out, 4, &size, nil, 0) != nil {
		return 0
	}
	return int(pid)
}
