//go:build unix

package host

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestMain(m *testing.M) {
	ServeIfAsked(Builtins{
		"fake-agent":    func() { sdk.ServeAgent(fakeAgent{}) },
		"fake-notifier": func() { sdk.ServeNotifier(fakeNotifier{}) },
	})
	os.Exit(m.Run())
}

const secret = "hush-hush-hush"

var fakeProfile = core.Profile{Plugin: core.Plugin{Name: "fake", Type: "fake-agent", Source: "config.yaml:4"}}

func newHost(t testing.TB, environ ...string) *Host {
	live := config.NewLive(&config.Config{
		Path: "/no/folder/config.yaml", Secrets: []string{secret}, SecretNames: []string{"OPENAI_API_KEY", "HOME"},
	})
	plugins := New(live, process.NewTracker(""), append(environ, "PATH=/usr/bin:/bin"))
	t.Cleanup(plugins.Close)
	return plugins
}

func inEnglish(err error) string {
	if err == nil {
		return ""
	}
	return locales.For(core.Preferences{Language: locales.English, Zone: time.UTC}).Error(err)
}

func isGone(t testing.TB, pid string) bool {
	number, err := strconv.Atoi(pid)
	require.NoError(t, err)
	return errors.Is(syscall.Kill(number, 0), syscall.ESRCH)
}

// fakeAgent is an agent that does what its prompt names.
type fakeAgent struct{}

func (fakeAgent) Check(profile sdk.Profile) error {
	return profile.Settings.Decode(&struct{ Retries int }{})
}

func (fakeAgent) Inspect(
	_ context.Context, profile sdk.Profile, dir string, depth sdk.InspectDepth,
) (sdk.Setup, error) {
	return sdk.Setup{
		Ask: []sdk.Rule{{Text: "Edit", Source: dir}}, Deny: []sdk.Rule{{Text: "Read(.env)", Source: "s.json"}},
		Hooks: []string{"hook"}, Private: []string{"login"}, Steering: []string{"steer"},
		Version: fmt.Sprint(depth == sdk.TryProgram), Problem: profile.Name,
		ProblemMayPass: true, ProjectServers: []string{"server"},
	}, nil
}

var fullAction = sdk.Action{
	Tool: "T", Dir: "d", Command: "echo \xff", Paths: []string{"a\xfe"},
	Pattern: "p", Glob: "g", URL: "u", Diff: "+", Input: "{}",
	Questions: []sdk.Question{{Text: "q", Multiple: true, Options: []sdk.Option{{Label: "l", Description: "d"}}}},
}

func (fakeAgent) Work(
	ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (sdk.Result, error) {
	switch work.Prompt {
	case "echo":
		supervisor.Observe(sdk.Event{Session: "s1"})
		permission := supervisor.Permit(ctx, fullAction)
		supervisor.Observe(sdk.Event{Finished: &fullAction})
		supervisor.Observe(sdk.Event{Unasked: &sdk.Action{Tool: "U"}})
		supervisor.Observe(sdk.Event{Blocked: &sdk.Action{Tool: "B"}})
		supervisor.Observe(sdk.Event{Usage: &sdk.Usage{
			Tokens: sdk.Tokens{Input: 1, CachedInput: 2, Output: 3}, Models: []string{"m"},
			Dollars: new(0.0), Estimate: 0.5, Subscription: true,
		}})
		supervisor.Observe(sdk.Event{ToOwner: "Look."})
		skill := work.Skill
		work.Skill = nil
		return sdk.Result{
			Summary: fmt.Sprintf("%v %v %v", profile, work, skill), Detail: fmt.Sprint(permission),
			Failure: sdk.FailedUsageLimit, ResetsAt: time.Unix(1_800_000_000, 0), LimitsModel: true, ExitStatus: 3,
		}, nil
	case "nonsense":
		supervisor.Observe(sdk.Event{Usage: &sdk.Usage{
			Tokens: sdk.Tokens{Input: -1}, Dollars: new(math.NaN()), Estimate: math.Inf(1),
		}})
		return sdk.Result{Failure: "new kind", ResetsAt: time.Unix(1_800_000_000_000, 0)}, nil
	case "flood":
		huge := "\xff" + strings.Repeat("é", 10<<20) + "end"
		supervisor.Observe(sdk.Event{Output: huge})
		supervisor.Observe(sdk.Event{Said: huge})
		supervisor.Observe(sdk.Event{Unasked: &sdk.Action{Tool: sdk.ToolRead, Command: huge}})
		refused := supervisor.Permit(ctx, sdk.Action{Tool: sdk.ToolEdit, Diff: huge})
		return sdk.Result{Summary: huge, Detail: refused.Message}, nil
	case "listed":
		for _, line := range []string{"plain", "asked", "invented"} {
			supervisor.Permit(ctx, sdk.Action{Tool: sdk.ToolBash, Command: line, Step: sdk.PlainStep})
		}
	case "many":
		var asking sync.WaitGroup
		for i := range 50 {
			asking.Go(func() {
				answer := supervisor.Permit(ctx, sdk.Action{Command: strconv.Itoa(i)})
				supervisor.Observe(sdk.Event{Said: fmt.Sprint(answer.Message == strconv.Itoa(i))})
			})
		}
		asking.Wait()
	case "withdraw":
		asking, withdraw := context.WithCancel(ctx)
		withdraw()
		supervisor.Permit(asking, sdk.Action{Command: "withdrawn"})
		supervisor.Permit(ctx, sdk.Action{Command: "next"})
	case "ask":
		allowed := supervisor.Permit(ctx, sdk.Action{Command: strconv.Itoa(os.Getpid())}).Allowed
		return sdk.Result{Summary: fmt.Sprint("allowed: ", allowed)}, nil
	case "ask until refused":
		for supervisor.Permit(ctx, sdk.Action{Tool: sdk.ToolRead, Paths: []string{"README.md"}}).Allowed {
			supervisor.Observe(sdk.Event{Said: "read"})
		}
	case "environment":
		return sdk.Result{Summary: strings.Join(os.Environ(), "\n")}, nil
	case "fail":
		return sdk.Result{}, errors.New("no key " + secret + strings.Repeat("!", 1<<20))
	case "panic":
		panic("lost " + secret)
	}
	return sdk.Result{}, nil
}

// fakeNotifier is a notifier that does what a notification's title names.
type fakeNotifier struct{}

func (fakeNotifier) Check(settings sdk.Settings) error {
	return settings.Decode(&struct{ Room string }{})
}

func (fakeNotifier) Notify(_ context.Context, settings sdk.Settings, bulletin sdk.Bulletin) error {
	switch bulletin.Title {
	case "echo":
		return fmt.Errorf("%s %v", settings, bulletin)
	case "pid":
		return fmt.Errorf("%d", os.Getpid())
	case "rejected":
		return sdk.Rejected(errors.New("too heavy"))
	case "misconfigured":
		return sdk.Misconfigured(errors.New("wrong " + secret))
	case "later":
		return sdk.RetryAfter(errors.New(""), time.Minute)
	case "crash":
		syscall.Exit(7)
	case "freeze":
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		time.Sleep(time.Minute)
	}
	return nil
}

// recorder records a conversation, and leaves its requests to permit.
type recorder struct {
	permit func(context.Context, core.Action) core.Permission
	events []core.AgentEvent
}

func (r *recorder) Permit(ctx context.Context, action core.Action) core.Permission {
	return r.permit(ctx, action)
}

func (r *recorder) Observe(event core.AgentEvent) { r.events = append(r.events, event) }
