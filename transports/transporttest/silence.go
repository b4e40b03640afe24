package transporttest

import (
	"net"
	"sync/atomic"
)

// SilenceConnections has the open connections carry nothing more either way, without closing them. That is what a
// machine finds after a sleep. New connections work.
func (s *Service) SilenceConnections() { s.listener.silenced.Add(1) }

// silencingListener accepts connections that go silent when silenced rises.
type silencingListener struct {
	net.Listener
	silenced atomic.Int64
}

func (l *silencingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	accepted := l.silenced.Load()
	return &silenceableConn{conn, func() bool { return l.silenced.Load() > accepted }}, nil
}

type silenceableConn struct {
	net.Conn
	isSilent func() bool
}

func (c *silenceableConn) Read(into []byte) (int, error) {
	for {
		count, err := c.Conn.Read(into)
		if !c.isSilent() {
			return count, err
		}
		if err != nil {
			return 0, err
		}
	}
}

func (c *silenceableConn) Write(data []byte) (int, error) {
	if c.isSilent() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}
