package control

import (
	"context"
	"encoding/json"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// toolOperation is the one call that is not an owner's. It brings a run's credential, so any process
// may make it.
const toolOperation = "tool"

type toolInput struct {
	Credential string        `json:"credential"`
	Call       core.ToolCall `json:"call"`
}

// CallTool uses one of Veglia's tools for the run that holds the credential. It has no time limit,
// and ending ctx ends the call in the daemon too.
func (c *Client) CallTool(ctx context.Context, credential string, call core.ToolCall) (core.ToolResult, error) {
	return roundTrip[core.ToolResult](ctx, c, toolOperation, toolInput{credential, call}, nil)
}

func (s *Server) callTool(ctx context.Context, encoded json.RawMessage) (json.RawMessage, error) {
	var input toolInput
	if json.Unmarshal(encoded, &input) != nil {
		return nil, api.ErrUnknownCall
	}
	result, err := s.parts.Tools.CallTool(ctx, input.Credential, input.Call)
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}
