package core

import "os"

// Program is a program to start.
type Program struct {
	// Path is absolute. Empty is this very program.
	Path string
	Args []string
	// Env is the whole environment.
	Env []string
	Dir string
	// A stream that is nil is the null device.
	Stdin, Stdout, Stderr *os.File
}

// Process is a started program and every process below it. When the program exits, the others are ended.
type Process interface {
	// Stop returns once no process is left: each is asked to end, and killed a second later. The error names those
	// that cannot be killed. It may be called more than once.
	Stop() error
	// Done is closed once no process is left.
	Done() <-chan struct{}
	// Outcome waits for Done, and says how the program did, such as "exit status 2".
	Outcome() string
}
