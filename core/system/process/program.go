package process

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/shirou/gopsutil/v4/disk"
)

// KeepProgram puts this very program in a folder. An upgrade may remove or replace the installed
// file at any time, while plugins, shims and the tools of runs must go on being this release. Call it before the first
// Start, and only while no other daemon can be using the folder.
func (t *Tracker) KeepProgram(folder string) error {
	installed, err := os.Executable()
	if err == nil {
		installed, err = filepath.EvalSymlinks(installed)
	}
	if err != nil {
		return err
	}
	// The name is fixed, so that one which a crash left is replaced whatever the next release is called.
	kept := filepath.Join(folder, "veglia")
	if runtime.GOOS == "windows" {
		kept += ".exe"
	}
	if resolved, _ := filepath.EvalSymlinks(kept); resolved == installed {
		return fmt.Errorf("the program was started from %s", folder)
	}
	if err := errors.Join(removeProgram(kept), os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	// A hard link takes no room, but is often refused for another user's file, and cannot cross file systems.
	if os.Link(installed, kept) != nil {
		err = copyProgram(installed, kept)
	}
	if err == nil {
		// The file system may forbid running programs.
		_, err = exec.LookPath(kept)
	}
	if err != nil {
		return errors.Join(err, removeProgram(kept))
	}
	t.keptProgram = kept
	return nil
}

// copyProgram leaves a nearly full disk to the store.
func copyProgram(from, to string) error {
	const leastFree = 1 << 30
	if usage, err := disk.Usage(filepath.Dir(to)); err == nil && usage.Free < leastFree {
		return errors.New("less than 1 GiB is free")
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

// Program gives a path at which this very program can be started: the kept one while that exists, or else the
// installed one.
func (t *Tracker) Program() (string, error) {
	if _, err := os.Stat(t.keptProgram); err == nil {
		return t.keptProgram, nil
	}
	return os.Executable()
}

// RemoveKeptProgram undoes KeepProgram. Call it once every tree has ended.
func (t *Tracker) RemoveKeptProgram() error {
	if t.keptProgram == "" {
		return nil
	}
	return removeProgram(t.keptProgram)
}

// removeProgram removes a kept program, and its folder unless that holds something else.
func removeProgram(kept string) error {
	if err := os.Remove(kept); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.Remove(filepath.Dir(kept))
	return nil
}
