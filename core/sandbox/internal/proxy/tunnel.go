package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	bufferSize = 16 << 10
	// halfClosedIdle is how long one side may be silent once the other has finished. A client that is gone looks the
	// same as one that has finished sending, and would otherwise hold its place for as long as the server likes.
	halfClosedIdle = 2 * time.Minute
)

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// buffers implements httputil.BufferPool.
type buffers struct{}

func (buffers) Get() []byte       { return bufferPool.Get().(*[bufferSize]byte)[:] }
func (buffers) Put(buffer []byte) { bufferPool.Put((*[bufferSize]byte)(buffer)) }

// join copies in both directions until both have ended, or one has failed.
func (p *Proxy) join(client, server net.Conn) {
	defer context.AfterFunc(p.ctx, func() { server.Close() })()
	var isHalfClosed atomic.Bool
	pass := func(to, from net.Conn) {
		err := copyAll(to, from, &isHalfClosed)
		if err == nil {
			isHalfClosed.Store(true)
			err = errors.Join(closeWrite(to), to.SetReadDeadline(time.Now().Add(halfClosedIdle)))
		}
		if err != nil {
			client.Close()
			server.Close()
		}
	}
	var upload sync.WaitGroup
	upload.Go(func() { pass(server, client) })
	pass(client, server)
	upload.Wait()
}

// copyAll stands in for io.Copy, which on Linux holds a pipe of 1 MiB while it waits. Some dozens of those use up the
// user's allowance, and every later pipe of the owner's is then tiny.
func copyAll(to, from net.Conn, isHalfClosed *atomic.Bool) error {
	buffer := buffers{}.Get()
	defer buffers{}.Put(buffer)
	for {
		if isHalfClosed.Load() {
			_ = from.SetReadDeadline(time.Now().Add(halfClosedIdle)) // If this fails, so does the read.
		}
		count, err := from.Read(buffer)
		if count > 0 {
			if _, err := to.Write(buffer[:count]); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// closeWrite tells the other end that nothing more will be sent.
func closeWrite(connection net.Conn) error {
	if halves, ok := connection.(interface{ CloseWrite() error }); ok {
		return halves.CloseWrite()
	}
	return errors.ErrUnsupported
}

// withBuffered gives a connection that first yields what a reader of it has read ahead.
func withBuffered(connection net.Conn, reader *bufio.Reader) net.Conn {
	ahead, _ := reader.Peek(reader.Buffered())
	if len(ahead) == 0 {
		return connection
	}
	return readAhead{connection, io.MultiReader(bytes.NewReader(bytes.Clone(ahead)), connection)}
}

type readAhead struct {
	net.Conn
	all io.Reader
}

func (r readAhead) Read(buffer []byte) (int, error) { return r.all.Read(buffer) }
func (r readAhead) CloseWrite() error               { return closeWrite(r.Conn) }
