package control

import (
	"context"

	"github.com/veglia-bot/veglia/core"
)

type toolInput struct {
	Credential string        `json:"credential"`
	Call       core.ToolCall `json:"call"`
}

var opTool = operation[toolInput, core.ToolResult]{"tool", anyCaller}

// CallTool uses one of Veglia's tools for the run that holds the credential. It has no time limit,
// and ending ctx ends the call in the daemon too.
func (c *Client) CallTool(ctx context.Context, credential string, call core.ToolCall) (core.ToolResult, error) {
	return converse(ctx, c, opTool, toolInput{credential, call}, nil)
}

func (s *Server) handleTools() {
	handle(s, opTool, func(c *call, input toolInput) (core.ToolResult, error) {
		return s.parts.Tools.CallTool(c.ctx, input.Credential, input.Call)
	})
}
