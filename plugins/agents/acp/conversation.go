package acp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

const (
	// maxPrompts bounds the prompts of one conversation: the first, and those that explain refusals or carry tells.
	maxPrompts = 10
	// maxMessage bounds one message, which an agent could stream without end.
	maxMessage = 1 << 20
	// authRequired is the protocol's error code for a missing login.
	authRequired = -32000
)

// conversation is a prompt, and the further prompts that say why something was refused or carry tells.
type conversation struct {
	work       sdk.Work
	supervisor sdk.Supervisor
	program    *agentproc.Program
	connection *protocol.Connection
	drained    <-chan struct{}
	tracker    *agentproc.CallTracker
	version    string
	isGemini   bool
	session    protocol.SessionId
	updates    atomic.Int64

	// mu guards the rest, and keeps events in order.
	mu sync.Mutex
	// live is false before the first prompt, while an agent may replay its history.
	live     bool
	calls    map[protocol.ToolCallId]*toolCall
	message  strings.Builder
	lastSaid string
	// saidEarlier has the messages that a tell followed, and told the tells in the prompt that are not yet heard.
	saidEarlier string
	told        []uint64
	// refusals have yet to be explained to the agent.
	refusals []string
	spending spending
}

func start(ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor) (*conversation, error) {
	output := geminiOutput{Supervisor: supervisor, work: work}
	launch := agentproc.Launch{Dir: work.Dir}
	if work.Sandbox != nil && isGemini(profile) {
		var err error
		if launch, err = launchInSandbox(profile, work); err != nil {
			return nil, err
		}
		output.untrusted = whyUntrusted(profile, work.Dir)
		work.MCPServers = slices.Concat(work.MCPServers, standIns(profile, work))
	}
	if isGemini(profile) && output.untrusted == "" {
		launch.Env = append(launch.Env, trustInCopy(profile)...)
	}
	program, err := agentproc.Start(ctx, profile, launch, output)
	if err != nil {
		return nil, err
	}
	c := &conversation{
		work: work, supervisor: supervisor, program: program, tracker: agentproc.NewCallTracker(ctx, supervisor),
		calls: map[protocol.ToolCallId]*toolCall{}, spending: spending{resumed: work.Session != ""},
		isGemini: isGemini(profile),
	}
	c.connection, c.drained = connect(program, c)
	return c, nil
}

// close does not wait for the agent to notice its closed input: with an MCP server, Gemini CLI never does.
func (c *conversation) close() {
	c.program.Terminate()
	c.program.Wait()
	<-c.drained
	c.tracker.Close()
}

func (c *conversation) converse(ctx context.Context) sdk.Result {
	if err := c.open(ctx); err != nil {
		return c.failure(err)
	}
	c.supervisor.Observe(sdk.Event{Session: string(c.session)})
	defer context.AfterFunc(ctx, func() {
		cancel := protocol.CancelNotification{SessionId: c.session}
		_ = c.connection.SendNotification(context.Background(), protocol.AgentMethodSessionCancel, cancel)
	})()

	prompt := c.work.Prompt
	for range maxPrompts {
		// A stopped agent has a moment to say what it has spent, and is then ended.
		explanation, err := c.takeTurn(context.WithoutCancel(ctx), prompt)
		if err != nil {
			return c.failure(err)
		}
		prompt = c.withTells(explanation)
		if prompt == "" || ctx.Err() != nil {
			break
		}
	}
	c.tracker.FinishAll()
	return sdk.Result{Summary: c.summary()}
}

// takeTurn sends one prompt, and waits for the turn to end. If actions were refused in it, it gives a next
// prompt with the reasons, since the protocol's own refusal has no room for one.
func (c *conversation) takeTurn(ctx context.Context, prompt string) (string, error) {
	c.mu.Lock()
	c.live = true
	c.mu.Unlock()
	reply, err := protocol.SendRequest[protocol.PromptResponse](c.connection, ctx, protocol.AgentMethodSessionPrompt,
		protocol.PromptRequest{SessionId: c.session, Prompt: []protocol.ContentBlock{protocol.TextBlock(prompt)}})

	c.mu.Lock()
	defer c.mu.Unlock()
	c.live = false
	c.endMessage()
	for _, call := range c.calls {
		c.observeIfUnasked(call)
	}
	c.spending.endTurn(reply.Usage)
	c.observeUsage()

	switch {
	case err != nil:
	case reply.StopReason == protocol.StopReasonEndTurn:
		c.observeHeard()
	case reply.StopReason == protocol.StopReasonMaxTokens && c.isGemini:
		// Gemini CLI gives this reason for a full context window, and not for a long answer.
		err = errContextFull
	default:
		err = fmt.Errorf("the agent stopped early: %s", reply.StopReason)
	}
	explanation := strings.Join(c.refusals, "\n\n")
	c.refusals = nil
	return explanation, err
}

func (c *conversation) update(update protocol.SessionUpdate) {
	c.updates.Add(1)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live && (update.AgentMessageChunk != nil || update.AgentThoughtChunk != nil || update.ToolCall != nil) {
		c.observeHeard()
	}
	switch {
	case update.UsageUpdate != nil:
		c.spending.record(*update.UsageUpdate, c.live)
		c.observeUsage()
	case !c.live:
	case update.AgentMessageChunk != nil:
		if text := update.AgentMessageChunk.Content.Text; text != nil {
			c.message.WriteString(text.Text)
		}
		if c.message.Len() > maxMessage {
			c.endMessage()
		}
	case update.AgentThoughtChunk != nil:
		if text := update.AgentThoughtChunk.Content.Text; text != nil {
			c.supervisor.Observe(sdk.Event{Output: text.Text})
		}
	case update.ToolCall != nil:
		c.endMessage()
		c.followStatus(c.merge(update.ToolCall.ToolCallId, update.ToolCall))
	case update.ToolCallUpdate != nil:
		c.followStatus(c.merge(update.ToolCallUpdate.ToolCallId, update.ToolCallUpdate))
	}
}

func (c *conversation) endMessage() {
	if text := strings.TrimSpace(c.message.String()); text != "" {
		c.lastSaid = text
		c.supervisor.Observe(sdk.Event{Said: text})
	}
	c.message.Reset()
}

func (c *conversation) observeUsage() {
	if usage := c.spending.usage(); usage != nil {
		c.supervisor.Observe(sdk.Event{Usage: usage})
	}
}

func (c *conversation) summary() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.said()
}
