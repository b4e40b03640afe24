package core

import (
	"regexp"
	"sync"
)

// LazyRegexp returns a function that compiles the expression on its first call. With it, a
// package-level expression costs nothing at the start of a command that does not use it.
func LazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
