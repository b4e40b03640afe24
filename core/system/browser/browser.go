// Package browser opens an address in the user's browser.
package browser

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/veglia-bot/veglia/core/system/safefile"
)

// Open starts the browser and does not wait for it. It does nothing on a machine that has no screen, nor in an SSH
// session, whose user is at another screen.
//
// Any user can read a program's arguments, and the address may be a secret. So the browser is given a file in a
// private folder, which leads on to the address.
func Open(address, privateDir string) error {
	opener := []string{"xdg-open"}
	switch {
	case os.Getenv("SSH_CONNECTION") != "":
		return nil
	case runtime.GOOS == "darwin":
		opener = []string{"open"}
	case runtime.GOOS == "windows":
		opener = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "":
		return nil
	}
	path := filepath.Join(privateDir, "open.html")
	forward := `<!doctype html><meta http-equiv="refresh" content="0;url=` + html.EscapeString(address) + `">`
	if err := safefile.Replace(path, forward); err != nil {
		return err
	}
	command := exec.Command(opener[0], append(opener[1:], path)...)
	if err := command.Start(); err != nil {
		return err
	}
	return command.Process.Release()
}
