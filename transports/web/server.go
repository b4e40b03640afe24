// Package web serves the owner's web page. Like the chat, it only parses what was asked, calls core/api and shows the
// record. Package screens draws the pages.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/transports/internal/lastdiff"
)

const (
	// readTimeout bounds the reading of a request, and idleTimeout how long a connection is kept for the next.
	readTimeout = 30 * time.Second
	idleTimeout = 5 * time.Minute
	// closeTimeout is how long the requests under way may take once a listener is closed.
	closeTimeout   = 2 * time.Second
	maxHeaderBytes = 64 << 10
	// maxConnections keeps strangers from using up the daemon's file descriptors. Further connections wait.
	maxConnections = 128

	listenCondition = "web"
)

// Parts is what a Server works with.
type Parts struct {
	API *api.Service
	// Store is only for the parts of the chat's cards that the page shows.
	Store    core.Store
	Live     *config.Live
	Clock    core.Clock
	Troubles *trouble.Tracker
	// IsFromRun reports whether a run's process is at the client's end of a connection.
	IsFromRun func(ctx context.Context, client, server netip.AddrPort) (bool, error)
}

// Server listens while the config has a web section, and from the first `veglia open` until the daemon ends.
type Server struct {
	Parts
	reloaded core.Waker
	lastDiff lastdiff.Cache
	// notices has, for each login, the result of its last form until a page has shown it.
	notices sync.Map

	mu sync.Mutex
	// listener is nil while nothing listens.
	listener *listener
	hasEnded bool
}

// listener is one address that is listened on.
type listener struct {
	// configured is the config's web.listen. It is empty for a listener that `veglia open` started.
	configured string
	address    netip.AddrPort
	close      func()
}

// NewServer returns a server that does not listen yet.
func NewServer(parts Parts) *Server { return &Server{Parts: parts, reloaded: core.NewWaker()} }

// Reloaded has the server follow another config. It never blocks.
func (s *Server) Reloaded() { s.reloaded.Wake() }

// Run keeps the listener as the config says until ctx ends. It tries a port that is in use again and again.
func (s *Server) Run(ctx context.Context) {
	var followed *config.Config
	for ctx.Err() == nil {
		if current := s.Live.Current(); current != followed {
			followed = current
			if err := s.API.EndOwnerlessLogins(); err != nil {
				slog.Info("the logins of former owners are refused, and stay stored until the next login", "error", err)
			}
			s.API.Updates.Signal()
		}
		s.mu.Lock()
		err := s.followConfig()
		s.mu.Unlock()
		if err != nil {
			s.Clock.Sleep(ctx, time.Time{}, s.reloaded)
			continue
		}
		select {
		case <-s.reloaded:
		case <-ctx.Done():
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hasEnded = true
	s.stopListening()
}

// Addresses is api.Service.Web.
func (s *Server) Addresses(start bool) (api.WebAddresses, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.followConfig(); err != nil {
		return api.WebAddresses{}, err
	}
	// No config names this port, so any other will do if it is in use.
	if s.listener == nil && start && s.listen(config.DefaultWebListen) != nil {
		if err := s.listen("127.0.0.1:0"); err != nil {
			return api.WebAddresses{}, err
		}
	}
	if s.listener == nil {
		return api.WebAddresses{}, core.Say("web.not_served")
	}
	local := s.listener.address
	if local.Addr().IsUnspecified() {
		local = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), local.Port())
	}
	return api.WebAddresses{Local: "http://" + local.String(), Remote: s.settings().URL}, nil
}

// settings are zero if the config has none.
func (s *Server) settings() config.Web {
	if web := s.Live.Current().Web; web != nil {
		return *web
	}
	return config.Web{}
}

// followConfig starts, moves or stops the listener. The caller holds mu, as for the two methods below.
func (s *Server) followConfig() (err error) {
	wanted := s.settings().Listen
	if s.listener != nil && s.listener.configured != wanted {
		s.stopListening()
	}
	if s.listener == nil && wanted != "" {
		if err = s.listen(wanted); err == nil {
			s.listener.configured = wanted
		}
	}
	condition := trouble.Condition{Name: listenCondition, Alert: true}
	if err != nil {
		condition.Trouble = config.PhraseOf(err)
	}
	s.Troubles.Set(condition)
	return err
}

func (s *Server) listen(address string) error {
	if s.hasEnded {
		return core.Say("web.not_served")
	}
	socket, err := net.Listen("tcp", address)
	if err != nil {
		if cause, ok := errors.AsType[*net.OpError](err); ok {
			err = cause.Err
		}
		return core.Say("web.cannot_listen").With("Address", address).Because(err)
	}
	bound := addressOf(socket.Addr())
	s.Live.SetWebPort(bound.Port())
	serving, endRequests := context.WithCancel(context.Background())
	streaming, endStreams := context.WithCancel(serving)
	server := &http.Server{
		Handler: s.handler(streaming, bound.Port()), ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
		BaseContext: func(net.Listener) context.Context { return serving }, ConnContext: s.withPeer,
	}
	var running sync.WaitGroup
	running.Go(func() {
		if err := server.Serve(netutil.LimitListener(socket, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
			s.Troubles.Announce(core.Say("web.cannot_listen").With("Address", address).Because(err))
		}
	})
	s.listener = &listener{address: bound, close: func() {
		endStreams()
		defer endRequests()
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
		running.Wait()
	}}
	slog.Info("serving the web page", "address", bound.String())
	return nil
}

func (s *Server) stopListening() {
	if s.listener != nil {
		s.listener.close()
		s.listener = nil
		s.Live.SetWebPort(0)
	}
}

func addressOf(tcp net.Addr) netip.AddrPort {
	// The text of a TCP address can always be parsed.
	address, _ := netip.ParseAddrPort(tcp.String())
	return address
}
