//go:build !linux

package sandbox

import (
	"errors"
	"os"
)

// syncFileSystem is never called, since only Linux has overlays.
func syncFileSystem(*os.File) error { return errors.ErrUnsupported }
