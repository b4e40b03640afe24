package demo

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/transports/control"
)

// AgentType names the scripted agent among the built-in plugins. No config file can choose it.
const AgentType = "demo"

// ServeAgent is the scripted agent's plugin.
func ServeAgent() { sdk.ServeAgent(agent{}) }

// agent follows a fixed script in place of a model. Like any agent, it asks the policy before each action.
type agent struct{}

func (agent) Check(sdk.Profile) error { return nil }

func (agent) Inspect(context.Context, sdk.Profile, string, sdk.InspectDepth) (sdk.Setup, error) {
	return sdk.Setup{}, nil
}

func (agent) Work(ctx context.Context, _ sdk.Profile, work sdk.Work, supervisor sdk.Supervisor) (sdk.Result, error) {
	s := script{work, supervisor}
	perform := s.update
	if work.Model == fixer {
		perform = s.fix
	}
	notes, err := perform(ctx)
	if err == nil {
		err = s.saveNotes(ctx, notes)
	}
	return sdk.Result{Summary: notes.InBrief}, err
}

type script struct {
	sdk.Work
	sdk.Supervisor
}

func (s script) fix(ctx context.Context) (core.NoteParts, error) {
	s.read(ctx, "BUGS.md")
	s.git(ctx, "log", "--oneline")
	s.read(ctx, cartFile)

	cart := filepath.Join(s.Dir, cartFile)
	diff := udiff.Unified(cartFile, cartFile, buggyCart, fixedCart)
	edit := sdk.Action{Tool: sdk.ToolEdit, Paths: []string{cart}, Diff: diff}
	var err error
	if !s.try(ctx, edit, func() { err = os.WriteFile(cart, []byte(fixedCart), 0o600) }) || err != nil {
		return core.NoteParts{
			InBrief: "The cart ignores quantities. I found the line, but was not allowed to change it.",
		}, err
	}
	s.git(ctx, "commit", "-qam", "Count quantities in the total")
	return core.NoteParts{
		InBrief: "Fixed the oldest bug.",
		Fixed: []core.Fix{{
			Symptom: "Two of the same item cost as much as one", Cause: "the total ignored quantities",
			Commit: strings.TrimSpace(s.git(ctx, "rev-parse", "HEAD")),
		}},
		ToDecide: []string{"Should I write to the customers who were charged too little?"},
	}, nil
}

func (s script) update(ctx context.Context) (core.NoteParts, error) {
	s.read(ctx, "package.json")
	// The demo installs nothing, even if someone allows it in time.
	if s.try(ctx, sdk.Action{Tool: sdk.ToolBash, Command: "npm install left-pad@latest"}, func() {}) {
		return core.NoteParts{InBrief: "You allowed the update. A real agent would have made it now."}, nil
	}
	return core.NoteParts{InBrief: "left-pad is out of date. I could not update it without your approval."}, nil
}

// try does an action if it is permitted.
func (s script) try(ctx context.Context, action sdk.Action, do func()) bool {
	action.Dir = s.Dir
	if !s.Permit(ctx, action).Allowed {
		return false
	}
	do()
	s.Observe(sdk.Event{Finished: &action})
	return true
}

func (s script) read(ctx context.Context, name string) {
	s.try(ctx, sdk.Action{Tool: sdk.ToolRead, Paths: []string{filepath.Join(s.Dir, name)}}, func() {})
}

func (s script) git(ctx context.Context, args ...string) (output string) {
	words := []string{"git"}
	for _, arg := range args {
		if strings.Contains(arg, " ") {
			arg = "'" + arg + "'"
		}
		words = append(words, arg)
	}
	action := sdk.Action{Tool: sdk.ToolBash, Command: strings.Join(words, " ")}
	s.try(ctx, action, func() { output, _ = git(ctx, s.Dir, args...) })
	return output
}

// saveNotes calls the daemon as the run's tool server would.
func (s script) saveNotes(ctx context.Context, notes core.NoteParts) error {
	server := s.MCPServers[0]
	socket := server.Args[len(server.Args)-1]
	credential := strings.TrimPrefix(server.Env[0], core.CredentialVariable+"=")
	_, err := control.NewClient(socket).CallTool(ctx, credential, core.ToolCall{Notes: &notes})
	return err
}
