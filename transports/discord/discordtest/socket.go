package discordtest

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/veglia-bot/veglia/transports/transporttest"
)

// socket is one connection to the gateway. Its fields are under the server's lock.
type socket struct {
	server         *Server
	forResuming    bool
	triedHandshake bool
	queue          []frame
}

// frame is a message, or else a close code, on its way to the bot.
type frame struct {
	due  time.Time
	data []byte
	code int
}

func (c *socket) send(message object) {
	c.queue = append(c.queue, frame{due: time.Now().Add(c.server.Delay()), data: transporttest.JSON(0, message).Body})
}

func (c *socket) close(code int) {
	c.queue = append(c.queue, frame{due: time.Now().Add(c.server.Delay()), code: code})
}

func (s *Server) serveGateway(w http.ResponseWriter, r *http.Request) {
	var down bool
	s.Look(func() { down = s.IsDown() })
	if down || r.FormValue("encoding") != "json" || r.FormValue("v") != "10" {
		panic(http.ErrAbortHandler)
	}
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	conn.SetReadLimit(4096)
	open := &socket{server: s, forResuming: strings.HasPrefix(r.URL.Path, "/resume")}
	s.Change(func() {
		s.counts.Sockets++
		if s.fault != NoHello {
			open.send(object{"op": 10, "d": object{"heartbeat_interval": s.heartbeat.Milliseconds()}})
		}
	})
	ctx, stop := context.WithCancel(r.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		open.write(ctx, conn)
		conn.Close()
	})
	err = open.read(conn)
	stop()
	writer.Wait()
	s.Change(func() {
		if s.session == nil || s.session.socket != open {
			return
		}
		s.session.socket = nil
		if websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway) {
			s.session = nil
		}
	})
}

func (c *socket) read(conn *websocket.Conn) error {
	for {
		var received struct {
			Op   int             `json:"op"`
			Data json.RawMessage `json:"d"`
		}
		if err := conn.ReadJSON(&received); err != nil {
			return err
		}
		var delay time.Duration
		c.server.Look(func() { delay = c.server.Delay() })
		time.Sleep(delay)
		c.server.Change(func() { c.server.handleFrame(c, received.Op, received.Data) })
	}
}

// write returns at a close frame, a failure or an outage.
func (c *socket) write(ctx context.Context, conn *websocket.Conn) {
	for {
		var next *frame
		c.server.Until(ctx.Done(), func() bool {
			if len(c.queue) > 0 && !c.server.IsDown() {
				next, c.queue = &c.queue[0], c.queue[1:]
			}
			return next != nil || c.server.IsDown()
		})
		if next == nil {
			return
		}
		time.Sleep(time.Until(next.due))
		if next.code != 0 {
			_ = conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(next.code, ""))
			return
		}
		if conn.WriteMessage(websocket.TextMessage, next.data) != nil {
			return
		}
	}
}
