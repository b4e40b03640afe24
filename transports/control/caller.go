package control

import (
	"net"
	"os"
	"os/user"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// identify finds the caller's role from the calling process, never from what the caller claims. The only claim
// that counts is isAssistant, which gives fewer rights.
func (s *Server) identify(connection net.Conn, isAssistant bool) (api.Caller, error) {
	pid := peerOf(connection)
	if pid <= 0 || s.parts.RunOf == nil {
		return api.Caller{}, core.Say("control.unknown_caller")
	}
	if run, inRun := s.parts.RunOf(pid); inRun {
		if job, isShellJob := s.parts.ShellJobOf(run); isShellJob {
			return api.Caller{Role: api.AsJobCommand, Job: job}, nil
		}
		return api.Caller{}, api.ErrOwnerOnly
	}
	if isAssistant {
		return api.Caller{Role: api.AsAssistant, Actor: core.Actor{Name: s.userName(), Via: core.ViaMCP}}, nil
	}
	return api.Caller{Role: api.AsOwner, Actor: core.Actor{Name: s.userName(), Via: core.ViaCommandLine}}, nil
}

// userName is the name of the daemon's user. It is also the caller's, since no other user can open the socket.
func userName() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return os.Getenv("USER")
}
