//go:build unix

package control

import (
	"os"
	"syscall"

	"github.com/veglia-bot/veglia/core"
)

func makePrivate(folder string) error {
	if err := checkOwner(folder); err != nil {
		return err
	}
	return os.Chmod(folder, 0o700)
}

// checkOwner fails unless the folder belongs to this user. That matters in /tmp, where another user may have
// made it first.
func checkOwner(folder string) error {
	info, err := os.Lstat(folder)
	if err != nil {
		return err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return core.Say("control.not_yours").With("Path", folder)
	}
	return nil
}
