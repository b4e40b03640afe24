package discordtest

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/transports/transporttest"
)

const (
	intentDirectMessages = 1 << 12
	privilegedIntents    = 1<<1 | 1<<8 | 1<<15
)

// GatewayFault is a way for the gateway to go wrong.
type GatewayFault string

// The gateway's faults. The last three replace the answer to an identify or a resume.
const (
	NoFault GatewayFault = ""
	// NoHello accepts a socket and sends nothing, and NoHeartbeatAck answers no heartbeat.
	NoHello        GatewayFault = "no hello"
	NoHeartbeatAck GatewayFault = "no heartbeat ack"
	// AckForReady answers with a heartbeat's acknowledgement, and never with a session.
	AckForReady       GatewayFault = "ack"
	ReconnectForReady GatewayFault = "reconnect"
	RefuseSessions    GatewayFault = "refuse"
)

// Handshakes counts what the bot has asked of the gateway.
type Handshakes struct {
	Sockets, Identifies, Resumes, Heartbeats int
}

type gateway struct {
	heartbeat time.Duration
	fault     GatewayFault
	counts    Handshakes
	// session is the newest one, or nil once it has ended.
	session *session
}

type session struct {
	id      string
	intents int
	// events has the event with sequence number n at n-1.
	events []object
	socket *socket
}

// WaitListening returns once a session has a socket.
func (s *Server) WaitListening() {
	s.TB.Helper()
	s.Await("a gateway session", func() bool { return s.session != nil && s.session.socket != nil })
}

// WaitHandshakes returns the counts once they meet a condition.
func (s *Server) WaitHandshakes(enough func(Handshakes) bool) (counts Handshakes) {
	s.TB.Helper()
	s.Await("more handshakes", func() bool {
		counts = s.counts
		return enough(counts)
	})
	return counts
}

// Handshakes gives the counts so far.
func (s *Server) Handshakes() Handshakes {
	return s.WaitHandshakes(func(Handshakes) bool { return true })
}

// SetGatewayFault applies a fault to every socket from now on.
func (s *Server) SetGatewayFault(fault GatewayFault) { s.Change(func() { s.fault = fault }) }

// SetHeartbeat changes the interval that new sockets are given.
func (s *Server) SetHeartbeat(interval time.Duration) { s.Change(func() { s.heartbeat = interval }) }

// CloseGateway closes the session's socket with a code. Those that cannot be resumed end the session.
func (s *Server) CloseGateway(code int) {
	s.onSocket(func(open *socket) {
		open.close(code)
		s.session.socket = nil
		if code == 4004 || code == 4007 || code >= 4009 {
			s.session = nil
		}
	})
}

// AskReconnect sends opcode 7.
func (s *Server) AskReconnect() { s.onSocket(func(open *socket) { open.send(object{"op": 7}) }) }

// ForgetSession makes resuming impossible, as after a long absence.
func (s *Server) ForgetSession() {
	s.Change(func() {
		if s.session != nil && s.session.socket != nil {
			s.session.socket.send(object{"op": 9, "d": false})
		}
		s.session = nil
	})
}

// Push sends an event of any type and shape.
func (s *Server) Push(event string, data any) { s.Change(func() { s.dispatch(event, data) }) }

func (s *Server) onSocket(act func(*socket)) {
	s.TB.Helper()
	for done := false; !done; {
		s.WaitListening()
		s.Change(func() {
			done = s.session != nil && s.session.socket != nil
			if done {
				act(s.session.socket)
			}
		})
	}
}

func (s *Server) socketURL(path string) string {
	return "ws" + strings.TrimPrefix(s.URL, "http") + path
}

func (s *Server) getGateway(request) transporttest.Reply {
	return ok(object{"url": s.socketURL("/gateway")})
}

func (s *Server) dispatch(name string, data any) {
	if s.session == nil {
		return
	}
	event := object{"op": 0, "t": name, "s": len(s.session.events) + 1, "d": data}
	s.session.events = append(s.session.events, event)
	if s.session.socket != nil {
		s.session.socket.send(event)
	}
}

func (s *Server) dispatchDirect(message object) {
	s.addToHistory(message)
	if s.session != nil && s.session.intents&intentDirectMessages != 0 {
		s.dispatch("MESSAGE_CREATE", message)
	}
}

type handshake struct {
	Token      string            `json:"token"`
	Intents    *int              `json:"intents"`
	Properties map[string]string `json:"properties"`
	Session    string            `json:"session_id"`
	Sequence   int               `json:"seq"`
}

// handleFrame handles one of the bot's frames.
func (s *Server) handleFrame(from *socket, op int, data json.RawMessage) {
	const heartbeat, identify, resume = 1, 2, 6
	var asked handshake
	switch {
	case op == heartbeat:
		s.counts.Heartbeats++
		if s.fault != NoHeartbeatAck {
			from.send(object{"op": 11})
		}
		return
	case op != identify && op != resume:
		from.close(4001)
		return
	case op == identify:
		s.counts.Identifies++
	default:
		s.counts.Resumes++
	}
	switch {
	case json.Unmarshal(data, &asked) != nil:
		from.close(4002)
	case strings.TrimPrefix(asked.Token, "Bot ") != Token:
		from.close(4004)
	case from.triedHandshake:
		from.close(4005)
	case s.fault == AckForReady:
		from.send(object{"op": 11})
	case s.fault == ReconnectForReady:
		from.send(object{"op": 7})
	case s.fault == RefuseSessions:
		from.send(object{"op": 9, "d": false})
	case op == identify:
		s.identify(from, asked)
	default:
		s.resume(from, asked)
	}
	from.triedHandshake = true
}

func (s *Server) identify(from *socket, asked handshake) {
	switch {
	case asked.Intents == nil || len(asked.Properties) == 0:
		from.close(4013)
	case *asked.Intents&privilegedIntents != 0:
		from.close(4014)
	default:
		s.session = &session{id: s.newID(), intents: *asked.Intents, socket: from}
		s.dispatch("READY", object{
			"v": 9, "session_id": s.session.id, "resume_gateway_url": s.socketURL("/resume"),
			"user":        botUser(),
			"application": object{"id": botID},
			"guilds":      []object{{"id": guildID, "unavailable": true}},
		})
	}
}

func (s *Server) resume(from *socket, asked handshake) {
	switch {
	case s.session == nil || s.session.id != asked.Session || !from.forResuming:
		from.send(object{"op": 9, "d": false})
	case asked.Sequence < 1 || asked.Sequence > len(s.session.events):
		from.close(4007)
	default:
		s.session.socket = from
		for _, event := range s.session.events[asked.Sequence:] {
			if event["t"] != "RESUMED" {
				from.send(event)
			}
		}
		s.dispatch("RESUMED", object{})
	}
}
