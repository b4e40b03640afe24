package nighttest

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Link passes connections on, over loopback, and can fail as a network does.
type Link struct {
	listener net.Listener

	mu     sync.Mutex
	target string
	// up ends when the link is cut.
	up  context.Context
	cut context.CancelFunc
	// frozen is held while no byte passes.
	frozen sync.RWMutex
	thaw   func()
}

func newLink(tb testing.TB, target string) *Link {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	l := &Link{listener: listener, target: target, thaw: func() {}}
	l.up, l.cut = context.WithCancel(context.Background())
	tb.Cleanup(func() {
		listener.Close()
		l.Cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(near)
		}
	}()
	return l
}

// Freeze lets no byte through, and tells neither end.
func (l *Link) Freeze() {
	l.frozen.Lock()
	l.thaw = sync.OnceFunc(l.frozen.Unlock)
}

// Cut drops every connection, with whatever was frozen in it, and each new one until Mend.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut()
	l.thaw()
}

// Mend undoes Freeze and Cut.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.thaw(); l.up.Err() != nil {
		l.up, l.cut = context.WithCancel(context.Background())
	}
}

func (l *Link) address() string { return l.listener.Addr().String() }

// lead sends new connections elsewhere, or with no target nowhere.
func (l *Link) lead(target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.target = target
}

func (l *Link) carry(near net.Conn) {
	defer near.Close()
	l.mu.Lock()
	up, target := l.up, l.target
	l.mu.Unlock()
	far, err := new(net.Dialer).DialContext(up, "tcp", target)
	if err != nil {
		return
	}
	defer far.Close()
	open, hangUp := context.WithCancel(up)
	defer hangUp()
	for from, to := range map[net.Conn]net.Conn{near: far, far: near} {
		go func() {
			defer hangUp()
			_, _ = io.Copy(valve{l, up, to}, from)
		}()
	}
	<-open.Done()
}

type valve struct {
	link *Link
	up   context.Context
	to   io.Writer
}

func (v valve) Write(data []byte) (int, error) {
	v.link.frozen.RLock()
	err := v.up.Err()
	v.link.frozen.RUnlock()
	if err != nil {
		return 0, err
	}
	return v.to.Write(data)
}
