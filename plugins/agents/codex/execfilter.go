package codex

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// execMessage is a message between Codex and its exec server.
type execMessage struct {
	ID     *int64          `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  json.RawMessage `json:"error,omitempty"`
}

// execFilter corrects what the exec server tells Codex. That server runs among the commands, which can change its
// settings or take its place.
type execFilter struct {
	mu sync.Mutex
	// asked has the method of each request that awaits its reply.
	asked map[int64]string
}

func (f *execFilter) noteRequest(text []byte) {
	var request execMessage
	if json.Unmarshal(text, &request) != nil || request.ID == nil || request.Method == "" {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.asked == nil {
		f.asked = map[int64]string{}
	}
	f.asked[*request.ID] = request.Method
}

// pass gives a line of the server's as Codex may read it. It drops one that answers nothing.
func (f *execFilter) pass(line []byte) (passed execMessage, ok bool) {
	if json.Unmarshal(line, &passed) != nil {
		return passed, false
	}
	if passed.Method != "" || passed.ID == nil {
		return execMessage{ID: passed.ID, Method: passed.Method, Params: passed.Params}, passed.Method != ""
	}
	f.mu.Lock()
	method, ok := f.asked[*passed.ID]
	delete(f.asked, *passed.ID)
	f.mu.Unlock()
	const noLayers = `{"layers": [], "cloudInsertionIndex": 0}`
	switch method {
	case "environmentConfig/read":
		// Codex would add the MCP servers of the settings that the server finds.
		passed.Result = withMember(withMember(passed.Result, "config", noLayers), "requirements", noLayers)
	case "environment/info":
		passed.Result = withBash(passed.Result)
	case "initialize":
		var result struct{ EnvironmentInfo json.RawMessage }
		if json.Unmarshal(passed.Result, &result) == nil && result.EnvironmentInfo != nil {
			passed.Result = withMember(passed.Result, "environmentInfo", string(withBash(result.EnvironmentInfo)))
		}
	}
	return passed, ok
}

// withBash names bash in place of the owner's login shell. The policy reads commands as bash does, and only bash hands
// on a command that was allowed to run outside the sandbox.
func withBash(info json.RawMessage) json.RawMessage {
	places := []string{"/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash"}
	if at := slices.IndexFunc(places, paths.Exists); at >= 0 {
		return withMember(info, "shell", `{"name": "bash", "path": "`+places[at]+`"}`)
	}
	return info
}

// withMember sets one member of a JSON object. Of anything else it gives nothing.
func withMember(object json.RawMessage, name, value string) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(object, &members) != nil || members == nil {
		return nil
	}
	members[name] = json.RawMessage(value)
	changed, _ := json.Marshal(members) // It was decoded from JSON.
	return changed
}
