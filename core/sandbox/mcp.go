package sandbox

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// mcpServers are the servers that the agent may have started outside, by name.
type mcpServers struct {
	// shim is the path in the agent box of the program that starts one.
	shim string

	mu     sync.Mutex
	byName map[string]core.MCPServer
}

func (s *sandbox) offerMCPServers() (err error) {
	s.servers.byName = map[string]core.MCPServer{}
	s.servers.shim, err = s.agentShims.offer(shim.OwnPrefix+"mcp", s.runMCPServer)
	return errors.Join(err, os.Mkdir(s.own("empty"), 0o700))
}

// MCPServer implements core.Sandbox. The server's variables, which often hold its keys, stay out of the agent box.
func (s *sandbox) MCPServer(server core.MCPServer) (core.MCPServer, error) {
	if server.Command == "" {
		return server, nil
	}
	program := s.findProgram(server.Command)
	if program == "" {
		return server, core.Say("sandbox.no_server").With("Name", server.Name).With("Program", server.Command)
	}
	if path := s.runsFileIn(append([]string{program}, server.Args...)); path != "" {
		return server, core.Say("sandbox.runs_server").With("Name", server.Name).With("Path", path)
	}
	server.Command, server.Args = program, slices.Clone(server.Args)
	for i, arg := range server.Args {
		// The server does not start in the job's folder, as it would without a sandbox.
		if arg == "." || strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../") {
			server.Args[i] = s.asPath(arg)
		}
	}
	s.servers.mu.Lock()
	defer s.servers.mu.Unlock()
	s.servers.byName[server.Name] = server
	return core.MCPServer{Name: server.Name, Command: s.servers.shim, Args: []string{server.Name}}, nil
}

func (s *sandbox) runMCPServer(ctx context.Context, c call) (shim.Reply, error) {
	s.servers.mu.Lock()
	server, known := s.servers.byName[c.Args[len(c.Args)-1]]
	s.servers.mu.Unlock()
	if !known {
		return shim.Reply{}, errors.New("this run has no such MCP server")
	}
	return s.runOwnersProgram(ctx, c, server.Command, append([]string{server.Command}, server.Args...), server.Env)
}

// runHelper runs a command line with which the owner's settings have the agent log in.
func (s *sandbox) runHelper(ctx context.Context, c call, shell string) (shim.Reply, error) {
	if path := s.runsFileIn(c.Args[2:]); path != "" {
		s.spec.Doors.Trouble(core.Say("sandbox.runs_helper").With("Path", path))
		return shim.Reply{}, errors.New("the run can change " + path)
	}
	return s.runOwnersProgram(ctx, c, shell, c.Args, nil)
}

// runOwnersProgram runs a program that the owner named, with the owner's rights. It starts in an empty folder, because
// npx, python -m and many others prefer what they find in theirs.
func (s *sandbox) runOwnersProgram(ctx context.Context, c call, path string, args, env []string) (shim.Reply, error) {
	all := s.withoutRunsCode(s.owner.env.With("PATH=" + environ.JoinPath(s.safePath())).With(env...))
	return c.runIn(ctx, s.outside, wire.Command{Path: path, Args: args, Env: wire.Words(all), Dir: s.own("empty")})
}
