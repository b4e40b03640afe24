package agentproc

import (
	"net/http"
	"strings"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Failed is the result of a conversation that went wrong in none of the known ways.
func Failed(err error) sdk.Result { return sdk.Result{Failure: sdk.FailedOther, Detail: err.Error()} }

// Line ends a tool's output with a line break, so that the next does not run into it.
func Line(output string) string { return strings.TrimSuffix(output, "\n") + "\n" }

// FailureOfStatus classifies an HTTP status from a model's API.
func FailureOfStatus(status int) sdk.FailureKind {
	switch {
	case status == http.StatusUnauthorized:
		return sdk.FailedLogin
	case status == http.StatusPaymentRequired:
		return sdk.FailedCredit
	case status == http.StatusRequestEntityTooLarge:
		return sdk.FailedConversation
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests,
		status >= http.StatusInternalServerError:
		return sdk.FailedProvider
	}
	return sdk.FailedOther
}

// MCPTool is Claude Code's name for a tool of an MCP server.
func MCPTool(server, tool string) string { return "mcp__" + server + "__" + tool }

// Pairs turns NAME=value entries into a map.
func Pairs(entries []string) map[string]string {
	pairs := make(map[string]string, len(entries))
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		pairs[name] = value
	}
	return pairs
}

// ExecLine gives a script with which a shell becomes a program. Each word keeps its characters, with only quotes and
// backslashes added, so the sandbox can still find an allowed command in it.
func ExecLine(words ...string) string {
	var line strings.Builder
	line.WriteString("exec")
	for _, word := range words {
		line.WriteString(" '" + strings.ReplaceAll(word, "'", `'\''`) + "'")
	}
	return line.String()
}
