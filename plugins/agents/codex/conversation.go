package codex

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// conversation is one run of one thread, with those of its subagents.
type conversation struct {
	profile    sdk.Profile
	work       sdk.Work
	supervisor sdk.Supervisor
	program    *agentproc.Program
	client     *client
	tracker    *agentproc.CallTracker
	ended      chan turn
	questions  asyncQuestions
	unread     unreadInputs
	shells     loginShells
	// execServer is nil unless Codex has tools in a sandbox.
	execServer *execServer

	// mu guards the rest, and is held while a message from Codex is handled.
	mu     sync.Mutex
	thread string
	// started are the patches and MCP calls that have begun, and that no request has been matched to yet.
	started []item
	// lastSaid is the model's last message, and saidLast says that nothing has come after it. saidEarlier are those
	// that a late input followed: each may have been the summary, to which the reply only adds.
	lastSaid, saidEarlier string
	saidLast              bool
	spending              spending
	// windows are the subscription's usage limits, as last reported.
	windows rateLimits
}

func start(ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor) (*conversation, error) {
	home, err := homeForRuns(ownersHome(profile))
	if err != nil {
		return nil, err
	}
	program, err := agentproc.Start(ctx, profile, launch(work, home), supervisor)
	if err != nil {
		return nil, err
	}
	c := &conversation{
		profile: profile, work: work, supervisor: supervisor, program: program, client: newClient(program),
		tracker: agentproc.NewCallTracker(ctx, supervisor), ended: make(chan turn, 1), spending: newSpending(),
		questions: asyncQuestions{answers: make(chan string)}, shells: loginShellsFor(work),
	}
	go c.client.listen(c.handle)
	if work.Sandbox != nil && !work.NoTools {
		if c.execServer, err = startExecServer(ctx, profile, work, supervisor); err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

func (c *conversation) close() {
	c.client.close()
	c.tracker.Close()
	if c.execServer != nil {
		c.execServer.close()
	}
}

func (c *conversation) converse() sdk.Result {
	last, err := c.run()
	err = c.client.explain(err)
	c.mu.Lock()
	defer c.mu.Unlock()
	result := sdk.Result{Summary: c.summary()}
	switch {
	case err != nil:
		result.Failure, result.Detail = failureOfCall(err), err.Error()
	case last.Status != "completed":
		result.Failure, result.Detail = failureOfTurn(last.Error), detailOf(last)
	default:
		// The calls that are still open are commands that the model never waited for.
		c.tracker.FinishAll()
	}
	if result.Failure == sdk.FailedUsageLimit {
		result.ResetsAt = resetOf(result.Detail, c.windows, time.Now().In(zoneOf(c.profile)))
		result.LimitsModel = limitsOneModel(result.Detail)
	}
	return result
}

// run gives the last turn.
func (c *conversation) run() (turn, error) {
	if c.execServer != nil {
		if err := c.connectExecServer(); err != nil {
			return turn{}, err
		}
	}
	thread, err := c.openThread()
	if err == nil && c.work.Skill != nil {
		err = c.useSkill(thread, *c.work.Skill)
	}
	if err != nil {
		return turn{}, err
	}
	first, err := c.startTurn(thread, c.work.Prompt)
	if err != nil {
		return turn{}, err
	}
	// Codex keeps nothing of a thread with no tools, so that one cannot be resumed.
	if !c.work.NoTools {
		c.supervisor.Observe(sdk.Event{Session: thread})
	}
	return c.takeTurns(thread, first)
}

func (c *conversation) handle(received message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	given := received.Params
	if received.ID != nil {
		c.answer(received)
		return
	}
	switch received.Method {
	case "serverRequest/resolved":
		c.tracker.Withdraw(string(given.RequestID))
	case "item/started":
		if given.Item.Type == fileChange || given.Item.Type == mcpToolCall {
			c.started = append(c.started, given.Item)
		}
		c.spending.addModel(given.Item.Model)
		if given.Thread == c.thread && given.Item.isByModel() {
			c.noteReply()
		}
	case "item/completed":
		c.finish(given.Thread, given.Item)
	case "turn/started":
		c.spending.turns[given.Turn.ID] = true
	case "turn/completed":
		if given.Thread == c.thread && len(c.ended) == 0 {
			c.ended <- given.Turn
		}
	case "thread/tokenUsage/updated":
		if usage := c.spending.add(given); usage != nil {
			c.supervisor.Observe(sdk.Event{Usage: usage})
		}
	case "account/rateLimits/updated":
		c.windows = given.RateLimits
	case "mcpServer/startupStatus/updated":
		var problem string
		_ = json.Unmarshal(given.Error, &problem)
		if problem != "" {
			c.program.MissingServer(given.Name, problem)
		}
	case "error":
		var problem turnError
		_ = json.Unmarshal(given.Error, &problem)
		c.program.Note("the call to the model failed: %s", problem.Message)
	}
}

// finish tells the supervisor of an item that has ended. One that acted without permission is passed on as
// unasked.
func (c *conversation) finish(thread string, done item) {
	c.takeStarted(func(i item) bool { return i.ID == done.ID })
	if thread == c.thread {
		c.followTurn(done)
	}
	isAsync := done.Delivery == "async" || len(done.Questions) > 0
	switch output := done.Output + done.Text; {
	case done.Type == agentMessage && isAsync && !c.work.NoTools:
		c.passToOwner(done)
	case done.Type == agentMessage && !isAsync && thread == c.thread:
		c.lastSaid, c.saidLast = done.Text, true
		c.supervisor.Observe(sdk.Event{Said: done.Text})
	case output != "":
		c.supervisor.Observe(sdk.Event{Output: agentproc.Line(output)})
	}

	action := actionOf(done, c.work.Dir, c.shells)
	status := c.tracker.Finish(done.ID)
	switch {
	case action.Tool == "" || status == agentproc.Permitted:
	case status == agentproc.Refused && done.Status != "completed":
	case done.Status == "declined":
		c.supervisor.Observe(sdk.Event{Blocked: &action})
	case done.Status != "failed" || done.Type == commandExecution:
		c.supervisor.Observe(sdk.Event{Unasked: &action})
	}
}

// followTurn takes each item that the main thread has completed.
func (c *conversation) followTurn(done item) {
	switch done.Type {
	case agentMessage:
		c.noteReply()
	case "userMessage":
		c.unread.noteRecorded(done)
		if c.saidLast {
			c.saidEarlier, c.lastSaid = c.summary(), ""
		}
	}
	c.saidLast = false
}

func (c *conversation) noteReply() {
	for _, read := range c.unread.noteReply() {
		if read.tell != 0 {
			c.supervisor.Observe(sdk.Event{Heard: read.tell})
		}
	}
}

// takeStarted removes and returns the first started item that matches, or the zero item when none does.
func (c *conversation) takeStarted(matches func(item) bool) (taken item) {
	if i := slices.IndexFunc(c.started, matches); i >= 0 {
		taken = c.started[i]
		c.started = slices.Delete(c.started, i, i+1)
	}
	return taken
}
