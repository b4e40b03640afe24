package nighttest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/transports/control"
)

// puppetVariable holds the address at which the test waits for puppets.
const puppetVariable = "PUPPET_MASTER"

// greeting is a puppet's first line to the test.
type greeting struct {
	Profile string
	Work    sdk.Work
}

// move is a line from the test. Besides ID, one field is set.
type move struct {
	ID     int
	Try    *sdk.Action
	Call   *core.ToolCall
	Event  *sdk.Event
	Finish *sdk.Result
}

// outcome answers the move with the same ID.
type outcome struct {
	ID int
	// At is when the puppet had its answer.
	At         time.Time
	Permission sdk.Permission
	Result     core.ToolResult
}

// puppet is an agent plugin that makes the moves that a test sends it.
type puppet struct{}

func (puppet) Check(sdk.Profile) error { return nil }

func (puppet) Inspect(context.Context, sdk.Profile, string, sdk.InspectDepth) (sdk.Setup, error) {
	return sdk.Setup{}, nil
}

func (puppet) Work(ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor) (sdk.Result, error) {
	master, err := net.Dial("tcp", profile.Getenv(puppetVariable))
	if err != nil {
		return sdk.Result{}, err
	}
	defer master.Close()
	defer context.AfterFunc(ctx, func() { master.Close() })()
	if work.Session == "" {
		supervisor.Observe(sdk.Event{Session: rand.Text()})
	}
	in, out := json.NewDecoder(master), json.NewEncoder(master)
	var writing sync.Mutex
	for err = out.Encode(greeting{profile.Name, work}); err == nil; {
		var next move
		switch err = in.Decode(&next); {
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
	return sdk.Result{Failure: sdk.FailedOther, Detail: "the puppet was let go"}, nil
}

func perform(ctx context.Context, work sdk.Work, supervisor sdk.Supervisor, next move) outcome {
	result := outcome{ID: next.ID}
	if next.Try != nil {
		result.Permission = supervisor.Permit(ctx, *next.Try)
	} else {
		server := work.MCPServers[0]
		credential := strings.TrimPrefix(server.Env[0], core.CredentialVariable+"=")
		var err error
		if result.Result, err = control.NewClient(server.Args[len(server.Args)-1]).CallTool(ctx, credential, *next.Call); err != nil {
			result.Result = core.ToolResult{Text: err.Error(), Failed: true}
		}
	}
	result.At = time.Now()
	return result
}
