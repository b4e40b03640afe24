package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"github.com/veglia-bot/veglia/transports/internal/remote"
)

// The gateway's opcodes.
const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11
)

const (
	// handshakeTime bounds the time from opening a socket to having a ready session.
	handshakeTime = 30 * time.Second
	// replyTime bounds a write, and the wait for a heartbeat's answer.
	replyTime     = 10 * time.Second
	maxEventBytes = 16 << 20
	// resumeTries is how often the session's own address is tried before the general one.
	resumeTries = 3
)

// connect serves one connection, and says why it ended.
func (s *listener) connect(ctx context.Context) error {
	dialing, stopDialing := s.catchUps.UntilAfter(ctx, s.catchUp)
	defer stopDialing()
	socket, err := s.dial(dialing)
	if err != nil && dialing.Err() != nil {
		return errCatchUp
	}
	if err != nil {
		return err
	}
	alive, end := context.WithCancelCause(ctx)
	c := &connection{listener: s, socket: socket, alive: alive, end: end}
	c.sequence.Store(s.session.Sequence)
	c.watchers.Go(func() {
		<-alive.Done()
		// No close frame is sent, since a normal close makes the session impossible to resume.
		socket.Close()
	})
	c.watchers.Go(func() {
		remote.Pause(alive, s.clock, handshakeTime)
		if !c.isReady.Load() {
			end(errors.New("the gateway gave no session in time"))
		}
	})
	end(c.read(ctx))
	c.watchers.Wait()
	return context.Cause(alive)
}

func (s *listener) dial(ctx context.Context) (*websocket.Conn, error) {
	address := s.session.URL
	if address == "" || s.failures > resumeTries {
		if s.gateway == "" {
			var err error
			if s.gateway, err = s.api.gatewayURL(ctx); err != nil {
				return nil, err
			}
		}
		address = s.gateway
	}
	socket, err := openSocket(ctx, strings.TrimRight(address, "/")+"/?encoding=json&v="+apiVersion)
	if err != nil {
		s.gateway = ""
	}
	return socket, err
}

func openSocket(ctx context.Context, address string) (*websocket.Conn, error) {
	// The library goes on waiting for the server's answer after ctx has ended.
	stopWatching := func() bool { return false }
	dialer := websocket.Dialer{
		Proxy: http.ProxyFromEnvironment, HandshakeTimeout: replyTime,
		NetDialContext: func(dialing context.Context, network, host string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(dialing, network, host)
			if err == nil {
				stopWatching = context.AfterFunc(ctx, func() { conn.Close() })
			}
			return conn, err
		},
	}
	socket, response, err := dialer.DialContext(ctx, address, nil)
	stopWatching()
	if response != nil {
		response.Body.Close()
	}
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(maxEventBytes)
	// The gateway's close frame is not echoed, since the echo could count as a normal close and end the
	// session.
	socket.SetCloseHandler(func(int, string) error { return nil })
	return socket, nil
}

// connection is one socket. Only the goroutine that reads it touches the listener's state, except that missedSince
// belongs to answerCatchUps once the connection is ready.
type connection struct {
	*listener
	socket   *websocket.Conn
	alive    context.Context
	end      context.CancelCauseFunc
	watchers sync.WaitGroup
	writing  sync.Mutex
	gotHello bool
	isReady  atomic.Bool
	acked    atomic.Bool
	sequence atomic.Int64
}

// read handles events until the socket fails. ctx is that of Listen, not of this connection, because the
// answer to an interaction may be sent after the socket has closed.
func (c *connection) read(ctx context.Context) error {
	for {
		var event discordgo.Event
		err := c.socket.ReadJSON(&event)
		if err != nil {
			return err
		}
		switch event.Operation {
		case opDispatch:
			err = c.dispatch(ctx, &event)
		case opHello:
			err = c.onHello(event.RawData)
		case opHeartbeat:
			c.sendHeartbeat()
		case opHeartbeatAck:
			c.acked.Store(true)
			if c.isReady.Load() {
				c.lastHeard = time.Now()
				c.saveSession()
			}
			c.menuCheck.Wake()
		case opReconnect:
			err = errors.New("the gateway asked for a new connection")
		case opInvalidSession:
			err = c.onInvalidSession(string(event.RawData) == "true")
		}
		if err != nil {
			return err
		}
	}
}

func (c *connection) onInvalidSession(canResume bool) error {
	if canResume || c.session.ID == "" {
		return errSessionRefused
	}
	c.session = session{}
	return errSessionExpired
}

// onHello identifies or resumes, at most once on a socket.
func (c *connection) onHello(data json.RawMessage) error {
	var hello struct {
		Interval float64 `json:"heartbeat_interval"`
	}
	if err := json.Unmarshal(data, &hello); err != nil || hello.Interval <= 0 || c.gotHello {
		return fmt.Errorf("unexpected greeting %.100s", data)
	}
	c.gotHello = true
	c.noteCatchUp()
	c.watchers.Go(func() { c.keepHeartbeat(time.Duration(hello.Interval * float64(time.Millisecond))) })
	if c.session.ID != "" {
		return c.write(opResume, struct {
			Token    string `json:"token"`
			Session  string `json:"session_id"`
			Sequence int64  `json:"seq"`
		}{c.api.token, c.session.ID, c.session.Sequence})
	}
	if err := c.spendSession(); err != nil {
		return err
	}
	// The library's Identify type is not used, because it would set an empty presence.
	return c.write(opIdentify, struct {
		Token      string                       `json:"token"`
		Intents    discordgo.Intent             `json:"intents"`
		Properties discordgo.IdentifyProperties `json:"properties"`
	}{c.api.token, discordgo.IntentDirectMessages, discordgo.IdentifyProperties{
		OS: runtime.GOOS, Browser: "veglia", Device: "veglia",
	}})
}

func (c *connection) dispatch(ctx context.Context, event *discordgo.Event) (err error) {
	switch event.Type {
	case "READY":
		var ready struct {
			Session     string `json:"session_id"`
			URL         string `json:"resume_gateway_url"`
			Application withID `json:"application"`
			User        withID `json:"user"`
		}
		if err := json.Unmarshal(event.RawData, &ready); err != nil {
			return fmt.Errorf("reading the new session: %w", err)
		}
		application := cmp.Or(ready.Application.ID, ready.User.ID)
		c.useSession(session{ID: ready.Session, URL: ready.URL, Application: application, Sequence: event.Sequence})
		c.onReady(false)
		c.saveSession()
	case "RESUMED":
		c.onReady(true)
	case "INTERACTION_CREATE":
		if payload, ok := decode[interaction](c.receiver, event); ok {
			err = c.onInteraction(ctx, c.receiver, payload)
		}
	case "MESSAGE_CREATE":
		if payload, ok := decode[directMessage](c.receiver, event); ok {
			err = hand(c.receiver, c.inputsOf(payload)...)
		}
	}
	if err != nil {
		return notStored(err)
	}
	c.session.Sequence = event.Sequence
	c.sequence.Store(event.Sequence)
	return nil
}

func (c *connection) onReady(resumed bool) {
	if c.isReady.Swap(true) {
		return
	}
	c.ready(resumed)
	call := c.catchUp
	c.watchers.Go(func() { c.answerCatchUps(call) })
}

// keepHeartbeat sends heartbeats, and ends the connection when one is not acknowledged. It waits by the
// wall clock, so that a connection which died while the machine slept is noticed soon after it wakes.
func (c *connection) keepHeartbeat(interval time.Duration) {
	ackTimeout := min(interval, replyTime)
	remote.Pause(c.alive, c.clock, rand.N(interval))
	for c.alive.Err() == nil {
		c.acked.Store(false)
		c.sendHeartbeat()
		// This wait is in awake time: a jump of the clock says nothing about the link.
		select {
		case <-time.After(ackTimeout):
		case <-c.alive.Done():
		}
		if !c.acked.Load() {
			c.end(errors.New("the gateway stopped answering"))
		}
		remote.Pause(c.alive, c.clock, interval-ackTimeout)
	}
}

func (c *connection) sendHeartbeat() {
	var last *int64
	if sequence := c.sequence.Load(); sequence > 0 {
		last = &sequence
	}
	// The error is dropped. A socket that cannot be written gets no acknowledgement either, and the read
	// then fails with a more useful error.
	_ = c.write(opHeartbeat, last)
}

func (c *connection) write(op int, data any) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.socket.SetWriteDeadline(time.Now().Add(replyTime))
	return c.socket.WriteJSON(struct {
		Op   int `json:"op"`
		Data any `json:"d"`
	}{op, data})
}
