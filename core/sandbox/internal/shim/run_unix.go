//go:build unix

package shim

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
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
	daemon, err := wire.Dial(socketPath())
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

// socketPath also looks beside the shim's own folder, since an agent may start it with an empty environment.
func socketPath() string {
	beside := filepath.Join(os.Args[0], "..", "..", SocketName)
	if _, err := os.Stat(beside); err != nil || !filepath.IsAbs(beside) {
		beside = ""
	}
	return cmp.Or(os.Getenv(SocketVariable), beside, Dir+"/"+SocketName)
}
