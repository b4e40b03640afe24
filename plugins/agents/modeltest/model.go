// Package modeltest is a scripted model on loopback, for tests that run real agent programs.
// It speaks Anthropic's messages, OpenAI's responses and Gemini's generateContent.
//
//	model := modeltest.Start(t, modeltest.Bash("ls"), modeltest.Say("Done."))
//	// ... run an agent against model.URL ...
//	assert.Contains(t, model.Results()[0].Text, "README.md")
//
// The place in the script comes from the conversation itself, as the number of replies that it
// already holds. So one model serves any number of agents, and a resumed conversation goes on
// where it was.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Every reply counts this many tokens.
const (
	InputTokens  = 1000
	OutputTokens = 100
)

// EndOfScript is what the model says when it has no reply left.
const EndOfScript = "end of script"

// Model is a running scripted model.
type Model struct {
	// URL is the server's address, without a path.
	URL string

	server   *httptest.Server
	mu       sync.Mutex
	routes   map[string][]Reply
	requests []Request
}

// Start serves a model until the test ends. The replies are those of a conversation with no marker.
func Start(t testing.TB, replies ...Reply) *Model {
	model := &Model{routes: map[string][]Reply{"": replies}}
	model.server = httptest.NewServer(http.HandlerFunc(model.serve))
	model.URL = model.server.URL
	t.Cleanup(model.Close)
	return model
}

// Close makes the model unreachable.
func (m *Model) Close() {
	m.server.CloseClientConnections()
	m.server.Close()
}

// Route gives other replies, starting from the first, once a user's text holds the marker. Use it to tell apart
// subagents, jobs and later turns. The empty marker replaces the replies given to Start.
func (m *Model) Route(marker string, replies ...Reply) *Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.routes[marker] = replies
	return m
}

// Requests lists what the model has received, in order.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Results lists the tool results that the model has received, in order.
func (m *Model) Results() []Result {
	var results []Result
	for _, request := range m.Requests() {
		results = append(results, request.Results...)
	}
	return results
}

// Saw reports whether the text was anywhere in any request.
func (m *Model) Saw(text string) bool {
	return slices.ContainsFunc(m.Requests(), func(r Request) bool { return strings.Contains(r.Everything, text) })
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	dialect := dialectOf(r.URL.Path)
	if dialect == nil {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request, err := dialect.read(r.URL.Path, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request.Everything = allText(body)

	reply, attempt := m.record(&request)
	if reply.choose != nil {
		reply = reply.choose(request)
	}
	if reply.release != nil {
		select {
		case <-reply.release:
		case <-r.Context().Done():
			return
		}
	}
	if reply.failure != nil && attempt <= reply.failures {
		writeFailure(w, *reply.failure, dialect)
		return
	}
	dialect.writeReply(w, request, reply)
}

// record places a request in the script, and counts the attempts at that place.
func (m *Model) record(request *Request) (reply Reply, attempt int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	request.locate(slices.Sorted(maps.Keys(m.routes)))
	m.requests = append(m.requests, *request)
	for _, earlier := range m.requests {
		if earlier.Route == request.Route && earlier.Position == request.Position {
			attempt++
		}
	}
	if replies := m.routes[request.Route]; request.Position < len(replies) {
		return replies[request.Position], attempt
	}
	return Say(EndOfScript), attempt
}

// dialect is one maker's API.
type dialect interface {
	read(path string, body []byte) (Request, error)
	writeReply(w http.ResponseWriter, request Request, reply Reply)
	// errorResponse gives the status and the body of a failure, and may set headers.
	errorResponse(header http.Header, f failure) (int, object)
}

func dialectOf(path string) dialect {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return anthropic{}
	case strings.HasSuffix(path, "/responses"):
		return openAI{}
	case strings.HasSuffix(strings.ToLower(path), "generatecontent"):
		return gemini{}
	}
	return nil
}

type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("modeltest: a reply's input is not JSON: %v", err))
	}
	return string(data)
}

func writeFailure(w http.ResponseWriter, f failure, d dialect) {
	if f.dropped {
		w.Header().Set("Content-Type", "text/event-stream")
		_ = http.NewResponseController(w).Flush() // A client that is gone needs nothing more.
		panic(http.ErrAbortHandler)
	}
	status, body := d.errorResponse(w.Header(), f)
	writeJSON(w, status, body)
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

func writeEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}
