// Package shim makes this binary stand in for another program inside a sandbox. Called under one of that program's
// names, it hands its arguments, folder and standard streams to the daemon, and exits with the status that comes back.
// If the shim is killed, the daemon ends the command.
//
// Every command of an agent starts a shim, so the shim runs while packages are still being initialised, and the rest
// of the binary never starts. Go initialises a package as soon as its imports are, so keep those few: no net.
package shim

import (
	"path/filepath"
	"slices"
	"strings"
)

// Dir is where a box that has its own mounts sees the shim's socket and programs. In any other box SocketVariable
// names the socket.
const (
	Dir            = "/.veglia"
	SocketName     = "socket"
	SocketVariable = "VEGLIA_SHIM"
)

// StatusFailed is the exit status of a command that the sandbox could not start, as for env and docker run.
const StatusFailed = 125

// Shells are the shells that a shim stands in for.
var Shells = []string{"bash", "sh", "dash", "ash", "rbash", "zsh", "ksh", "fish", "csh", "tcsh"}

// Tools are the other programs that a shim may stand in for.
var Tools = []string{"git", "git-remote-veglia", "gh"}

// OwnPrefix begins the names of the programs that exist only as shims.
const OwnPrefix = "veglia-shim-"

// Reply ends a call.
type Reply struct {
	Status int
	// Error, if set, is printed.
	Error string
	// Exec, if set, is a program that the shim becomes, with its own arguments.
	Exec string
}

// Name gives the name under which a program was called. A login shell has a dash before it.
func Name(arg0 string) string { return strings.TrimPrefix(filepath.Base(arg0), "-") }

func isShimName(name string) bool {
	return slices.Contains(Shells, name) || slices.Contains(Tools, name) || strings.HasPrefix(name, OwnPrefix)
}
