package mcp_test

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/mcp"
)

// overPipes connects the SDK's client to a server, and checks that disconnecting ends it cleanly.
func overPipes(t *testing.T, serve func(in io.Reader, out io.Writer) error) *sdk.ClientSession {
	t.Helper()
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	ended := make(chan error)
	go func() { ended <- serve(serverIn, serverOut) }()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).
		Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, session.Close())
		assert.NoError(t, <-ended)
	})
	return session
}

func use(t *testing.T, session *sdk.ClientSession, tool, arguments string) (text string, failed bool) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	require.NoError(t, err)
	require.Len(t, result.Content, 1)
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func toolNames(t *testing.T, session *sdk.ClientSession) (names []string) {
	t.Helper()
	for tool, err := range session.Tools(t.Context(), nil) {
		require.NoError(t, err)
		assert.NotEmpty(t, tool.Description, tool.Name)
		names = append(names, tool.Name)
	}
	return names
}

type callerFunc func(context.Context, string, core.ToolCall) (core.ToolResult, error)

func (f callerFunc) CallTool(ctx context.Context, credential string, call core.ToolCall) (core.ToolResult, error) {
	if call.Listed {
		return core.ToolResult{}, nil
	}
	return f(ctx, credential, call)
}

func runSession(t *testing.T, caller callerFunc) *sdk.ClientSession {
	t.Helper()
	return overPipes(t, func(in io.Reader, out io.Writer) error {
		return mcp.ServeRun(context.Background(), caller, "key", in, out)
	})
}

func TestARunHasItsOwnToolsAndNoneOfTheOwners(t *testing.T) {
	assert.ElementsMatch(t, []string{
		"notes", "ticket", "tickets", "history", "notify",
		"start_child", "wait_children", "answer_child", "follow_up", "send_mail", "read_mail",
	}, toolNames(t, runSession(t, nil)))
}

func TestOnlyARunWithASandboxHasTheOutsideTool(t *testing.T) {
	session := overPipes(t, func(in io.Reader, out io.Writer) error {
		return mcp.ServeRun(context.Background(), sandboxedRun{}, "key", in, out)
	})
	assert.Contains(t, toolNames(t, session), "outside")
}

type sandboxedRun struct{}

func (sandboxedRun) CallTool(_ context.Context, _ string, call core.ToolCall) (core.ToolResult, error) {
	return core.ToolResult{Sandboxed: call.Listed}, nil
}

func TestEveryArgumentOfARunsToolsIsDescribed(t *testing.T) {
	for tool, err := range runSession(t, nil).Tools(t.Context(), nil) {
		require.NoError(t, err)
		encoded, err := json.Marshal(tool.InputSchema)
		require.NoError(t, err)
		var schema struct {
			Properties map[string]struct{ Description string }
		}
		require.NoError(t, json.Unmarshal(encoded, &schema))
		assert.Equal(t, tool.Name == "read_mail", len(schema.Properties) == 0, tool.Name)
		for name, property := range schema.Properties {
			assert.NotEmpty(t, property.Description, "%s of %s", name, tool.Name)
		}
	}
}

func TestEachToolBecomesItsCall(t *testing.T) {
	calls := make(chan core.ToolCall, 1)
	session := runSession(t, func(_ context.Context, credential string, call core.ToolCall) (core.ToolResult, error) {
		calls <- call
		return core.ToolResult{Text: "for " + credential}, nil
	})
	for _, c := range []struct {
		tool, arguments string
		want            core.ToolCall
	}{
		{"notes", `{"in_brief":"b","to_decide":["d"],"to_check":["c"],` +
			`"fixed":[{"symptom":"s","cause":"why","commit":"abc"}],"details":"x"}`,
			core.ToolCall{Notes: &core.NoteParts{
				InBrief: "b", ToDecide: []string{"d"}, ToCheck: []string{"c"}, Details: "x",
				Fixed: []core.Fix{{Symptom: "s", Cause: "why", Commit: "abc"}},
			}}},
		{"ticket", `{"title":"t","for":"docs"}`, core.ToolCall{Ticket: &core.TicketCall{Title: "t", For: "docs"}}},
		{"ticket", `{"close":4,"note":"n"}`, core.ToolCall{Ticket: &core.TicketCall{Close: 4, Note: "n"}}},
		{"ticket", `{"close":4,"dropped":true}`, core.ToolCall{Ticket: &core.TicketCall{Close: 4, Dropped: true}}},
		{"ticket", `{"update":4,"comment":"c","labels":[],"hold":false}`,
			core.ToolCall{Ticket: &core.TicketCall{Update: 4, Comment: "c", Labels: []string{}, Hold: new(false)}}},
		{"tickets", `{"label":"ui"}`, core.ToolCall{Tickets: &core.TicketsCall{Label: "ui"}}},
		{"history", `{"query":"q","job":"j"}`, core.ToolCall{History: &core.HistoryCall{Query: "q", Job: "j"}}},
		{"notify", `{"text":"t","path":"p"}`, core.ToolCall{Notify: &core.NotifyCall{Text: "t", Path: "p"}}},
		{"start_child", `{"prompt":"p","max_cost":0.5}`,
			core.ToolCall{StartChild: &core.ChildCall{Prompt: "p", MaxCost: 0.5}}},
		{"start_child", `{"prompt":"p","allow":[]}`,
			core.ToolCall{StartChild: &core.ChildCall{Prompt: "p", Allow: []string{}}}},
		{"wait_children", `{}`, core.ToolCall{WaitChildren: &core.WaitCall{}}},
		{"wait_children", `{"runs":[3]}`, core.ToolCall{WaitChildren: &core.WaitCall{Runs: []core.RunID{3}}}},
		{"answer_child", `{"request":"AB","answer":"Allow"}`,
			core.ToolCall{AnswerChild: &core.AnswerChildCall{Request: "ab", Outcome: core.Allowed}}},
		{"answer_child", `{"request":"ab","answer":"deny","note":"n"}`,
			core.ToolCall{AnswerChild: &core.AnswerChildCall{Request: "ab", Outcome: core.Denied, Note: "n"}}},
		{"answer_child", `{"request":"ab","answer":"pass"}`,
			core.ToolCall{AnswerChild: &core.AnswerChildCall{Request: "ab"}}},
		{"follow_up", `{"in":"1h30m","prompt":"p"}`,
			core.ToolCall{FollowUp: &core.FollowUpCall{In: 90 * time.Minute, Prompt: "p"}}},
		{"follow_up", `{"at":"2027-03-01T06:00:00Z","prompt":"p"}`,
			core.ToolCall{FollowUp: &core.FollowUpCall{At: time.Date(2027, 3, 1, 6, 0, 0, 0, time.UTC), Prompt: "p"}}},
		{"send_mail", `{"to":"b","text":"t"}`, core.ToolCall{SendMail: &core.MailCall{To: "b", Text: "t"}}},
		{"read_mail", `{}`, core.ToolCall{ReadMail: true}},
	} {
		text, failed := use(t, session, c.tool, c.arguments)
		require.False(t, failed, "%s %s: %s", c.tool, c.arguments, text)
		assert.Equal(t, "for key", text)
		assert.Equal(t, c.want, <-calls)
		assert.Equal(t, slices.Contains(core.DeliveringTools, c.tool), c.want.Delivers() == c.tool, c.tool)
	}
}

func TestAMistakenCallIsExplainedAndNotForwarded(t *testing.T) {
	session := runSession(t, func(_ context.Context, _ string, call core.ToolCall) (core.ToolResult, error) {
		t.Errorf("forwarded %+v", call)
		return core.ToolResult{}, nil
	})
	for _, c := range [][3]string{
		{"notes", `{}`, "in_brief"},
		{"notes", `{"summary":"x"}`, "summary"},
		{"ticket", `{"title":"t","close":1}`, "either"},
		{"ticket", `{"update":1}`, "needs a comment"},
		{"ticket", `{"close":1,"comment":"c"}`, "note with close"},
		{"ticket", `{"title":"t","author":"owner"}`, "author"},
		{"history", `{}`, "query"},
		{"notify", `{}`, "text"},
		{"notify", `{"file":{"name":"x"}}`, "file"},
		{"start_child", `{"prompt":"p","max_cost":-1}`, "negative"},
		{"answer_child", `{"request":"r","answer":"always"}`, "allow, deny or pass"},
		{"follow_up", `{"prompt":"p"}`, "either"},
		{"follow_up", `{"prompt":"p","at":"tomorrow"}`, "2027-03-01T06"},
		{"follow_up", `{"prompt":"p","in":"soon"}`, "soon"},
		{"send_mail", `{"to":"b","text":"t","from":"owner"}`, "from"},
	} {
		text, failed := use(t, session, c[0], c[1])
		assert.True(t, failed, c[1])
		assert.Contains(t, text, c[2])
	}
}

func TestFailuresReachTheModelInEnglish(t *testing.T) {
	session := runSession(t, func(_ context.Context, _ string, call core.ToolCall) (core.ToolResult, error) {
		if call.ReadMail {
			return core.ToolResult{Text: "No queue.", Failed: true}, nil
		}
		return core.ToolResult{}, core.Say("error.no_run").With("Run", "9")
	})
	text, failed := use(t, session, "read_mail", `{}`)
	assert.True(t, failed)
	assert.Equal(t, "No queue.", text)
	text, failed = use(t, session, "wait_children", `{"runs":[9]}`)
	assert.True(t, failed)
	assert.Contains(t, text, "There is no run 9")
}

func TestAWaitHoldsUpNoOtherCallAndCanBeCancelled(t *testing.T) {
	waiting, withdrawn := make(chan struct{}), make(chan struct{})
	session := runSession(t, func(ctx context.Context, _ string, call core.ToolCall) (core.ToolResult, error) {
		if call.WaitChildren != nil {
			close(waiting)
			<-ctx.Done()
			close(withdrawn)
		}
		return core.ToolResult{Text: "ok"}, nil
	})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = session.CallTool(ctx, &sdk.CallToolParams{Name: "wait_children"}) }()
	<-waiting
	text, _ := use(t, session, "read_mail", `{}`)
	assert.Equal(t, "ok", text)
	cancel()
	<-withdrawn
}

func TestARunsToolsNeedACredential(t *testing.T) {
	err := mcp.ServeRun(t.Context(), nil, "", strings.NewReader(""), io.Discard)
	assert.ErrorContains(t, err, core.CredentialVariable)
}
