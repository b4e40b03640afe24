//go:build !linux

package config

// isBeingWritten is false where the system cannot tell whether a process has a file open for writing.
func isBeingWritten(string) bool { return false }
