//go:build !linux

package storage

func releasePages(string) {}

func mappedBytes() int { return 0 }
