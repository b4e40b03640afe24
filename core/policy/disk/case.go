package disk

import (
	"os"
	"path/filepath"
	"strings"
)

// Case says whether a file system tells upper case from lower.
type Case bool

// The two kinds of file system.
const (
	CaseMatters Case = false
	CaseIgnored Case = true
)

// CaseOf tests the file system that holds dir, by asking for dir in the other case.
func CaseOf(dir string) Case {
	other := strings.ToUpper(dir)
	if other == dir {
		other = strings.ToLower(dir)
	}
	first, err := os.Stat(dir)
	second, otherErr := os.Stat(other)
	return Case(other != dir && err == nil && otherErr == nil && os.SameFile(first, second))
}

// Key is the form in which paths are compared: with forward slashes, and in lower case where case is ignored.
func (c Case) Key(name string) string {
	if c == CaseIgnored {
		name = strings.ToLower(name)
	}
	return filepath.ToSlash(name)
}
