package modeltest

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Request is one call that the model received.
type Request struct {
	// Route is the marker in force, and Position the place in its script, from 0.
	Route    string
	Position int
	Model    string
	// Tools names the tools that were offered.
	Tools []string
	// Texts and Results are what was added since the model's last reply.
	Texts   []string
	Results []Result
	// Everything joins every string of the request: system prompt, history and tool descriptions.
	Everything string

	streamed bool
	history  []entry
}

// Result is what a tool call gave.
type Result struct {
	Text string
	// IsError is known only in Anthropic's API.
	IsError bool
}

// entry is one part of a conversation: the model's own, a tool's result, or else a text.
type entry struct {
	byModel bool
	result  *Result
	text    string
}

// locate works out the route and the position from the history.
func (r *Request) locate(markers []string) {
	inReply := false
	for _, entry := range r.history {
		switch {
		case entry.byModel:
			if !inReply {
				r.Position++
			}
			r.Texts, r.Results = nil, nil
		case entry.result != nil:
			r.Results = append(r.Results, *entry.result)
		default:
			r.Texts = append(r.Texts, entry.text)
			for _, marker := range markers {
				if marker != "" && strings.Contains(entry.text, marker) {
					r.Route, r.Position = marker, 0
				}
			}
		}
		inReply = entry.byModel
	}
	r.history = nil
}

// allText joins the strings of a JSON value, keys included.
func allText(data []byte) string {
	var texts []string
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		token, err := decoder.Token()
		if err != nil {
			return strings.Join(texts, "\n")
		}
		if text, isText := token.(string); isText {
			texts = append(texts, text)
		}
	}
}

// content is a list of blocks, which the APIs also accept as one plain string.
type content []block

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Sealed is what one agent of Codex writes to another.
	Sealed  string  `json:"encrypted_content"`
	Content content `json:"content"`
	IsError bool    `json:"is_error"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) text() string {
	var texts []string
	for _, block := range c {
		texts = append(texts, block.Text+block.Sealed)
	}
	return strings.Join(texts, "\n")
}
