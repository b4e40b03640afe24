// Package control is the local socket behind the command line: a server that carries out the operations
// of core/api for callers that it has identified, and a client. Each call has a connection of its own, on
// which both sides write lines of JSON.
package control

import (
	"encoding/json"
	"errors"
	"io"
	"net"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// maxRequestBytes bounds one message to the server.
const maxRequestBytes = 8 << 20

// request opens a call.
type request struct {
	Operation string          `json:"operation"`
	Input     json.RawMessage `json:"input"`
	// Assistant says that the caller acts for the owner's assistant.
	Assistant bool `json:"assistant,omitempty"`
}

// reply is a message from the server. One that has Mail is followed by more, and any other is the last of its
// call.
type reply struct {
	Output json.RawMessage `json:"output,omitempty"`
	// Phrase or Error is set when the call failed.
	Phrase core.Phrase `json:"phrase,omitzero"`
	Error  string      `json:"error,omitempty"`
	// Language is the one in force, which a chat may have changed.
	Language string `json:"language,omitempty"`
	// Mail is answered with a receipt.
	Mail []api.Mail `json:"letters,omitempty"`
}

// receipt counts how many messages of a reply, from the first, have been written out.
type receipt struct {
	Written int `json:"written"`
}

func (r *reply) setError(err error) {
	if phrase, isPhrase := errors.AsType[core.Phrase](err); isPhrase {
		r.Phrase = phrase
	} else {
		r.Error = err.Error()
	}
}

func (r *reply) err() error {
	switch {
	case !r.Phrase.IsZero():
		return r.Phrase
	case r.Error != "":
		return errors.New(r.Error)
	}
	return nil
}

// link is one end of a connection, which sends and receives JSON values. One received value may have at most
// limit bytes.
type link struct {
	net.Conn
	limit   int64
	budget  *io.LimitedReader
	decoder *json.Decoder
}

func newLink(connection net.Conn, limit int64) *link {
	budget := &io.LimitedReader{R: connection}
	return &link{connection, limit, budget, json.NewDecoder(budget)}
}

func (l *link) send(message any) error { return json.NewEncoder(l.Conn).Encode(message) }

func (l *link) receive(message any) error {
	l.budget.N = l.limit
	return l.decoder.Decode(message)
}
