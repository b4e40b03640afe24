//go:build !linux

package storage

func allocate(path string, size int64) error { return fill(path, size) }

func allocateLog(string, int64, int64) error { return nil }
