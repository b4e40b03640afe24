package cli

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/runner"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/plugins/builtin"
	"github.com/veglia-bot/veglia/plugins/host"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/control"
)

// asCommand, as the first argument, makes the test binary the command line.
const asCommand = "as-veglia"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == asCommand {
		os.Exit(Run(context.Background(), bundled.Types(), os.Args[2:], os.Stdin, os.Stdout, os.Stderr))
	}
	hosttest.Main(m, builtin.All())
}

// home is a user with a config, in an environment that has nothing but the PATH.
type home struct {
	*testing.T
	folder string
	config string
	store  core.Store
}

func newHome(t *testing.T, configText string) *home {
	t.Helper()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if name != "" && !strings.EqualFold(name, "PATH") && !strings.EqualFold(name, "SystemRoot") {
			t.Setenv(name, "")
			require.NoError(t, os.Unsetenv(name))
		}
	}
	h := &home{T: t, folder: folder, config: filepath.Join(folder, "config.yaml")}
	t.Setenv("HOME", folder)
	t.Setenv("USERPROFILE", folder)
	t.Setenv("VEGLIA_CONFIG", h.config)
	h.write("config.yaml", "data_dir: data\n"+configText)
	return h
}

func (h *home) write(name, text string) {
	path := filepath.Join(h.folder, name)
	require.NoError(h, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(h, os.WriteFile(path, []byte(text), 0o600))
}

// serve runs a real engine, runner and plugins behind the socket, with no chat, until stop.
func (h *home) serve() (stop func()) {
	cfg, err := config.Load(h.config, bundled.Types(), config.Options{})
	require.NoError(h, err)
	require.NoError(h, os.MkdirAll(cfg.LogDir(), 0o700))
	if h.store == nil {
		h.store = storagetest.Open(h.T)
	}
	live, now, tracker := config.NewLive(cfg), clock.New(), process.NewTracker(cfg.DataDir)
	plugins := host.New(live, tracker, os.Environ())
	owner := &api.Service{Live: live, Chats: func() []core.Transport { return nil }}
	runs := runner.New(runner.Parts{
		Live: live, Agents: plugins, HandleUpdate: func(update core.Update) { owner.Engine.HandleUpdate(update) },
		Environ: os.Environ(),
	})
	troubles := trouble.New(now, live.Mask)
	owner.Engine = engine.New(engine.Parts{
		Store: h.store, Live: live, Clock: now, Outbox: outbox.New(h.store, live, now, troubles),
		Local: runs.HandleOrder, Diffs: runs, Troubles: troubles,
	})
	owner.Mailbox = owner.Engine
	server, err := control.NewServer(control.Parts{
		Socket: cfg.SocketPath(), RunOf: tracker.RunOf, ShellJobOf: owner.Engine.ShellJobOf, Tools: runs, API: owner,
		Troubles: troubles,
	})
	require.NoError(h, err)

	ctx, cancel := context.WithCancel(context.Background())
	var parts sync.WaitGroup
	parts.Go(func() { server.Serve(ctx) })
	parts.Go(func() { owner.Engine.Loop(ctx) })
	stop = sync.OnceFunc(func() {
		cancel()
		parts.Wait()
		runs.Close()
		plugins.Close()
		os.Remove(filepath.Dir(cfg.SocketPath()))
	})
	h.Cleanup(stop)
	return stop
}

type result struct {
	status   int
	out, err string
}

func (h *home) typed(input string, args ...string) result {
	var out, errOut strings.Builder
	status := Run(h.Context(), bundled.Types(), args, strings.NewReader(input), &out, &errOut)
	return result{status, out.String(), errOut.String()}
}

// ok gives the output of a command that must succeed.
func (h *home) ok(args ...string) string {
	h.Helper()
	got := h.typed("", args...)
	require.Equal(h, exitDone, got.status, "%v: %s", args, got.err)
	return got.out
}

// fails gives the standard error of a command that must fail.
func (h *home) fails(args ...string) string {
	h.Helper()
	got := h.typed("", args...)
	require.Equal(h, exitFailed, got.status, "%v: %s%s", args, got.out, got.err)
	return got.err
}

type record = map[string]any

func decoded[T any](h *home, args ...string) (value T) {
	h.Helper()
	require.NoError(h, json.Unmarshal([]byte(h.ok(append([]string{"--json"}, args...)...)), &value))
	return value
}

// await gives the first record of a listing, once a key of it has a value.
func (h *home) await(listing, key string, value any) record {
	h.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		list := decoded[[]record](h, listing)
		if len(list) > 0 && list[0][key] == value {
			return list[0]
		}
		require.True(h, time.Now().Before(deadline), "%s never had %s = %v: %v", listing, key, value, list)
	}
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	h := newHome(t, "jobs: {fixer: {prompt: x}}")
	for _, line := range []string{
		"stauts", "status extra", "status --nope", "run", "mail", "mail sned", "policy check", "runs -n -1",
		"next fixer --from tomorrow", "next fixer -n 0", "tasks decide 1 maybe", "settings --quiet late",
		"report --now 3", "approve --always --continue abc",
	} {
		got := h.typed("", strings.Fields(line)...)
		assert.Equal(t, exitUsage, got.status, line)
		assert.Contains(t, got.err, "--help", line)
		assert.Empty(t, got.out, line)
	}
	for _, args := range [][]string{{"stop", ""}, {"logs", " "}, {"continue", ""}, {"reply", "", "Go on."}} {
		assert.Equal(t, exitUsage, h.typed("", args...).status, args)
	}
	assert.Contains(t, h.typed("", "stauts").err, "status")
	assert.Contains(t, h.typed("", "grants", "revoke").err, "Write it as: veglia grants revoke ID\n")
	assert.Contains(t, h.typed("", "changes", "mrege", "1").err, "Write it as: veglia changes merge ID\n")
	assert.Contains(t, h.typed("", "mail", "sned").err, "Choose one of: send, read, watch, show.")
	assert.Contains(t, h.ok("--help"), "stopall")
	assert.Regexp(t, `^veglia \S+ go`, h.ok("version"))
}

func TestWithNoDaemonCommandsSaySoInTheOwnersLanguage(t *testing.T) {
	h := newHome(t, "language: it")
	assert.Contains(t, h.fails("status", "--json"), "Avviala con veglia serve")
	assert.Contains(t, h.fails("mail", "watch", "bob"), "Avviala con veglia serve")
	absent := filepath.Join(h.folder, "absent.yaml")
	assert.Contains(t, h.fails("status", "--config", absent), "absent.yaml: No such file")
}

func TestNext(t *testing.T) {
	h := newHome(t, "timezone: Europe/Rome\ntelegram:\n  token: ${UNSET}\n"+
		"jobs: {fixer: {schedule: daily 2:30, prompt: x}, idle: {prompt: x}}")
	assert.Equal(t, "2027-03-28T03:30:00+02:00\n2027-03-29T02:30:00+02:00\n",
		h.ok("next", "Fixer", "--from", "2027-03-27T12:00:00Z", "-n", "2"))
	assert.Equal(t, "[]\n", h.ok("next", "idle", "--json"))
	assert.Contains(t, h.fails("next", "fxier"), "Did you mean fixer?")
}

func TestTheManualNamesEveryCommand(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/command-line.md")
	require.NoError(t, err)
	for _, command := range new(app).rootCommand().Commands() {
		assert.Contains(t, string(manual), "`"+command.Name())
		for _, child := range command.Commands() {
			assert.Contains(t, string(manual), "`"+command.Name()+" "+child.Name())
		}
	}
}
