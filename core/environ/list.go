package environ

import (
	"os"
	"slices"
	"strings"
)

// List holds NAME=value entries. Its methods never change it.
type List []string

// Get gives a variable's value, or "".
func (l List) Get(name string) string {
	for _, entry := range slices.Backward(l) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// With adds entries, in place of any with the same names.
func (l List) With(entries ...string) List {
	joined := slices.Clone(l)
	for _, entry := range entries {
		joined = slices.DeleteFunc(joined, func(old string) bool { return nameOf(old) == nameOf(entry) })
		joined = append(joined, entry)
	}
	return joined
}

// Without drops variables. Their names are in capitals with spaces between, and a star stands for any text.
func (l List) Without(names string) List {
	return slices.DeleteFunc(slices.Clone(l), func(entry string) bool { return isAmong(nameOf(entry), names) })
}

// JoinPath gives the value of a variable such as PATH.
func JoinPath(folders []string) string { return strings.Join(folders, string(os.PathListSeparator)) }

func nameOf(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}
