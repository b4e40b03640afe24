//go:build unix

package shim

import (
	"cmp"
	"fmt"
	"os"
	"syscall"

	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

func init() {
	if len(os.Args) == 0 || !isShimName(Name(os.Args[0])) {
		return
	}
	reply, err := call()
	if err == nil && reply.Exec != "" {
		err = syscall.Exec(reply.Exec, os.Args, os.Environ())
	}
	if err != nil {
		reply = Reply{Status: StatusFailed, Error: "the sandbox did not finish this command: " + err.Error()}
	}
	if reply.Error != "" {
		fmt.Fprintln(os.Stderr, "veglia:", reply.Error)
	}
	syscall.Exit(reply.Status)
}

func call() (reply Reply, _ error) {
	dir, err := os.Getwd()
	if err != nil {
		return reply, err
	}
	daemon, err := wire.Dial(cmp.Or(os.Getenv(SocketVariable), Dir+"/"+SocketName))
	if err != nil {
		return reply, err
	}
	command := wire.Command{Args: os.Args, Env: os.Environ(), Dir: dir}
	if err := daemon.Send(command, os.Stdin, os.Stdout, os.Stderr); err != nil {
		return reply, err
	}
	_, err = daemon.Receive(&reply)
	return reply, err
}
