package proxy_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/netip"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/sandbox/internal/proxy"
)

// bothWays runs a benchmark straight to a server on loopback, and through the proxy.
func bothWays(b *testing.B, serve func(net.Conn), run func(b *testing.B, open func() net.Conn)) {
	r := newRig(b, "a.test")
	r.Machine = withRealAddresses{r.machine}
	r.start().machine.name("a.test", "192.0.2.1")
	r.serveTCP("192.0.2.1:443", serve)
	b.Run("direct", func(b *testing.B) {
		run(b, func() net.Conn {
			connection, err := net.Dial("tcp", r.machine.servers["192.0.2.1:443"])
			require.NoError(b, err)
			return connection
		})
	})
	b.Run("proxy", func(b *testing.B) { run(b, func() net.Conn { return r.tunnel("a.test:443") }) })
}

// withRealAddresses pays for listing this machine's addresses, as each real connection does.
type withRealAddresses struct{ *machine }

func (withRealAddresses) Addresses() ([]netip.Prefix, error) {
	_, err := proxy.ThisMachine{}.Addresses()
	return nil, err
}

const chunk = 1 << 20

// sendOnRequest sends a chunk for each byte that it gets.
func sendOnRequest(size int) func(net.Conn) {
	data := make([]byte, size)
	return func(connection net.Conn) {
		for request := make([]byte, 1); ; {
			if _, err := connection.Read(request); err != nil {
				return
			}
			_, _ = connection.Write(data)
		}
	}
}

func fetch(b *testing.B, connection net.Conn, into []byte) {
	_, err := connection.Write(into[:1])
	require.NoError(b, err)
	_, err = io.ReadFull(connection, into)
	require.NoError(b, err)
}

func BenchmarkThroughput(b *testing.B) {
	bothWays(b, sendOnRequest(chunk), func(b *testing.B, open func() net.Conn) {
		connection, into := open(), make([]byte, chunk)
		defer connection.Close()
		b.SetBytes(chunk)
		for b.Loop() {
			fetch(b, connection, into)
		}
	})
}

func BenchmarkConnection(b *testing.B) {
	bothWays(b, sendOnRequest(1), func(b *testing.B, open func() net.Conn) {
		for b.Loop() {
			connection := open()
			fetch(b, connection, make([]byte, 1))
			connection.Close()
		}
	})
}

// The figure includes the test's own ends of the connections.
func TestAFullProxyStaysSmall(t *testing.T) {
	inUse := func() int {
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return int(memory.HeapAlloc + memory.StackInuse)
	}
	for kind, request := range map[string]string{
		"tunnels":        connectRequest("192.0.2.1:80") + "GET / HTTP/1.1\r\n\r\n",
		"plain requests": "GET http://192.0.2.1/ HTTP/1.1\r\nHost: x\r\n\r\n",
	} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t, "192.0.2.1").start()
			r.serveTCP("192.0.2.1:80", func(connection net.Conn) {
				_, _ = connection.Read(make([]byte, 100))
				fmt.Fprint(connection, "HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n!")
				<-t.Context().Done()
			})
			before := inUse()
			for range 128 {
				connection := r.open()
				defer connection.Close()
				fmt.Fprint(connection, request)
				_, err := bufio.NewReader(connection).ReadString('!')
				require.NoError(t, err)
			}
			grown := inUse() - before
			t.Logf("128 %s hold %.1f MiB", kind, float64(grown)/(1<<20))
			assert.Less(t, grown, 12<<20)
		})
	}
}
