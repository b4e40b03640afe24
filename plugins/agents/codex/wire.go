package codex

import (
	"encoding/json"
	"slices"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// object is a message, or a part of one, that is written to Codex.
type object = map[string]any

// message is a request or a notification from Codex, or else its reply to a request of ours.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params params          `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *rpcError       `json:"error"`
}

// rpcError is Codex's error reply.
type rpcError struct {
	Message string `json:"message"`
}

func (r *rpcError) Error() string { return r.Message }

// params are those of every method that matters here. The method says which are set.
type params struct {
	Thread string `json:"threadId"`
	TurnID string `json:"turnId"`
	Turn   turn   `json:"turn"`
	Item   item   `json:"item"`
	// RequestID names a request of Codex's that no longer needs an answer.
	RequestID json.RawMessage `json:"requestId"`

	// Environment is where a command would run.
	Environment string `json:"environmentId"`

	ItemID    string     `json:"itemId"`
	Kind      string     `json:"kind"`
	Command   string     `json:"command"`
	Dir       string     `json:"cwd"`
	Questions []question `json:"questions"`
	Server    string     `json:"serverName"`
	Meta      struct {
		Kind      string          `json:"codex_approval_kind"`
		Tool      string          `json:"tool_name"`
		Arguments json.RawMessage `json:"tool_params"`
	} `json:"_meta"`

	TokenUsage struct{ Total, Last tokens } `json:"tokenUsage"`
	RateLimits rateLimits                   `json:"rateLimits"`

	// Name is an MCP server's. Error is a text for a server, and a turnError for a call to the model.
	Name  string          `json:"name"`
	Error json.RawMessage `json:"error"`
}

// rateLimits are the short and the long window of a subscription.
type rateLimits struct {
	Primary, Secondary struct {
		UsedPercent float64
		ResetsAt    int64
	}
}

type turn struct {
	ID     string    `json:"id"`
	Status string    `json:"status"`
	Error  turnError `json:"error"`
}

type turnError struct {
	Message string `json:"message"`
	// Info is the name of a cause, or an object from that name to its HTTP status.
	Info json.RawMessage `json:"codexErrorInfo"`
}

// agentMessage is the type of an item in which the model speaks.
const agentMessage = "agentMessage"

// item is one thing in a turn: a message, a command, a patch, a tool call.
type item struct {
	Type   string `json:"type"`
	ID     string `json:"id"`
	Status string `json:"status"`
	Text   string `json:"text"`
	// Model is a subagent's.
	Model string `json:"model"`

	// Content is that of a user's message.
	Content []struct{ Text string } `json:"content"`
	// Delivery is "async" for a message to the user after which the model works on. It may have Questions.
	Delivery  string `json:"delivery"`
	Questions []struct {
		Title   string
		Options []string
	} `json:"questions"`

	Command string   `json:"command"`
	Dir     string   `json:"cwd"`
	Output  string   `json:"aggregatedOutput"`
	Changes []change `json:"changes"`
	Path    string   `json:"path"`
	Query   string   `json:"query"`

	Server    string          `json:"server"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

// isByModel reports whether only a reply of the model's can have begun the item.
func (i item) isByModel() bool {
	return slices.Contains([]string{agentMessage, "reasoning", commandExecution, fileChange, mcpToolCall}, i.Type)
}

type change struct {
	Path string `json:"path"`
	Kind struct {
		Type   string `json:"type"`
		MoveTo string `json:"move_path"`
	} `json:"kind"`
	// Diff is hunks for an update, and the whole text of a file that is added or deleted.
	Diff string `json:"diff"`
}

type question struct {
	ID      string       `json:"id"`
	Text    string       `json:"question"`
	Options []sdk.Option `json:"options"`
}

// tokens counts cached input as input too.
type tokens struct {
	Input  int64 `json:"inputTokens"`
	Cached int64 `json:"cachedInputTokens"`
	Output int64 `json:"outputTokens"`
}
