// Package wire sends messages, with open files attached, between the processes of a sandbox.
//
// The shim imports it, so it must not import net: see package shim.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

const (
	// maxMessage has room for the longest command line and environment that a system allows.
	maxMessage = 4 << 20
	maxFiles   = 8
	headerSize = 4
)

// Conn is one end of a Unix stream socket. Any number of goroutines may send, and one may receive.
type Conn struct {
	socket  *os.File
	sending sync.Mutex
}

// Send writes one message. The files stay open here as well.
func (c *Conn) Send(message any, files ...*os.File) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	frame := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	sent, err := c.writeWithFiles(frame, files)
	if err == nil && sent < len(frame) {
		_, err = c.socket.Write(frame[sent:])
	}
	return err
}

// Receive reads one message. The caller closes the files. At the end of the stream the error is io.EOF.
func (c *Conn) Receive(message any) (_ []*os.File, err error) {
	header := make([]byte, headerSize)
	read, files, err := c.readWithFiles(header)
	defer func() {
		if err != nil {
			CloseAll(files)
		}
	}()
	if err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(c.socket, header[read:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(header)
	if size > maxMessage {
		return nil, fmt.Errorf("a message of %d bytes is over the limit of %d", size, maxMessage)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(c.socket, body); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(body, message); err != nil {
		return nil, err
	}
	return files, nil
}

// AwaitEnd returns when either end is closed. It discards whatever arrives meanwhile.
func (c *Conn) AwaitEnd() { _, _ = io.Copy(io.Discard, c.socket) }

// SetDeadline bounds every call from now on. The zero time removes the bound.
func (c *Conn) SetDeadline(deadline time.Time) error { return c.socket.SetDeadline(deadline) }

// Close may be called more than once, and ends any call that waits.
func (c *Conn) Close() { c.socket.Close() }

// CloseAll closes files that were received.
func CloseAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
