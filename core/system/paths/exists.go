package paths

import "os"

// Exists reports whether a path leads somewhere.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// HasEntry is like Exists, but is also true of a symbolic link that leads nowhere.
func HasEntry(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ExistsItself is like Exists, but is false of a symbolic link.
func ExistsItself(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&os.ModeSymlink == 0
}

// SameFile reports whether two paths lead to one file that exists.
func SameFile(one, other string) bool {
	first, err := os.Stat(one)
	second, otherErr := os.Stat(other)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}
