package preflight

import (
	"io/fs"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyMacOSsOwnRefusalOfAFolderNamesItsSettings(t *testing.T) {
	refusal := func(errno syscall.Errno) error { return &fs.PathError{Op: "open", Path: "Documents", Err: errno} }
	assert.Equal(t, "doctor.macos_folder", unreadable("darwin", "Documents", refusal(syscall.EPERM)).ID)
	assert.Equal(t, "doctor.no_folder", unreadable("darwin", "Documents", refusal(syscall.EACCES)).ID)
	assert.Equal(t, "doctor.no_folder", unreadable("linux", "Documents", refusal(syscall.EPERM)).ID)
}
