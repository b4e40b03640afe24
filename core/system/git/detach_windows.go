package git

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach keeps a command from the owner's console, on which SSH or a signer could ask for a passphrase.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}
