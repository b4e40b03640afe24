package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// AgentType names the scripted agent among the built-in plugins. No config file can choose it.
const AgentType = "demo"

// ServeAgent is the scripted agent's plugin.
func ServeAgent() { sdk.ServeAgent(agent{}) }

// agent follows a fixed script in place of a model. Like any agent, it asks the policy before each action.
type agent struct{}

func (agent) Check(sdk.Profile) error { return nil }

func (agent) Inspect(context.Context, sdk.Profile, string, sdk.InspectDepth) (sdk.Setup, error) {
	// It starts only git, which in a sandbox runs among the commands.
	return sdk.Setup{UsesShell: true}, nil
}

func (agent) Work(
	ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (sdk.Result, error) {
	s := &script{Work: work, Supervisor: supervisor, inCopy: profile.Getenv(sdk.OriginalDirVariable) != ""}
	perform := s.update
	if work.Model == fixer {
		perform = s.fix
	}
	notes := perform(ctx)
	if s.err == nil {
		s.err = s.saveNotes(ctx, notes)
	}
	return sdk.Result{Summary: notes.InBrief}, s.err
}

type script struct {
	sdk.Work
	sdk.Supervisor
	// inCopy is false on a machine that has no git.
	inCopy bool
	// err is that of the first action that failed. No other is done after it.
	err error
}

func (s *script) fix(ctx context.Context) core.NoteParts {
	s.read(ctx, "BUGS.md")
	s.read(ctx, cartFile)
	s.edit(ctx, cartFile, buggyCart, fixedCart)
	fix := core.Fix{Symptom: "Two of the same item cost as much as one", Cause: "the total ignored quantities"}
	notes := core.NoteParts{
		InBrief:  "The total now counts quantities.",
		ToDecide: []string{"Should I write to the customers who were charged too little?"},
	}
	if s.inCopy {
		s.commit(ctx, "Count quantities in the total")
		fix.Commit, _ = s.git(ctx, "rev-parse", "HEAD")
		notes.Fixed = []core.Fix{fix}
	}
	return notes
}

func (s *script) update(ctx context.Context) core.NoteParts {
	s.read(ctx, packageFile)
	s.edit(ctx, packageFile, oldPackage, newPackage)
	if !s.inCopy {
		// The demo installs nothing, even if it is allowed to.
		if s.try(ctx, sdk.Action{Tool: sdk.ToolBash, Command: "npm install"}, func() error { return nil }) {
			return core.NoteParts{InBrief: "You allowed the update. A real agent would have installed it now."}
		}
		return core.NoteParts{InBrief: "I updated left-pad, and was not allowed to install it."}
	}
	s.commit(ctx, "Update left-pad")
	if _, isAllowed := s.git(ctx, "push", "origin", "main"); isAllowed {
		return core.NoteParts{InBrief: "I updated left-pad, and pushed that."}
	}
	return core.NoteParts{InBrief: "I updated left-pad, and was not allowed to push."}
}

// try does an action if it is permitted.
func (s *script) try(ctx context.Context, action sdk.Action, do func() error) bool {
	action.Dir = s.Dir
	if s.err != nil || !s.Permit(ctx, action).Allowed {
		return false
	}
	s.err = do()
	s.Observe(sdk.Event{Finished: &action})
	return true
}

func (s *script) read(ctx context.Context, name string) {
	path := filepath.Join(s.Dir, name)
	s.try(ctx, sdk.Action{Tool: sdk.ToolRead, Paths: []string{path}}, func() error {
		_, err := os.ReadFile(path)
		return err
	})
}

func (s *script) edit(ctx context.Context, name, before, after string) {
	path := filepath.Join(s.Dir, name)
	action := sdk.Action{Tool: sdk.ToolEdit, Paths: []string{path}, Diff: udiff.Unified(name, name, before, after)}
	s.try(ctx, action, func() error { return os.WriteFile(path, []byte(after), 0o600) })
}

// commit does nothing in a later turn, which finds its work already committed.
func (s *script) commit(ctx context.Context, subject string) {
	if edited, _ := s.git(ctx, "status", "--short"); edited != "" {
		s.git(ctx, "commit", "-qam", subject)
	}
}

func (s *script) git(ctx context.Context, args ...string) (output string, isAllowed bool) {
	words := []string{"git"}
	for _, arg := range args {
		if strings.Contains(arg, " ") {
			arg = "'" + arg + "'"
		}
		words = append(words, arg)
	}
	line := strings.Join(words, " ")
	isAllowed = s.try(ctx, sdk.Action{Tool: sdk.ToolBash, Command: line}, func() error {
		command := exec.CommandContext(ctx, "git", args...)
		command.Dir, command.Env = s.Dir, append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1")
		printed, err := command.CombinedOutput()
		if output = strings.TrimSpace(string(printed)); err != nil {
			return fmt.Errorf("%s: %w: %s", line, err, output)
		}
		return nil
	})
	return output, isAllowed
}

// saveNotes calls the notes tool of Veglia's MCP server.
func (s *script) saveNotes(ctx context.Context, notes core.NoteParts) error {
	server := s.MCPServers[0]
	command := exec.CommandContext(ctx, server.Command, server.Args...)
	command.Env = append(os.Environ(), server.Env...)
	client := mcp.NewClient(&mcp.Implementation{Name: AgentType}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		return err
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "notes", Arguments: notes})
	if err == nil && result.IsError {
		err = errors.New("the notes were refused")
	}
	return errors.Join(err, session.Close())
}
