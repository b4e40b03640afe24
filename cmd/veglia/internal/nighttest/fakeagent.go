package nighttest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/transports/control"
)

// testAddressVariable is the environment variable that tells the fake agent where the test listens.
const testAddressVariable = "SCENARIO_TEST_ADDRESS"

// hello is the first JSON line that the fake agent sends to the test.
type hello struct {
	Profile string
	Work    sdk.Work
}

// instruction is a JSON line from the test that says what the agent does next. Besides ID, one field is set.
type instruction struct {
	ID     int
	Try    *sdk.Action
	Call   *core.ToolCall
	Event  *sdk.Event
	Finish *sdk.Result
	Start  []string
	Hear   bool
}

// response answers the instruction with the same ID.
type response struct {
	ID int
	// At is when the fake agent got Veglia's answer.
	At         time.Time
	Permission sdk.Permission
	Result     core.ToolResult
	Output     string
}

// fakeAgent is an agent plugin that follows the instructions that a test sends it.
type fakeAgent struct{}

func (fakeAgent) Check(sdk.Profile) error { return nil }

func (fakeAgent) Inspect(context.Context, sdk.Profile, string, sdk.InspectDepth) (sdk.Setup, error) {
	return sdk.Setup{TakesTells: sdk.InTurn}, nil
}

func (fakeAgent) Work(
	ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (sdk.Result, error) {
	test, err := net.Dial("tcp", profile.Getenv(testAddressVariable))
	if err != nil {
		return sdk.Result{}, err
	}
	defer test.Close()
	defer context.AfterFunc(ctx, func() { test.Close() })()
	if work.Session == "" {
		supervisor.Observe(sdk.Event{Session: rand.Text()})
	}
	in, out := json.NewDecoder(test), json.NewEncoder(test)
	var writing sync.Mutex
	for err = out.Encode(hello{profile.Name, work}); err == nil; {
		var next instruction
		err = in.Decode(&next)
		switch {
		case next.Finish != nil:
			return *next.Finish, nil
		case next.Event != nil:
			supervisor.Observe(*next.Event)
		case err == nil:
			go func() {
				result := perform(ctx, work, supervisor, next)
				writing.Lock()
				defer writing.Unlock()
				_ = out.Encode(result)
			}()
		}
	}
	return sdk.Result{Failure: sdk.FailedOther, Detail: "the fake agent lost its connection to the test"}, nil
}

func perform(ctx context.Context, work sdk.Work, supervisor sdk.Supervisor, next instruction) response {
	result := response{ID: next.ID}
	switch {
	case next.Try != nil:
		result.Permission = supervisor.Permit(ctx, *next.Try)
	case next.Hear:
		select {
		case tell := <-work.Tells:
			result.Output = tell.Text
			supervisor.Observe(sdk.Event{Heard: tell.ID})
		case <-ctx.Done():
		}
	case next.Start != nil:
		output, err := exec.CommandContext(ctx, next.Start[0], next.Start[1:]...).CombinedOutput()
		if result.Output = string(output); err != nil {
			result.Output += err.Error()
		}
	default:
		server := work.MCPServers[0]
		credential := strings.TrimPrefix(server.Env[0], core.CredentialVariable+"=")
		socket := server.Args[len(server.Args)-1]
		var err error
		if result.Result, err = control.NewClient(socket).CallTool(ctx, credential, *next.Call); err != nil {
			result.Result = core.ToolResult{Text: err.Error(), Failed: true}
		}
	}
	result.At = time.Now()
	return result
}
