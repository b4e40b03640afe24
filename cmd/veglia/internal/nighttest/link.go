package nighttest

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Link is a TCP proxy on loopback that a test can make fail as a network does.
type Link struct {
	listener net.Listener

	mu     sync.Mutex
	target string
	// up ends when the link is cut.
	up  context.Context
	cut context.CancelFunc
	// frozen is held while no byte passes.
	frozen   sync.RWMutex
	unfreeze func()
}

func newLink(tb testing.TB, target string) *Link {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	l := &Link{listener: listener, target: target, unfreeze: func() {}}
	l.up, l.cut = context.WithCancel(context.Background())
	tb.Cleanup(func() {
		listener.Close()
		l.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.forward(client)
		}
	}()
	return l
}

// Freeze lets no byte through, and tells neither end.
func (l *Link) Freeze() {
	l.frozen.Lock()
	l.unfreeze = sync.OnceFunc(l.frozen.Unlock)
}

// Cut drops every connection, with whatever was frozen in it, and each new one until Restore.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut()
	l.unfreeze()
}

// Restore undoes Freeze and Cut.
func (l *Link) Restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unfreeze()
	if l.up.Err() != nil {
		l.up, l.cut = context.WithCancel(context.Background())
	}
}

func (l *Link) address() string { return l.listener.Addr().String() }

// setTarget sends new connections to another address. With an empty one they are dropped.
func (l *Link) setTarget(target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.target = target
}

func (l *Link) forward(client net.Conn) {
	defer client.Close()
	l.mu.Lock()
	up, target := l.up, l.target
	l.mu.Unlock()
	server, err := new(net.Dialer).DialContext(up, "tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	open, disconnect := context.WithCancel(up)
	defer disconnect()
	for from, to := range map[net.Conn]net.Conn{client: server, server: client} {
		go func() {
			defer disconnect()
			_, _ = io.Copy(freezableWriter{l, up, to}, from)
		}()
	}
	<-open.Done()
}

// freezableWriter blocks while its link is frozen, and fails once the link is cut.
type freezableWriter struct {
	link *Link
	up   context.Context
	to   io.Writer
}

func (w freezableWriter) Write(data []byte) (int, error) {
	w.link.frozen.RLock()
	err := w.up.Err()
	w.link.frozen.RUnlock()
	if err != nil {
		return 0, err
	}
	return w.to.Write(data)
}
