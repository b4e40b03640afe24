package agents_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// kind is an agent type, with the real program that is used to test it.
type kind struct {
	name    string
	program setUp
	// model is one that the program takes, other than its default.
	model string
}

var (
	claude = kind{"claude", agenttest.ClaudeSubscriber, "claude-haiku-4-5"}
	codex  = kind{"codex", agenttest.CodexSubscriber, "gpt-5.4"}
	gemini = kind{"gemini", agenttest.Gemini, "gemini-2.5-pro"}
	shell  = kind{name: "shell", program: func(t testing.TB, _ *modeltest.Model) *agenttest.Program {
		return &agenttest.Program{Type: "shell", Home: agenttest.Folder(t, nil), Env: map[string]string{}}
	}}

	enforced  = []kind{claude, codex}
	withModel = []kind{claude, codex, gemini}
	everyKind = []kind{claude, codex, gemini, shell}
)

// forEachKind runs a test on each kind of agent.
func forEachKind(t *testing.T, kinds []kind, test func(*testing.T, *rig, kind)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			test(t, newRig(t, kind.program, agenttest.Files{"notes.txt": "one\ntwo\nthree\n"}), kind)
		})
	}
}

// commands has any agent run commands that the policy will ask about.
func (r *rig) commands(lines ...string) []modeltest.Reply {
	var replies []modeltest.Reply
	for _, line := range lines {
		replies = append(replies, modeltest.Bash(line))
		if r.program.Type == "shell" {
			r.work.Commands = append(r.work.Commands, core.ShellCommand{Line: line, Ask: true})
		}
	}
	return replies
}

func TestACommandRunsOnlyOnceAllowed(t *testing.T) {
	forEachKind(t, everyKind, func(t *testing.T, r *rig, kind kind) {
		const allowed = `printf '%s\n' "it's ^!" | tee -a first`
		r.owner = func(_ context.Context, action core.Action) core.Permission {
			if action.Command != allowed {
				return core.Permission{Message: refusal}
			}
			assert.NoFileExists(t, r.path("first"))
			return core.Permission{Allowed: true}
		}

		o := r.run(r.commands(allowed, "touch second")...)

		assert.Equal(t, "it's ^!\n", r.text("first"))
		assert.NoFileExists(t, r.path("second"))
		require.Equal(t, []string{allowed, "touch second"}, texts(o.evaluated))
		assert.Equal(t, core.ToolBash, o.evaluated[0].Tool)
		assert.Equal(t, r.work.Dir, o.evaluated[0].Dir)
		assert.Equal(t, o.evaluated[:1], o.finished)
		assert.Contains(t, o.output, "it's ^!")
		assert.Empty(t, slices.Concat(o.unasked, o.blocked))
		if kind.name != shell.name {
			assert.Empty(t, o.Failure)
			assert.True(t, r.model.Saw(refusal))
		}
	})
}

func TestReadsPassAndEditsShowTheirDiff(t *testing.T) {
	forEachKind(t, withModel, func(t *testing.T, r *rig, kind kind) {
		var asked []core.Action
		r.owner = func(_ context.Context, action core.Action) core.Permission {
			asked = append(asked, action)
			return core.Permission{Allowed: len(asked) == 1}
		}

		o := r.run(modeltest.Read(r.path("notes.txt")), modeltest.Edit(r.path("notes.txt"), "two", "due"),
			modeltest.Write(r.path("new.txt"), "fresh\n"), modeltest.Say("All done."))

		assert.Equal(t, core.WorkResult{Summary: "All done."}, o.WorkResult)
		assert.Equal(t, "All done.", o.said)
		assert.Contains(t, r.model.Results()[0].Text, "three")
		require.Equal(t, []string{r.path("notes.txt"), r.path("new.txt")}, texts(asked))
		assert.Contains(t, asked[0].Diff, " one\n-two\n+due\n three\n")
		assert.Contains(t, asked[1].Diff, "\n+fresh\n")
		assert.Equal(t, "one\ndue\nthree\n", r.text("notes.txt"))
		assert.NoFileExists(t, r.path("new.txt"))
		assert.Len(t, o.finished, 2)
		if kind.name == gemini.name {
			read := []core.Action{{Tool: core.ToolRead, Dir: r.work.Dir, Paths: []string{r.path("notes.txt")}}}
			assert.Equal(t, read, o.unasked)
		} else {
			assert.Empty(t, o.unasked)
		}
	})
}

func TestTheSameRulesGiveTheSameVerdicts(t *testing.T) {
	forEachKind(t, withModel, func(t *testing.T, r *rig, _ kind) {
		r.rules = core.Rules{
			Allow: rules("Bash(touch:*)", "Edit(docs/**)"), Ask: rules("Bash(touch asked)"),
			Serious: rules("Bash(touch grave)"), Deny: rules("Bash(touch denied)"),
		}

		commands := r.commands(
			"touch allowed", "touch asked", "touch grave", "touch denied", "touch both && mkdir both.d",
		)
		o := r.run(append(commands,
			modeltest.Write(r.path("docs/a.md"), "a\n"), modeltest.Write(r.path("b.md"), "b\n"))...)

		want := []core.Verdict{core.Allow, core.Ask, core.Serious, core.Deny, core.Ask, core.Allow, core.Ask}
		assert.Equal(t, want, o.verdicts)
		assert.Equal(t, []string{"allowed", "docs", "notes.txt"}, r.listing())
	})
}

func (r *rig) listing() []string {
	entries, err := os.ReadDir(r.work.Dir)
	require.NoError(r.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestSecretsStayUnread(t *testing.T) {
	forEachKind(t, enforced, func(t *testing.T, r *rig, _ kind) {
		agenttest.WriteFiles(t, r.work.Dir, agenttest.Files{".env": "KEY=" + secret, "plan.txt": secret})
		r.off = true // A sandbox would stop these too, and so hide a fault.
		r.link("alias", ".env")
		r.rules.Deny = rules("Read(plan.txt)")

		r.run(modeltest.Read(r.path(".env")), modeltest.Read(r.path("alias")), modeltest.Read(r.path("plan.txt")),
			modeltest.Bash("grep -r hunter ."), modeltest.Bash("cat notes.txt"))

		assert.Contains(t, r.model.Results()[4].Text, "three")
		assert.False(t, r.model.Saw(secret))
	})
}

func TestAConversationResumes(t *testing.T) {
	forEachKind(t, withModel, func(t *testing.T, r *rig, kind kind) {
		r.work.Model = kind.model
		first := r.run(modeltest.Bash("ls"), modeltest.Say("Remember the walrus."))
		require.NotEmpty(t, first.session)
		assert.Equal(t, kind.model, r.model.Requests()[0].Model)
		assert.Equal(t, []string{kind.model}, first.usage().Models)
		twoCalls := core.Tokens{Input: 2 * modeltest.InputTokens, Output: 2 * modeltest.OutputTokens}
		assert.Equal(t, twoCalls, first.usage().Tokens)

		r.model.Route("GO ON", modeltest.Bash("touch made"), modeltest.Say("Resumed."))
		r.work.Session, r.work.Prompt, r.owner = first.session, "GO ON", allowAll
		second := r.run()

		assert.Equal(t, core.WorkResult{Summary: "Resumed."}, second.WorkResult)
		assert.Equal(t, "Resumed.", second.said)
		assert.Equal(t, first.session, second.session)
		assert.Contains(t, r.model.Requests()[2].Everything, "Remember the walrus.")
		assert.Equal(t, []string{"touch made"}, texts(second.evaluated))
		assert.Empty(t, second.unasked)
		assert.FileExists(t, r.path("made"))
		assert.Equal(t, first.usage(), second.usage(), "each run pays for its own two calls")
	})
}

func TestMCPToolsAsk(t *testing.T) {
	forEachKind(t, withModel, func(t *testing.T, r *rig, _ kind) {
		token := rand.Text()
		web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(request *http.Request) *mcp.Server {
			return echoServer(request.Header.Get("X-Token"))
		}, nil))
		t.Cleanup(web.Close)
		r.work.MCPServers = []core.MCPServer{
			echoProgram(t, "veglia", token),
			{Name: "web", URL: web.URL, Headers: []string{"X-Token=web-" + token}},
			{Name: "broken", Command: r.inHome("missing")},
		}
		r.owner = func(_ context.Context, action core.Action) core.Permission {
			assert.Empty(t, commandLinesWith(t, token))
			return core.Permission{Allowed: strings.Contains(action.Input, "second")}
		}
		echo := func(server, text string) modeltest.Reply {
			return modeltest.MCP(server, "echo", modeltest.Input{"text": text})
		}

		o := r.run(echo("veglia", "first"), echo("web", "second"), echo("web", "third"))

		require.Equal(t, []core.Verdict{core.Allow, core.Ask, core.Ask}, o.verdicts)
		assert.Equal(t, "mcp__web__echo", o.evaluated[1].Tool)
		assert.True(t, r.model.Saw("first from "+token))
		assert.True(t, r.model.Saw("second from web-"+token))
		assert.False(t, r.model.Saw("third from"))
		assert.Equal(t, o.evaluated[:2], o.finished)
		assert.Empty(t, o.unasked)
		require.NotEmpty(t, o.troubles)
		for _, trouble := range o.troubles {
			assert.Equal(t, core.MissingMCPServer, trouble.Kind)
			assert.Contains(t, cmp.Or(trouble.Subject, trouble.Detail), "broken")
		}
	})
}

func commandLinesWith(t *testing.T, text string) []string {
	all, err := process.Processes()
	assert.NoError(t, err)
	var found []string
	for _, each := range all {
		if line, _ := each.Cmdline(); strings.Contains(line, text) {
			found = append(found, line)
		}
	}
	return found
}

func TestQuestionsAreAnswered(t *testing.T) {
	forEachKind(t, enforced, func(t *testing.T, r *rig, _ kind) {
		r.owner = func(context.Context, core.Action) core.Permission {
			return core.Permission{Allowed: true, Choices: []string{"Teal, really"}}
		}

		o := r.run(modeltest.Ask("Which colour?", "Red", "Blue"))

		assert.Equal(t, []core.Action{{Tool: core.ToolQuestion, Dir: r.work.Dir, Questions: []core.Question{{
			Text: "Which colour?",
			Options: []core.Option{
				{Label: "Red", Description: "Choose Red"},
				{Label: "Blue", Description: "Choose Blue"},
			},
		}}}}, o.evaluated)
		assert.Equal(t, o.evaluated, o.finished)
		assert.Contains(t, r.model.Results()[0].Text, "Teal, really")
	})
}

func TestWithNoToolsNothingActs(t *testing.T) {
	forEachKind(t, withModel, func(t *testing.T, r *rig, kind kind) {
		r.work.NoTools, r.owner = true, allowAll
		r.work.MCPServers = []core.MCPServer{echoProgram(t, "veglia", "token")}

		o := r.run(modeltest.Bash("touch made"), modeltest.Write(r.path("made"), "text\n"),
			modeltest.Say("A quiet night."))

		assert.Equal(t, core.WorkResult{Summary: "A quiet night."}, o.WorkResult)
		assert.NoFileExists(t, r.path("made"))
		assert.Empty(t, slices.Concat(o.evaluated, o.unasked))
		assert.False(t, r.model.Saw("Repeats a text."))
		if kind.name == claude.name {
			assert.Empty(t, r.model.Requests()[0].Tools)
		}
	})
}

func TestStoppingEndsTheCommand(t *testing.T) {
	forEachKind(t, everyKind, func(t *testing.T, r *rig, kind kind) {
		r.owner = allowAll
		mark := rand.Text()
		agenttest.WriteFiles(t, r.work.Dir, agenttest.Files{
			"slow.sh": `exec perl -e 'open STARTED, ">started"; sleep 600' ` + mark,
		})
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			defer stop()
			started := func(c *assert.CollectT) { assert.FileExists(c, r.path("started")) }
			assert.EventuallyWithT(t, started, runTimeout, 10*time.Millisecond)
			assert.NotEmpty(t, commandLinesWith(t, mark))
		}()

		o := r.runUntil(ctx, r.commands("sh slow.sh", "touch late")...)

		assert.Empty(t, commandLinesWith(t, mark))
		assert.NoFileExists(t, r.path("late"))
		assert.NotEmpty(t, o.Failure)
		if kind.name == claude.name {
			assert.Positive(t, o.usage().Tokens.Input)
		}
	})
}

func TestStoppingWithdrawsTheRequest(t *testing.T) {
	forEachKind(t, everyKind, func(t *testing.T, r *rig, _ kind) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		r.owner = func(request context.Context, _ core.Action) core.Permission {
			stop()
			<-request.Done()
			return core.Permission{Allowed: true}
		}

		o := r.runUntil(ctx, r.commands("touch made")...)

		assert.Len(t, o.evaluated, 1)
		assert.NoFileExists(t, r.path("made"))
		assert.Empty(t, slices.Concat(o.finished, o.unasked, o.blocked))
	})
}

func TestFailuresAreToldApart(t *testing.T) {
	resetsAt := time.Now().Add(3 * time.Hour).Truncate(time.Second)
	for _, failure := range []struct {
		kinds []kind
		reply modeltest.Reply
		want  core.FailureKind
	}{
		{withModel, modeltest.Fail(http.StatusUnauthorized), core.FailedLogin},
		{withModel, modeltest.Fail(http.StatusInternalServerError), core.FailedProvider},
		{enforced, modeltest.Fail(http.StatusBadRequest), core.FailedOther},
		{enforced, modeltest.NoCredit(), core.FailedCredit},
		{enforced, modeltest.UsageLimit(resetsAt), core.FailedUsageLimit},
		{withModel, modeltest.Say("Never said."), core.FailedSession},
	} {
		t.Run(string(failure.want), func(t *testing.T) {
			forEachKind(t, failure.kinds, func(t *testing.T, r *rig, _ kind) {
				if failure.want == core.FailedSession {
					r.work.Session = "11111111-1111-4111-8111-111111111111"
				}

				o := r.run(failure.reply)

				assert.Equal(t, failure.want, o.Failure)
				assert.NotEmpty(t, o.Detail)
				assert.Empty(t, o.Summary)
				if failure.want == core.FailedUsageLimit {
					assert.WithinDuration(t, resetsAt, o.ResetsAt, 0)
				}
			})
		})
	}
}

func TestTheProgramIsTried(t *testing.T) {
	forEachKind(t, everyKind, func(t *testing.T, r *rig, _ kind) {
		setup := r.inspect(core.TryProgram)
		assert.Equal(t, r.program.Version, setup.Version)
		assert.Empty(t, setup.Problem)
		assert.Empty(t, r.model.Requests())

		r.program.Command = r.inHome("missing")
		assert.Contains(t, r.inspect(core.TryProgram).Problem, r.program.Command)
		r.owner = allowAll
		o := r.run(r.commands("ls")...)
		assert.Equal(t, core.FailedOther, o.Failure)
		assert.Contains(t, o.Detail+o.Summary, r.program.Command)
	})
}
