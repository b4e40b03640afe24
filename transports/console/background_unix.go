//go:build unix

package console

import (
	"os/signal"
	"syscall"
)

// keepRunningInBackground makes reading the terminal fail in a background job, where it would
// otherwise stop the whole daemon.
func keepRunningInBackground() { signal.Ignore(syscall.SIGTTIN) }
