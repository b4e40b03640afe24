package claude

import (
	"bytes"
	"encoding/json"
	"strings"
)

// object is a message, or a part of one, that is written to Claude Code.
type object = map[string]any

// line is any message that Claude Code writes. Type says which fields are set.
type line struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Session string `json:"session_id"`
	// Servers are the MCP servers as they stand when the prompt is taken.
	Servers []struct{ Name, Status string } `json:"mcp_servers"`

	RequestID string          `json:"request_id"`
	Request   controlRequest  `json:"request"`
	Response  controlResponse `json:"response"`

	Message message `json:"message"`
	// Parent is the call that started the subagent which speaks.
	Parent    string     `json:"parent_tool_use_id"`
	Decisions []decision `json:"tool_result_meta"`
	// Error and APIError classify an assistant line that stands for a failed call to the model.
	Error    string `json:"error"`
	APIError string `json:"api_error"`
	Attempt  int    `json:"attempt"`
	// Status is the HTTP status of that call.
	Status int `json:"api_error_status"`

	// TaskPrompt is what a subagent that starts is told.
	TaskPrompt string `json:"prompt"`

	Event struct {
		Type  string `json:"type"`
		Usage usage  `json:"usage"`
	} `json:"event"`
	MessageID string `json:"api_message_id"`

	// Answers has the uuids of our messages that a reply or a result answers.
	Answers []string `json:"user_message_uuids"`
	// State is how far our message with the uuid Command has come in Claude Code's queue.
	Command string `json:"command_uuid"`
	State   string `json:"state"`

	RateLimit rateLimit `json:"rate_limit_info"`

	IsError bool     `json:"is_error"`
	Result  string   `json:"result"`
	Errors  []string `json:"errors"`
	// Reason is why the turn ended.
	Reason string `json:"terminal_reason"`
	// Spent leaves out what a resumed conversation had spent before.
	Spent map[string]modelSpending `json:"model_usage_since_last_result"`
}

func (l line) isSuccess() bool { return l.Type == "result" && l.Subtype == "success" && !l.IsError }

// rateLimit is the state of a subscription's usage limits.
type rateLimit struct {
	Status   string `json:"status"`
	Type     string `json:"rateLimitType"`
	ResetsAt int64  `json:"resetsAt"`
	// UsingOverage says that calls go on past the limit, and are paid for.
	UsingOverage bool `json:"isUsingOverage"`
}

type controlRequest struct {
	Subtype string `json:"subtype"`
	Tool    string `json:"tool_name"`
	Call    string `json:"tool_use_id"`
	// Input is the tool's arguments or, in a hook's callback, a hookInput.
	Input json.RawMessage `json:"input"`
}

type hookInput struct {
	Dir string `json:"cwd"`
}

type controlResponse struct {
	RequestID string `json:"request_id"`
	Error     string `json:"error"`
	Response  struct {
		HooksApplied    bool              `json:"hooks_applied"`
		HooksFailClosed bool              `json:"hook_on_failure_supported"`
		Account         account           `json:"account"`
		Commands        []command         `json:"commands"`
		ErrorsByServer  map[string]string `json:"errors"`
	} `json:"response"`
}

// command is something that a prompt can start with "/name".
type command struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases"`
	Builtin bool     `json:"builtin"`
}

type account struct {
	Provider         string `json:"apiProvider"`
	TokenSource      string `json:"tokenSource"`
	APIKeySource     string `json:"apiKeySource"`
	SubscriptionType string `json:"subscriptionType"`
}

func (a account) isSubscription() bool {
	subscribed := a.SubscriptionType != "" || a.TokenSource == "claude.ai" ||
		strings.Contains(a.TokenSource, "OAUTH_TOKEN")
	return subscribed && a.APIKeySource == ""
}

// isStoredLogin reports whether the account is the one that `claude auth login` stored, whose token is refreshed.
func (a account) isStoredLogin() bool {
	return a.isSubscription() && (a.TokenSource == "" || a.TokenSource == "claude.ai")
}

func (a account) isMissing() bool {
	return a.Provider == "firstParty" && a.TokenSource == "none" && a.APIKeySource == ""
}

type message struct {
	ID      string  `json:"id"`
	Model   string  `json:"model"`
	Content content `json:"content"`
	Usage   usage   `json:"usage"`
}

// content is a list of blocks, or one plain text.
type content []block

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`

	ID    string          `json:"id"`
	Tool  string          `json:"name"`
	Input json.RawMessage `json:"input"`

	Call    string  `json:"tool_use_id"`
	Content content `json:"content"`
	IsError bool    `json:"is_error"`
}

// UnmarshalJSON never fails, since an error here would drop the rest of the line.
func (c *content) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*c = content{{Type: "text"}}
		_ = json.Unmarshal(data, &(*c)[0].Text)
	} else {
		_ = json.Unmarshal(data, (*[]block)(c))
	}
	return nil
}

func (c content) text() string {
	var texts []string
	for _, block := range c {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// decision says who let a call run, or stopped it.
type decision struct {
	Call       string `json:"id"`
	Permission struct {
		Decision string `json:"decision"`
		Source   string `json:"source"`
	} `json:"permission_decision"`
}

type usage struct {
	Input      int64 `json:"input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	Output     int64 `json:"output_tokens"`
	// Written has the part of CacheWrite that is kept for an hour.
	Written struct {
		ForAnHour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	Speed  string `json:"speed"`
	Region string `json:"inference_geo"`
}

type modelSpending struct {
	Input      int64   `json:"inputTokens"`
	CacheWrite int64   `json:"cacheCreationInputTokens"`
	CacheRead  int64   `json:"cacheReadInputTokens"`
	Output     int64   `json:"outputTokens"`
	Dollars    float64 `json:"costUSD"`
}
