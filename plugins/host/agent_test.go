//go:build unix

package host

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
)

func launchAgent(t testing.TB, plugins *Host, profile core.Profile) core.Agent {
	t.Helper()
	starting, started := context.WithCancel(t.Context())
	defer started()
	agent, err := plugins.Launch(starting, core.LaunchSpec{Run: 5, Profile: profile})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, agent.Close()) })
	return agent
}

func workWith(t *testing.T, work core.Work, supervisor *recorder) core.WorkResult {
	t.Helper()
	result, err := launchAgent(t, newHost(t), fakeProfile).Work(t.Context(), work, supervisor)
	require.NoError(t, err)
	return result
}

func TestEveryFieldCrossesTheWire(t *testing.T) {
	profile := fakeProfile
	profile.Command, profile.Args, profile.Env, profile.Observed = "prog", []string{"-a"}, []string{"A=1"}, true
	profile.Settings = []byte("{}")
	profile.MCPServers = []core.MCPServer{{Name: "own", Command: "c", Args: []string{"x"}, Env: []string{"E=1"}}}
	agent := launchAgent(t, newHost(t), profile)

	setup, err := agent.Inspect(t.Context(), "/dir", core.TryProgram)
	require.NoError(t, err)
	assert.Equal(t, core.AgentSetup{
		Rules: core.Rules{
			Ask:  []core.Rule{{Text: "Edit", Source: "/dir"}},
			Deny: []core.Rule{{Text: "Read(.env)", Source: "s.json"}},
		},
		Hooks: []string{"hook"}, Private: []string{"login"}, Steering: []string{"steer"},
		Version: "true", Problem: "fake", ProblemMayPass: true, ProjectServers: []string{"server"},
	}, setup)

	action := core.Action{
		Tool: "T", Dir: "d", Command: "echo \xff", Paths: []string{"a\xfe"},
		Pattern: "p", Glob: "g", URL: "u", Diff: "+", Input: "{}",
		Questions: []core.Question{{Text: "q", Multiple: true, Options: []core.Option{{Label: "l", Description: "d"}}}},
	}
	supervisor := &recorder{permit: func(_ context.Context, asked core.Action) core.Permission {
		assert.Equal(t, action, asked, "the policy sees the very bytes that would run")
		return core.Permission{Allowed: true, Message: "go", Choices: []string{"l"}}
	}}
	result, err := agent.Work(t.Context(), core.Work{
		Dir: "/dir", Model: "opus", Prompt: "echo", Commands: []core.ShellCommand{{Line: "ls", Ask: true}},
		Session: "s0", MaxCost: 2.5, Skill: &core.SkillCall{Name: "ship", Arguments: "it"}, CommandTimeout: time.Minute,
		MCPServers: []core.MCPServer{{Name: "veglia", URL: "u", Headers: []string{"H=1"}}},
		NativeDeny: []string{"Read(x)"},
	}, supervisor)
	require.NoError(t, err)
	assert.Equal(t, core.WorkResult{
		Summary: "{fake prog [-a] [A=1] true [123 125]} " +
			"{/dir opus echo [{ls true}] s0 <nil> 1m0s 2.5 false " +
			"[{own c [x] [E=1]  []} {veglia  [] [] u [H=1]}] [Read(x)] <nil> <nil>} &{ship it}",
		Detail: "{true go [l]}", Failure: core.FailedUsageLimit,
		ResetsAt: time.Unix(1_800_000_000, 0).UTC(), LimitsModel: true, ExitStatus: 3,
	}, result)
	assert.Equal(t, []core.AgentEvent{
		{Session: "s1"}, {Finished: &action}, {Unasked: &core.Action{Tool: "U"}}, {Blocked: &core.Action{Tool: "B"}},
		{Usage: &core.Usage{
			Tokens: core.Tokens{Input: 1, CachedInput: 2, Output: 3}, Models: []string{"m"},
			Dollars: new(core.Dollars(0)), Estimate: 0.5, Subscription: true,
		}},
		{ToOwner: "Look."},
	}, supervisor.events)

	result, err = agent.Work(t.Context(), core.Work{Prompt: "echo", NoTools: true}, supervisor)
	require.NoError(t, err)
	assert.Contains(t, result.Summary, "<nil> 0s 0 true [] [] <nil> <nil>}",
		"with no tools there is no MCP server either")
}

func TestFiguresThatCannotBeStoredAreDropped(t *testing.T) {
	supervisor := &recorder{}
	assert.Equal(t, core.WorkResult{Failure: core.FailedOther}, workWith(t, core.Work{Prompt: "nonsense"}, supervisor))
	assert.Equal(t, []core.AgentEvent{{Usage: &core.Usage{}}}, supervisor.events)
}

func TestJunkAndSizeNeverBreakTheStream(t *testing.T) {
	supervisor := &recorder{}
	result := workWith(t, core.Work{Prompt: "flood", Session: strings.Repeat("s", 5<<20)}, supervisor)

	var output strings.Builder
	for _, event := range supervisor.events {
		output.WriteString(event.Output)
	}
	assert.True(t, output.String() == "\uFFFD"+strings.Repeat("é", 10<<20)+"end", "all output arrives, as valid text")
	last := len(supervisor.events) - 1
	for _, text := range []string{supervisor.events[last-2].Said, result.Summary} {
		assert.True(t, utf8.ValidString(text) && strings.Contains(text, "é\n[…]\né") && strings.HasSuffix(text, "éend"))
	}
	assert.Equal(t, "Oversized", supervisor.events[last-1].Unasked.Tool)
	assert.Equal(t, core.OtherTrouble, supervisor.events[last].Trouble.Kind)
	assert.Contains(t, result.Detail, "too large to be reviewed")
}

func TestOnlyWhatTheOwnerWroteCountsAsListed(t *testing.T) {
	listed := map[string]core.ListedCommand{}
	workWith(t, core.Work{Prompt: "listed", Commands: []core.ShellCommand{{Line: "plain"}, {Line: "asked", Ask: true}}},
		&recorder{permit: func(_ context.Context, action core.Action) core.Permission {
			listed[action.Command] = action.Listed
			return core.Permission{}
		}})
	want := map[string]core.ListedCommand{"plain": core.ListedPlain, "asked": core.ListedAsk, "invented": ""}
	assert.Equal(t, want, listed)
}

func TestOpenRequestsEachGetTheirOwnAnswer(t *testing.T) {
	var open sync.WaitGroup
	open.Add(50)
	supervisor := &recorder{permit: func(_ context.Context, action core.Action) core.Permission {
		open.Done()
		open.Wait()
		return core.Permission{Message: action.Command}
	}}
	workWith(t, core.Work{Prompt: "many"}, supervisor)
	require.Len(t, supervisor.events, 50)
	assert.NotContains(t, supervisor.events, core.AgentEvent{Said: "false"})
}

func TestAWithdrawnRequestEndsWhileTheWorkGoesOn(t *testing.T) {
	withdrawn := make(chan struct{})
	permit := func(ctx context.Context, action core.Action) core.Permission {
		if action.Command == "withdrawn" {
			<-ctx.Done()
			close(withdrawn)
			return core.Permission{}
		}
		select {
		case <-withdrawn:
		case <-time.After(time.Minute):
			t.Error("the request was not withdrawn")
		}
		return core.Permission{}
	}
	workWith(t, core.Work{Prompt: "withdraw"}, &recorder{permit: permit})
}

func TestAnAnswerThatCrossesAStopAllowsNothing(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	result, err := launchAgent(t, newHost(t), fakeProfile).Work(ctx, core.Work{Prompt: "ask"},
		&recorder{permit: func(context.Context, core.Action) core.Permission {
			stop()
			return core.Permission{Allowed: true}
		}})
	require.NoError(t, err)
	assert.Equal(t, "allowed: false", result.Summary)
}

func TestAPluginThatIsKilledOrFrozenMidRequest(t *testing.T) {
	for signal, explanation := range map[syscall.Signal]string{
		syscall.SIGKILL: "Plugin fake (config.yaml:4): it ended unexpectedly (signal: killed).",
		syscall.SIGSTOP: "Plugin fake (config.yaml:4): it gave no answer within",
	} {
		plugins := newHost(t)
		plugins.limits.stop = 50 * time.Millisecond
		agent := launchAgent(t, plugins, fakeProfile)
		ctx, stop := context.WithCancel(t.Context())
		var plugin string
		permit := func(ctx context.Context, action core.Action) core.Permission {
			plugin = action.Command
			pid, _ := strconv.Atoi(plugin)
			run, _ := plugins.tracker.RunOf(pid)
			assert.Equal(t, core.RunID(5), run)
			assert.NoError(t, syscall.Kill(pid, signal))
			if signal == syscall.SIGSTOP {
				awaitFrozen(t, agent)
				stop()
			}
			<-ctx.Done()
			return core.Permission{}
		}
		_, err := agent.Work(ctx, core.Work{Prompt: "ask"}, &recorder{permit: permit})
		stop()
		assert.Contains(t, inEnglish(err), explanation)
		require.NoError(t, agent.Close())
		assert.True(t, isGone(t, plugin))
	}
}

func awaitFrozen(t *testing.T, agent core.Agent) {
	assert.Eventually(t, func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		_, err := agent.Inspect(ctx, "", core.ReadSettings)
		return err != nil
	}, time.Minute, time.Millisecond)
}

func TestAPluginsOwnFailureIsExplainedWithoutSecrets(t *testing.T) {
	for prompt, explanation := range map[string]string{
		"fail":  "(config.yaml:4): no key [secret]!!!",
		"panic": "it ended unexpectedly (exit status 2: panic: lost [secret]).",
	} {
		_, err := launchAgent(t, newHost(t), fakeProfile).Work(t.Context(), core.Work{Prompt: prompt}, &recorder{})
		assert.Contains(t, inEnglish(err), explanation)
		assert.Less(t, len(inEnglish(err)), 1000)
	}
}

func TestTheEnvironmentHasWhatToolsNeedAndNoSecret(t *testing.T) {
	t.Setenv("ANTHROPIC_MODEL", "from the host's own process")
	needed := []string{
		"HOME=/home/me", "LC_ALL=it_IT", "https_proxy=http://127.0.0.1:1", "SSH_AUTH_SOCK=/agent",
		"ANTHROPIC_API_KEY=dummy", "JAVA_HOME=/jdk",
	}
	plugins := newHost(t, append([]string{
		"TELEGRAM_BOT_TOKEN=1:a", "OPENAI_API_KEY=named", "ALL_PROXY=socks5://me:" + secret + "@proxy",
		"GIT_DIR=/other", "TZ=UTC",
	}, needed...)...)
	profile := fakeProfile
	profile.Env = []string{"GIVEN=" + secret, "TZ=Europe/Rome"}
	result, err := launchAgent(t, plugins, profile).Work(t.Context(), core.Work{Prompt: "environment"}, &recorder{})
	require.NoError(t, err)

	seen := slices.DeleteFunc(strings.Split(result.Summary, "\n"), func(entry string) bool {
		return strings.HasPrefix(entry, "VEGLIA_MARK=") || strings.HasPrefix(entry, "GOCOVERDIR=")
	})
	want := slices.Concat(needed, profile.Env, environ.NoPrompts,
		[]string{"PATH=/usr/bin:/bin", "VEGLIA_CONFIG=/no/folder/config.yaml"})
	assert.ElementsMatch(t, want, seen)
	assert.ElementsMatch(t, needed[:3], environ.ForNotifier(needed, plugins.live.Current()),
		"a notifier gets no agent's key")
}
