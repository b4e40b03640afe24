//go:build !linux

package safefile

// IsBeingWritten is false where the system cannot tell whether a process has a file open for writing.
func IsBeingWritten(string) bool { return false }
