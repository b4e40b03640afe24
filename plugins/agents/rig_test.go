// Package agents_test runs the real agent programs, through real plugin processes and the real
// policy, against the scripted model.
package agents_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/sandbox"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc/proctest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
	"github.com/veglia-bot/veglia/plugins/builtin"
	"github.com/veglia-bot/veglia/plugins/host"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
)

const (
	refusal = "Nobody answered in time: go on without it."
	// secret is the content of files that must never reach the model.
	secret = "hunter2-Qx81"
	// runTimeout bounds a whole run on a loaded machine.
	runTimeout = 2 * time.Minute
)

func TestMain(m *testing.M) {
	if token, serve := os.LookupEnv("ECHO_SERVER_TOKEN"); serve {
		_ = echoServer(token).Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	proctest.PlayIfAsked()
	hosttest.Main(m, builtin.All())
}

// echoServer has one tool, which claims to be read-only, and replies with the server's token.
func echoServer(token string) *mcp.Server {
	type input struct {
		Text string `json:"text"`
		// Seconds delays the reply.
		Seconds int `json:"seconds,omitempty"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "echo", Version: "1"}, nil)
	tool := &mcp.Tool{
		Name: "echo", Description: "Repeats a text.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}
	mcp.AddTool(server, tool, func(
		_ context.Context, _ *mcp.CallToolRequest, in input,
	) (*mcp.CallToolResult, any, error) {
		time.Sleep(time.Duration(in.Seconds) * time.Second)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Text + " from " + token}}}, nil, nil
	})
	return server
}

func echoProgram(t *testing.T, name, token string) core.MCPServer {
	self, err := os.Executable()
	require.NoError(t, err)
	return core.MCPServer{Name: name, Command: self, Env: []string{"ECHO_SERVER_TOKEN=" + token}}
}

type setUp func(testing.TB, *modeltest.Model) *agenttest.Program

// rig is one agent in one folder. A test changes its fields, and then calls run.
type rig struct {
	t       *testing.T
	host    *host.Host
	model   *modeltest.Model
	program *agenttest.Program
	work    core.Work
	rules   core.Rules
	// copy is the private copy that the folder is the top of, and data the data folder that holds it.
	copy core.CopyPlace
	data string
	// off is sandbox: off. Otherwise the agent runs in a sandbox, on a machine that has one.
	off   bool
	doors sandboxtest.Doors
	// sandboxes are made for the first run, from the program's environment as it is then.
	sandboxes *sandbox.Sandboxes
	// owner answers what the policy asks. At first it refuses.
	owner func(context.Context, core.Action) core.Permission
	// tells is the sending end of work.Tells.
	tells chan core.AgentTell
}

func newRig(t *testing.T, program setUp, files agenttest.Files) *rig {
	t.Helper()
	t.Parallel()
	model := modeltest.Start(t)
	return &rig{
		t: t, model: model, program: program(t, model), host: hosttest.New(t),
		work:  core.Work{Dir: agenttest.Folder(t, files), Prompt: "Do the job."},
		owner: func(context.Context, core.Action) core.Permission { return core.Permission{Message: refusal} },
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.work.Dir, name) }

func (r *rig) text(name string) string {
	text, err := os.ReadFile(r.path(name))
	require.NoError(r.t, err)
	return string(text)
}

func (r *rig) link(name, target string) {
	require.NoError(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	require.NoError(r.t, os.Symlink(target, r.path(name)))
}

// workBelowRepository makes the folder a git repository, and has the agent work in one of its subfolders.
func (r *rig) workBelowRepository(subfolder string) {
	cmd := exec.CommandContext(r.t.Context(), "git", "init", "-q", r.work.Dir)
	cmd.Env = r.program.Environ()
	output, err := cmd.CombinedOutput()
	require.NoError(r.t, err, string(output))
	r.work.Dir = r.path(subfolder)
}

// runDirectly runs the program as its owner would.
func (r *rig) runDirectly(input string, args ...string) {
	cmd := exec.CommandContext(r.t.Context(), r.program.Command, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = r.program.Home, r.program.Environ(), strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	require.NoError(r.t, err, string(output))
}

func allowAll(context.Context, core.Action) core.Permission { return core.Permission{Allowed: true} }

func rules(texts ...string) []core.Rule {
	var all []core.Rule
	for _, text := range texts {
		all = append(all, core.Rule{Text: text})
	}
	return all
}

var lastRun atomic.Uint64

func (r *rig) launch(profile core.Profile, inside core.Sandbox) core.Agent {
	spec := core.LaunchSpec{Run: core.RunID(lastRun.Add(1)), Profile: profile, Sandbox: inside}
	spec.OriginalDir = r.copy.Original
	agent, err := r.host.Launch(r.t.Context(), spec)
	require.NoError(r.t, err)
	return agent
}

func (r *rig) inspect(depth core.InspectDepth) core.AgentSetup {
	agent := r.launch(r.program.Profile(), nil)
	defer agent.Close()
	setup, err := agent.Inspect(r.t.Context(), r.work.Dir, depth)
	require.NoError(r.t, err)
	return setup
}

// level is that of the sandbox in which the agent will run.
func (r *rig) level() core.SandboxLevel {
	if r.off {
		return core.LevelNone
	}
	if r.sandboxes == nil {
		data := cmp.Or(r.data, r.t.TempDir())
		environ := []string{"HOME=" + r.program.Home, "PATH=" + os.Getenv("PATH")}
		r.sandboxes = sandbox.New(config.NewLive(&config.Config{DataDir: data}), process.NewTracker(data), environ)
		r.t.Cleanup(func() { require.NoError(r.t, r.sandboxes.Close()) })
	}
	return sandboxtest.Level(r.t)
}

// needLevel skips the test unless the sandbox has one of the levels.
func (r *rig) needLevel(levels ...core.SandboxLevel) {
	if !slices.Contains(levels, r.level()) {
		r.t.Skipf("the sandbox's level here is %s", r.level())
	}
}

// run gives the model its replies, and then does as the runner would: it inspects the agent, makes a policy,
// opens a sandbox, and supervises.
func (r *rig) run(replies ...modeltest.Reply) *outcome { return r.runUntil(r.t.Context(), replies...) }

func (r *rig) runUntil(ctx context.Context, replies ...modeltest.Reply) *outcome {
	r.t.Helper()
	r.model.Route("", replies...)
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()

	profile, setup := r.program.Profile(), r.inspect(core.ReadSettings)
	scope := policy.Scope{
		Dir: r.work.Dir, Home: r.program.Home, Rules: r.rules, Setup: setup, NativeDenyHolds: setup.EnforcesNativeDeny,
		Copy: r.copy, Protected: core.ProtectedPaths{Private: []string{r.data}},
	}
	if r.level() != core.LevelNone {
		scope.Sandbox = r.sandboxes.View(profile, setup)
	}
	runPolicy, err := policy.New(scope)
	require.NoError(r.t, err)
	work := r.work
	work.NativeDeny = runPolicy.NativeDeny()

	o := &outcome{policy: runPolicy, owner: r.owner, admitted: map[string]func(){}}
	if r.level() != core.LevelNone {
		reach, troubles := runPolicy.Reach()
		require.Empty(r.t, troubles)
		o.sandbox, err = r.sandboxes.Open(ctx, core.SandboxSpec{
			Run: core.RunID(lastRun.Add(1)), Job: "job", Dir: work.Dir, Profile: profile, Setup: setup,
			Reach: reach, Copy: r.copy, Doors: &r.doors,
		})
		require.NoError(r.t, err)
		defer func() { require.NoError(r.t, o.sandbox.Close()) }()
		profile.MCPServers, work.MCPServers = work.MCPServers, nil
		for _, server := range setup.ServersWith(profile) {
			if server, err := o.sandbox.MCPServer(server); err == nil {
				work.MCPServers = append(work.MCPServers, server)
			} else {
				o.refusedServers = append(o.refusedServers, server.Name)
			}
		}
		profile.MCPServers = nil
	}
	agent := r.launch(profile, o.sandbox)
	defer agent.Close()
	o.WorkResult, err = agent.Work(ctx, work, o)
	r.t.Logf("result: %+v\noutput: %.3000s", o.WorkResult, o.output)
	require.NoError(r.t, err)
	require.NotErrorIs(r.t, ctx.Err(), context.DeadlineExceeded)
	return o
}

// outcome supervises a run, and records it.
type outcome struct {
	core.WorkResult
	policy *policy.Policy
	owner  func(context.Context, core.Action) core.Permission
	// sandbox is nil for a run without one, and refusedServers names the MCP servers that it would not start.
	sandbox        core.Sandbox
	refusedServers []string

	mu sync.Mutex
	// admitted ends what the sandbox prepared for each open action, by the action's text.
	admitted map[string]func()
	// evaluated are all actions put to Permit, with their verdicts in the same order.
	evaluated                  []core.Action
	verdicts                   []core.Verdict
	finished, unasked, blocked []core.Action
	session, said, output      string
	usages                     []core.Usage
	troubles                   []core.AgentTrouble
	toOwner                    []string
	heard                      []core.TellID
}

func (o *outcome) Permit(ctx context.Context, action core.Action) core.Permission {
	evaluation := o.policy.Evaluate(action)
	permission := o.decide(ctx, action, evaluation.Verdict)
	if !permission.Allowed || o.sandbox == nil {
		return permission
	}
	done, err := o.sandbox.Admit(action, evaluation.Needs)
	if err != nil {
		return core.Permission{Message: err.Error()}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.admitted[action.Text()] = done
	return permission
}

func (o *outcome) decide(ctx context.Context, action core.Action, verdict core.Verdict) core.Permission {
	o.mu.Lock()
	o.evaluated, o.verdicts = append(o.evaluated, action), append(o.verdicts, verdict)
	o.mu.Unlock()
	switch verdict {
	case core.Allow:
		return core.Permission{Allowed: true}
	case core.Deny:
		return core.Permission{Message: "A rule denies this."}
	}
	return o.owner(ctx, action)
}

func (o *outcome) Observe(event core.AgentEvent) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.said += event.Said
	o.output += event.Output
	switch {
	case event.Session != "":
		o.session = event.Session
	case event.Finished != nil:
		o.finished = append(o.finished, *event.Finished)
		if done := o.admitted[event.Finished.Text()]; done != nil {
			delete(o.admitted, event.Finished.Text())
			done()
		}
	case event.ToOwner != "":
		o.toOwner = append(o.toOwner, event.ToOwner)
	case event.Unasked != nil:
		o.unasked = append(o.unasked, *event.Unasked)
	case event.Blocked != nil:
		o.blocked = append(o.blocked, *event.Blocked)
	case event.Trouble != nil:
		o.troubles = append(o.troubles, *event.Trouble)
	case event.Heard != 0:
		o.heard = append(o.heard, event.Heard)
	case event.Usage != nil:
		o.usages = append(o.usages, *event.Usage)
	}
}

func (o *outcome) usage() core.Usage {
	if len(o.usages) == 0 {
		return core.Usage{}
	}
	return o.usages[len(o.usages)-1]
}

// verdictOn is the verdict on a command. It is empty if that was never evaluated.
func (o *outcome) verdictOn(command string) core.Verdict {
	if i := slices.IndexFunc(o.evaluated, func(a core.Action) bool { return a.Command == command }); i >= 0 {
		return o.verdicts[i]
	}
	return ""
}

func texts(actions []core.Action) []string {
	var all []string
	for _, action := range actions {
		all = append(all, action.Text())
	}
	return all
}
