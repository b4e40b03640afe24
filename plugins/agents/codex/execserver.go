package codex

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/gorilla/websocket"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// maxExecMessage bounds one message of the exec server's, which may hold a whole file.
const maxExecMessage = 64 << 20

// execServer is `codex exec-server`, started as a command in the sandbox. Codex takes such a server either from a file
// in the owner's Codex folder, or as a WebSocket. So the plugin serves one on loopback, for one connection that knows
// the token, and passes its messages to and from the server's standard streams.
type execServer struct {
	url, token string
	program    *agentproc.Program
	web        *http.Server
	isTaken    atomic.Bool
	// lost is closed if the server ends while Codex still needs it.
	lost chan struct{}
}

func startExecServer(
	ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (*execServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot connect Codex to the sandbox: %w", err)
	}
	line := agentproc.ExecLine(execProgram(profile), "exec-server", "--listen", "stdio")
	program, err := agentproc.Start(ctx, sdk.Profile{Command: work.Sandbox.Shell},
		agentproc.Launch{Dir: work.Dir, Args: []string{"-c", line}}, supervisor)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s := &execServer{
		url: "ws://" + listener.Addr().String(), token: rand.Text(), program: program, lost: make(chan struct{}),
	}
	s.web = &http.Server{Handler: s, ReadHeaderTimeout: agentproc.TryTimeout}
	go func() { _ = s.web.Serve(listener) }() // It ends only with close.
	return s, nil
}

func (s *execServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	isCodex := subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) == 1
	if !isCodex || s.isTaken.Swap(true) {
		http.Error(w, "the exec server is not available", http.StatusForbidden)
		return
	}
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer socket.Close()
	var filter execFilter
	var isCodexGone atomic.Bool
	go func() {
		defer s.program.CloseInput()
		defer isCodexGone.Store(true)
		for {
			_, text, err := socket.ReadMessage()
			if err != nil {
				return
			}
			filter.noteRequest(text)
			// A server that is gone ends its output too.
			_, _ = s.program.Write(append(text, '\n'))
		}
	}()
	lines := bufio.NewScanner(s.program)
	lines.Buffer(nil, maxExecMessage)
	for lines.Scan() {
		if passed, ok := filter.pass(lines.Bytes()); ok && socket.WriteJSON(passed) != nil {
			return
		}
	}
	if !isCodexGone.Load() {
		close(s.lost)
	}
}

// failure ends the server, and says how it ended.
func (s *execServer) failure() error {
	return fmt.Errorf("the exec server, which runs commands in the sandbox, is lost: %w", s.program.EndedEarly())
}

func (s *execServer) close() {
	s.web.Close()
	s.program.Terminate()
	s.program.Close()
}
