//go:build !linux

package storage

func releasePages(string) {}
