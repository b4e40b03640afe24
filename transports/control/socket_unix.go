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

// checkOwner matters for a folder in /tmp, which another user may have made first.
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
