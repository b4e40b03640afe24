package sdk_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// fakeAgent does what its prompt names.
type fakeAgent struct{}

func (fakeAgent) Check(profile sdk.Profile) error {
	if profile.Name == "wordless" {
		return errors.New("")
	}
	return profile.Settings.Decode(&struct{ Retries int }{})
}

func (fakeAgent) Inspect(_ context.Context, p sdk.Profile, dir string, depth sdk.InspectDepth) (sdk.Setup, error) {
	switch {
	case p.Name == "broken":
		return sdk.Setup{}, errors.New("cannot read the settings in " + dir)
	case depth == sdk.ReadSettings:
		return sdk.Setup{EnforcesMaxCost: p.Name == "cost", EnforcesNativeDeny: p.Name == "deny"}, nil
	}
	return sdk.Setup{
		Ask: []sdk.Rule{{Text: "Edit", Source: dir}}, Deny: []sdk.Rule{{Text: "Read(.env)", Source: "s.json"}},
		Hooks: []string{"hook"}, Private: []string{"login"}, Steering: []string{"rules.md"},
		Version: "1.2", Problem: "not logged in",
	}, nil
}

// received is what fakeAgent was given.
type received struct {
	Profile sdk.Profile
	Work    sdk.Work
}

// cancelled is closed inside the plugin's process when the context of the conversation "wait" has ended.
var cancelled = make(chan struct{})

// huge is over every limit, and its characters are of two bytes so that a careless cut breaks one.
func huge() string { return "start" + strings.Repeat("é", 9<<20) + "end" }

func (fakeAgent) Work(ctx context.Context, p sdk.Profile, work sdk.Work, s sdk.Supervisor) (sdk.Result, error) {
	switch work.Prompt {
	case "echo":
		return sdk.Result{Summary: asJSON(received{p, work})}, nil
	case "every field":
		return useEveryField(ctx, s), nil
	case "ask":
		return sdk.Result{Summary: asJSON(s.Permit(context.WithoutCancel(ctx), sdk.Action{Command: "make"}))}, nil
	case "ask together":
		var asking sync.WaitGroup
		answers := make([]string, 20)
		for i := range answers {
			asking.Go(func() { answers[i] = s.Permit(ctx, sdk.Action{Command: fmt.Sprint(i)}).Message })
		}
		asking.Wait()
		return sdk.Result{Summary: strings.Join(answers, " ")}, nil
	case "withdraw":
		asking, withdraw := context.WithCancel(ctx)
		go func() {
			s.Permit(ctx, sdk.Action{Command: "signal"})
			withdraw()
		}()
		first := s.Permit(asking, sdk.Action{Command: "withdrawn"})
		second := s.Permit(ctx, sdk.Action{Command: "next"})
		return sdk.Result{Summary: fmt.Sprint(first.Allowed, second.Allowed)}, nil
	case "wait":
		s.Observe(sdk.Event{Session: "waiting"})
		<-ctx.Done()
		close(cancelled)
		return sdk.Result{Summary: "stopped"}, nil
	case "await cancelled":
		<-cancelled
		return sdk.Result{Summary: "cancelled"}, nil
	case "long output":
		s.Observe(sdk.Event{Output: huge()})
	case "long texts":
		s.Observe(sdk.Event{Said: huge()})
		return sdk.Result{Summary: huge(), Detail: huge()}, nil
	case "large action":
		action := sdk.Action{Tool: sdk.ToolEdit, Paths: []string{"a"}, Diff: huge()}
		s.Observe(sdk.Event{Unasked: &action})
		return sdk.Result{Summary: asJSON(s.Permit(ctx, action))}, nil
	case "environment":
		return sdk.Result{Summary: strings.Join(os.Environ(), "\n")}, nil
	case "fail":
		return sdk.Result{Summary: "never sent"}, errors.New(huge())
	case "panic":
		panic("the agent's own bug")
	}
	return sdk.Result{}, nil
}

func useEveryField(ctx context.Context, s sdk.Supervisor) sdk.Result {
	permission := s.Permit(ctx, sdk.Action{
		Tool: "T", Dir: "d", Command: "echo \xff", Paths: []string{"a\xfe"}, Pattern: "p", Glob: "g",
		URL: "u", Diff: "+", Input: "{}", Step: sdk.AskStep,
		Questions: []sdk.Question{{Text: "q", Multiple: true, Options: []sdk.Option{{Label: "l", Description: "d"}}}},
	})
	for _, event := range []sdk.Event{
		{Session: "s1"}, {Said: "hello"}, {Output: "\x00\xff"},
		{Finished: &sdk.Action{Tool: "F"}}, {Unasked: &sdk.Action{Tool: "U"}}, {Blocked: &sdk.Action{Tool: "B"}},
		{Usage: &sdk.Usage{Tokens: sdk.Tokens{Input: 1, CachedInput: 2, Output: 3}, Estimate: 0.5}},
		{Usage: &sdk.Usage{Models: []string{"m"}, Dollars: new(0.0), Subscription: true}},
	} {
		s.Observe(event)
	}
	return sdk.Result{
		Summary: asJSON(permission), Failure: sdk.FailedUsageLimit, Detail: "why",
		ResetsAt: time.UnixMilli(1_800_000_000_123), ExitStatus: 3,
	}
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value) // The SDK's records always encode.
	return string(encoded)
}

func fromJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func assertSameMessage(t *testing.T, want, got proto.Message) {
	t.Helper()
	assert.True(t, proto.Equal(want, got), "want %v\n got %v", want, got)
}

// conversation is Veglia's end of one Work.
type conversation struct {
	protocol.Agent_WorkClient
	t *testing.T
}

func (p *plugin) begin(ctx context.Context, t *testing.T, work *protocol.Work) conversation {
	t.Helper()
	stream, err := protocol.NewAgentClient(p).Work(ctx)
	require.NoError(t, err)
	require.NoError(t, stream.Send(&protocol.ToAgent{Message: &protocol.ToAgent_Start{Start: work}}))
	return conversation{stream, t}
}

// prompt starts an agent plugin, and begins a conversation with it.
func prompt(t *testing.T, text string) conversation {
	t.Helper()
	p := startPlugin(t, "agent")
	return p.begin(p.ctx, t, &protocol.Work{Prompt: text})
}

func (c conversation) next() *protocol.FromAgent {
	c.t.Helper()
	message, err := c.Recv()
	require.NoError(c.t, err)
	return message
}

func (c conversation) request() *protocol.Request {
	c.t.Helper()
	request := c.next().GetRequest()
	require.NotNil(c.t, request)
	return request
}

func (c conversation) answer(permission *protocol.Permission) {
	c.t.Helper()
	require.NoError(c.t, c.Send(&protocol.ToAgent{Message: &protocol.ToAgent_Permission{Permission: permission}}))
}

func (c conversation) stop() {
	c.t.Helper()
	require.NoError(c.t, c.Send(&protocol.ToAgent{Message: &protocol.ToAgent_Stop{Stop: true}}))
}

// result requires that the next message is the result, and that nothing follows it.
func (c conversation) result() *protocol.Result {
	c.t.Helper()
	result := c.next().GetResult()
	require.NotNil(c.t, result)
	_, err := c.Recv()
	require.ErrorIs(c.t, err, io.EOF)
	return result
}

func TestCheckGivesTheAgentsProblem(t *testing.T) {
	p := startPlugin(t, "agent")
	problem := func(name, settings string) string {
		profile := &protocol.Profile{Name: name, Settings: &protocol.Settings{Json: []byte(settings)}}
		reply, err := protocol.NewAgentClient(p).Check(p.ctx, profile)
		require.NoError(t, err)
		return reply.GetProblem()
	}
	assert.Empty(t, problem("mine", `{"retries": 3}`))
	assert.Equal(t, "retries: expected a number", problem("mine", `{"retries": "many"}`))
	assert.NotEmpty(t, problem("wordless", ""), "an error with no text must not pass for success")
}

func TestInspectCarriesTheSetupOrItsError(t *testing.T) {
	p := startPlugin(t, "agent")
	inspect := func(name string, tryProgram bool) (*protocol.Setup, error) {
		request := &protocol.InspectRequest{Profile: &protocol.Profile{Name: name}, Dir: "/app", TryProgram: tryProgram}
		return protocol.NewAgentClient(p).Inspect(p.ctx, request)
	}

	setup, err := inspect("mine", true)
	require.NoError(t, err)
	assertSameMessage(t, &protocol.Setup{
		Ask:   []*protocol.Rule{{Text: "Edit", Source: "/app"}},
		Deny:  []*protocol.Rule{{Text: "Read(.env)", Source: "s.json"}},
		Hooks: []string{"hook"}, Private: []string{"login"}, Steering: []string{"rules.md"},
		Version: "1.2", Problem: "not logged in",
	}, setup)

	for name, want := range map[string]*protocol.Setup{
		"none": {}, "cost": {EnforcesMaxCost: true}, "deny": {EnforcesNativeDeny: true},
	} {
		setup, err := inspect(name, false)
		require.NoError(t, err)
		assertSameMessage(t, want, setup)
	}

	_, err = inspect("broken", false)
	assert.Equal(t, "cannot read the settings in /app", status.Convert(err).Message())
}

func TestTheAgentGetsAllOfItsProfileAndWork(t *testing.T) {
	p := startPlugin(t, "agent")
	result := p.begin(p.ctx, t, &protocol.Work{
		Profile: &protocol.Profile{
			Name: "mine", Command: "prog", Args: []string{"-a"}, Env: []string{"A=1"}, Observed: true,
			Settings: &protocol.Settings{Json: []byte("{}")},
		},
		Dir: "/app", Model: "big", Prompt: "echo", Session: "s0", MaxCost: 2.5, NoTools: true,
		Commands: []*protocol.ShellCommand{{Line: "ls", Ask: true}}, NativeDeny: []string{"Read(x)"},
		McpServers: []*protocol.MCPServer{
			{Name: "local", Command: "c", Args: []string{"x"}, Env: []string{"E=1"}},
			{Name: "web", Url: "u", Headers: []string{"H=1"}},
		},
	}).result()

	assert.Equal(t, received{
		sdk.Profile{
			Name: "mine", Command: "prog", Args: []string{"-a"}, Env: []string{"A=1"}, Observed: true,
			Settings: sdk.Settings("{}"),
		},
		sdk.Work{
			Dir: "/app", Model: "big", Prompt: "echo", Session: "s0", MaxCost: 2.5, NoTools: true,
			Commands: []sdk.ShellCommand{{Line: "ls", Ask: true}}, NativeDeny: []string{"Read(x)"},
			MCPServers: []sdk.MCPServer{
				{Name: "local", Command: "c", Args: []string{"x"}, Env: []string{"E=1"}},
				{Name: "web", URL: "u", Headers: []string{"H=1"}},
			},
		},
	}, fromJSON[received](t, result.GetSummary()))
}

func TestActionsEventsAndTheResultArriveWholeAndInOrder(t *testing.T) {
	c := prompt(t, "every field")
	request := c.request()
	assertSameMessage(t, &protocol.Action{
		Tool: "T", Dir: "d", Command: "echo \xff", Paths: []string{"a\xfe"}, Pattern: "p", Glob: "g",
		Url: "u", Diff: "+", Input: "{}", Step: "ask",
		Questions: []*protocol.Question{
			{Text: "q", Multiple: true, Options: []*protocol.Option{{Label: "l", Description: "d"}}},
		},
	}, request.GetAction())
	c.answer(&protocol.Permission{Id: request.GetId(), Allowed: true, Message: "go", Choices: []string{"l"}})

	for _, want := range []*protocol.Event{
		{Session: "s1"}, {Said: "hello"}, {Output: "\x00\xff"},
		{Finished: &protocol.Action{Tool: "F"}},
		{Unasked: &protocol.Action{Tool: "U"}},
		{Blocked: &protocol.Action{Tool: "B"}},
		{Usage: &protocol.Usage{InputTokens: 1, CachedInputTokens: 2, OutputTokens: 3, Estimate: 0.5}},
		{Usage: &protocol.Usage{Models: []string{"m"}, Dollars: new(0.0), Subscription: true}},
	} {
		assertSameMessage(t, want, c.next().GetEvent())
	}
	assertSameMessage(t, &protocol.Result{
		Summary: asJSON(sdk.Permission{Allowed: true, Message: "go", Choices: []string{"l"}}),
		Failure: "usage_limit", Detail: "why", ResetsAt: 1_800_000_000_123, ExitStatus: 3,
	}, c.result())
}

func TestOpenRequestsEachGetTheirOwnAnswerInAnyOrder(t *testing.T) {
	c := prompt(t, "ask together")
	var requests []*protocol.Request
	var want []string
	for i := range 20 {
		requests, want = append(requests, c.request()), append(want, fmt.Sprint(i))
	}
	for _, request := range slices.Backward(requests) {
		c.answer(&protocol.Permission{Id: request.GetId(), Message: request.GetAction().GetCommand()})
	}
	assert.Equal(t, strings.Join(want, " "), c.result().GetSummary())
}

func TestAWithdrawnRequestIsRefusedAndItsLateAnswerAllowsNothing(t *testing.T) {
	c := prompt(t, "withdraw")
	ids := map[string]uint64{}
	for range 2 {
		request := c.request()
		ids[request.GetAction().GetCommand()] = request.GetId()
	}
	c.answer(&protocol.Permission{Id: ids["signal"]})
	assert.Equal(t, ids["withdrawn"], c.next().GetWithdrawn())

	next := c.request()
	c.answer(&protocol.Permission{Id: ids["withdrawn"], Allowed: true})
	c.answer(&protocol.Permission{Id: next.GetId()})
	assert.Equal(t, "false false", c.result().GetSummary())
}

func TestStopEndsTheContextAndTheResultStillArrives(t *testing.T) {
	c := prompt(t, "wait")
	require.Equal(t, "waiting", c.next().GetEvent().GetSession())
	c.stop()
	assert.Equal(t, "stopped", c.result().GetSummary())
}

func TestStopRefusesAnOpenRequestWhateverItsContext(t *testing.T) {
	c := prompt(t, "ask")
	c.request()
	c.stop()
	permission := fromJSON[sdk.Permission](t, c.result().GetSummary())
	assert.Equal(t, sdk.Permission{Message: "The request ended before it was answered."}, permission)
}

func TestALostStreamEndsTheContext(t *testing.T) {
	p := startPlugin(t, "agent")
	ctx, disconnect := context.WithCancel(p.ctx)
	p.begin(ctx, t, &protocol.Work{Prompt: "wait"}).next()
	disconnect()
	assert.Equal(t, "cancelled", p.begin(p.ctx, t, &protocol.Work{Prompt: "await cancelled"}).result().GetSummary())
}

func TestAConversationMustBeginWithStart(t *testing.T) {
	p := startPlugin(t, "agent")
	stream, err := protocol.NewAgentClient(p).Work(p.ctx)
	require.NoError(t, err)
	conversation{stream, t}.stop()
	_, err = stream.Recv()
	assert.ErrorContains(t, err, "must begin with start")
}

func TestLongOutputIsSplitBetweenCharactersAndNoneIsLost(t *testing.T) {
	c := prompt(t, "long output")
	var output strings.Builder
	for message := c.next(); message.GetResult() == nil; message = c.next() {
		piece := message.GetEvent().GetOutput()
		require.LessOrEqual(t, len(piece), 32<<10)
		require.True(t, utf8.ValidString(piece))
		output.WriteString(piece)
	}
	assert.True(t, output.String() == huge(), "got %d bytes", output.Len())
}

// assertClipped checks that huge lost its middle, and about fills the limit.
func assertClipped(t *testing.T, text string, limit int) {
	t.Helper()
	assert.InDelta(t, limit, len(text), 16)
	assert.True(t, utf8.ValidString(text))
	assert.Equal(t, "start\n[…]\nend", strings.ReplaceAll(text, "é", ""))
}

func TestLongTextsLoseTheirMiddle(t *testing.T) {
	c := prompt(t, "long texts")
	assertClipped(t, c.next().GetEvent().GetSaid(), 1<<20)
	result := c.result()
	assertClipped(t, result.GetSummary(), 1<<20)
	assertClipped(t, result.GetDetail(), 1<<20)
}

func TestAnOversizedActionIsRefusedAndNeverSentInPart(t *testing.T) {
	c := prompt(t, "large action")
	unasked := c.next().GetEvent().GetUnasked()
	assert.Equal(t, "Oversized", unasked.GetTool())
	assert.Empty(t, unasked.GetPaths())
	assert.Contains(t, c.next().GetEvent().GetTrouble().GetDetail(), "too large to review")

	permission := fromJSON[sdk.Permission](t, c.result().GetSummary())
	assert.False(t, permission.Allowed)
	assert.Contains(t, permission.Message, "larger than 8 MiB")
}

func TestAnAgentsErrorComesClippedInPlaceOfItsResult(t *testing.T) {
	p := startPlugin(t, "agent")
	_, err := p.begin(p.ctx, t, &protocol.Work{Prompt: "fail"}).Recv()
	assertClipped(t, status.Convert(err).Message(), 2<<10)
	assertSameMessage(t, &protocol.Result{}, p.begin(p.ctx, t, &protocol.Work{}).result())
}

func TestAnAgentsPanicEndsTheProcessWithNoResult(t *testing.T) {
	p := startPlugin(t, "agent")
	_, err := p.begin(p.ctx, t, &protocol.Work{Prompt: "panic"}).Recv()
	assert.Equal(t, codes.Unavailable, status.Code(err))
	assert.Contains(t, p.requireCrash(t), "panic: the agent's own bug")
}

func TestTheAgentsToolsDoNotInheritTheHandshake(t *testing.T) {
	environment := prompt(t, "environment").result().GetSummary()
	assert.Contains(t, environment, serveVariable)
	assert.NotContains(t, environment, protocol.CookieName+"=")
	assert.NotRegexp(t, "(?m)^PLUGIN_", environment)
}
