package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

var errNotLoggedIn = errors.New("not logged in to Codex: run `codex login` with the profile's environment")

// conversation is one turn of one thread, with those of its subagents.
type conversation struct {
	work       sdk.Work
	supervisor sdk.Supervisor
	program    *agentproc.Program
	client     *client
	tracker    *agentproc.CallTracker
	ended      chan turn
	// execServer is nil unless Codex has tools in a sandbox.
	execServer *execServer

	// mu guards the rest, and is held while a message from Codex is handled.
	mu     sync.Mutex
	thread string
	// started are the patches and MCP calls that have begun, and that no request has been matched to yet.
	started  []item
	lastSaid string
	spending spending
	// resetsAt is when the subscription's usage limit ends.
	resetsAt time.Time
}

func start(ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor) (*conversation, error) {
	home, err := homeWithoutRules(ownersHome(profile))
	if err != nil {
		return nil, err
	}
	program, err := agentproc.Start(ctx, profile, launch(work, home), supervisor)
	if err != nil {
		return nil, err
	}
	c := &conversation{
		work: work, supervisor: supervisor, program: program, client: newClient(program),
		tracker: agentproc.NewCallTracker(ctx, supervisor), ended: make(chan turn, 1), spending: newSpending(),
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
	c.program.CloseInput()
	c.program.Wait()
	<-c.client.gone
	c.tracker.Close()
	if c.execServer != nil {
		c.execServer.close()
	}
}

func (c *conversation) converse() sdk.Result {
	last, err := c.takeTurn()
	err = c.client.explain(err)
	c.mu.Lock()
	defer c.mu.Unlock()
	result := sdk.Result{Summary: c.lastSaid}
	switch {
	case errors.Is(err, errNotLoggedIn):
		result.Failure, result.Detail = sdk.FailedLogin, err.Error()
	case err != nil && c.work.Session != "" && isUnknownThread(err):
		result.Failure, result.Detail = sdk.FailedSession, err.Error()
	case err != nil:
		result.Failure, result.Detail = sdk.FailedOther, err.Error()
	case last.Status != "completed":
		result.Failure, result.Detail = failureOf(last.Error), cmp.Or(last.Error.Message, "the turn was "+last.Status)
	default:
		// The calls that are still open are commands that the model never waited for.
		c.tracker.FinishAll()
	}
	if result.Failure == sdk.FailedUsageLimit {
		result.ResetsAt = c.resetsAt
	}
	return result
}

func (c *conversation) takeTurn() (turn, error) {
	if err := c.initialize(); err != nil {
		return turn{}, err
	}
	if c.execServer != nil {
		if err := c.connectExecServer(); err != nil {
			return turn{}, err
		}
	}
	thread, err := c.openThread()
	if err != nil {
		return turn{}, err
	}
	request := object{"threadId": thread, "input": []object{{"type": "text", "text": c.work.Prompt}}}
	// A resumed thread has no environments of its own, so the turn names them.
	if c.work.NoTools || c.execServer != nil {
		request["environments"] = c.environments()
	}
	if err := c.client.call("turn/start", request, nil); err != nil {
		return turn{}, err
	}
	c.supervisor.Observe(sdk.Event{Session: thread})
	return c.awaitTurn()
}

// awaitTurn also ends when the exec server does, since Codex can do nothing without it.
func (c *conversation) awaitTurn() (turn, error) {
	if c.execServer != nil {
		select {
		case last := <-c.ended:
			return last, nil
		case <-c.client.gone:
		case <-c.execServer.lost:
			return turn{}, c.execServer.failure()
		}
	}
	return await(c.ended, c.client.gone)
}

// initialize opens the protocol, and checks the login.
func (c *conversation) initialize() error {
	err := c.client.call("initialize", object{
		"clientInfo": object{"name": "veglia", "version": "1"}, "capabilities": object{"experimentalApi": true},
	}, nil)
	if err != nil {
		return err
	}
	c.program.Send(object{"method": "initialized"})

	var login struct {
		Account            struct{ Type string }
		RequiresOpenaiAuth bool
	}
	if err := c.client.call("account/read", object{}, &login); err != nil {
		return err
	}
	if login.RequiresOpenaiAuth && login.Account.Type == "" {
		return errNotLoggedIn
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spending.total.Subscription = login.Account.Type == "chatgpt"
	return nil
}

func (c *conversation) openThread() (string, error) {
	var owners struct {
		Config struct {
			Servers      map[string]json.RawMessage `json:"mcp_servers"`
			Instructions string                     `json:"developer_instructions"`
		}
	}
	if err := c.client.call("config/read", object{"cwd": c.work.Dir}, &owners); err != nil {
		return "", err
	}

	// A resumed thread forgets its settings, so it gets them all too. There is no sandbox, because
	// Codex runs an approved command a second time, outside it, when a failure looks like its doing.
	method, request := "thread/start", object{
		"cwd": c.work.Dir, "approvalPolicy": "untrusted", "approvalsReviewer": "user", "sandbox": "danger-full-access",
		"config": object{"mcp_servers": mcpServers(slices.Collect(maps.Keys(owners.Config.Servers)), c.work)},
	}
	if c.work.Model != "" {
		request["model"] = c.work.Model
	}
	if !c.work.NoTools {
		if instructions := projectInstructions(c.work.Dir, c.tracker); instructions != "" {
			request["developerInstructions"] = strings.TrimSpace(owners.Config.Instructions + "\n\n" + instructions)
		}
	}
	if c.work.Session != "" {
		method, request["threadId"], request["excludeTurns"] = "thread/resume", c.work.Session, true
	} else if c.execServer != nil {
		request["environments"] = c.environments()
	}

	var opened struct {
		Thread                            struct{ ID string }
		Model                             string
		ApprovalPolicy, ApprovalsReviewer json.RawMessage
	}
	if err := c.client.call(method, request, &opened); err != nil {
		return "", err
	}
	if string(opened.ApprovalPolicy) != `"untrusted"` || string(opened.ApprovalsReviewer) != `"user"` {
		return "", errors.New(`this Codex will not put every command to Veglia: ` +
			`update it, or have its administrator allow the approval policy "untrusted"`)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.thread = opened.Thread.ID
	c.spending.addModel(opened.Model)
	return c.thread, nil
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
		c.resetsAt = resetOf(given)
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
	if done.Type == "agentMessage" && thread == c.thread {
		c.lastSaid = done.Text
		c.supervisor.Observe(sdk.Event{Said: done.Text})
	} else if output := done.Output + done.Text; output != "" {
		c.supervisor.Observe(sdk.Event{Output: agentproc.Line(output)})
	}

	action := actionOf(done, c.work.Dir)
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

// takeStarted removes and returns the first started item that matches, or the zero item when none does.
func (c *conversation) takeStarted(matches func(item) bool) (taken item) {
	if i := slices.IndexFunc(c.started, matches); i >= 0 {
		taken = c.started[i]
		c.started = slices.Delete(c.started, i, i+1)
	}
	return taken
}
