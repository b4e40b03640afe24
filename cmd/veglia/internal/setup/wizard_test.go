package setup

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/program/programtest"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/plugins/builtin"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func TestMain(m *testing.M) { hosttest.Main(m, builtin.All()) }

const (
	oldConfig  = "# by hand\ndata_dir: old-data\n"
	oldSecrets = "TELEGRAM_BOT_TOKEN=old\nOTHER=kept\n"
)

// fixture is a wizard for Telegram in a home folder of its own. It has not been given a token.
type fixture struct {
	*Wizard
	t        *testing.T
	home     string
	telegram *telegramtest.Server
	programs programtest.Folder
	output   strings.Builder
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, home: t.TempDir(), telegram: telegramtest.New(t), programs: programtest.New(t)}
	f.programs.Keep("sh", "git")
	t.Setenv("PATH", f.programs.Dir)
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_STATE_HOME", "LocalAppData"} {
		t.Setenv(name, f.home)
	}
	t.Setenv("TELEGRAM_BOT_TOKEN", "")
	t.Setenv("DISCORD_BOT_TOKEN", "")
	f.Wizard = &Wizard{
		Plan:  Plan{Language: "en", Chat: "telegram", APIURL: f.telegram.URL, Dir: t.TempDir()},
		Types: bundled.Types(),
		Path:  f.path("config.yaml"),
	}
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.home, name) }

func (f *fixture) writeFile(name, text string) {
	require.NoError(f.t, os.WriteFile(f.path(name), []byte(text), 0o600))
}

// withOldFiles gives the home folder a config and a secrets file, and lets the wizard replace them.
func (f *fixture) withOldFiles() *fixture {
	f.writeFile("config.yaml", oldConfig)
	f.writeFile("secrets.env", oldSecrets)
	f.Force = true
	return f
}

// files gives the content of every file under the home folder, by its relative path.
func (f *fixture) files() map[string]string {
	files, home := map[string]string{}, os.DirFS(f.home)
	require.NoError(f.t, fs.WalkDir(home, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(home, path)
		files[path] = string(content)
		return err
	}))
	return files
}

// typeLines makes the lines the whole of the input.
func (f *fixture) typeLines(lines ...string) {
	f.Dialogue = NewDialogue(strings.NewReader(strings.Join(lines, "\n")), &f.output, "en", false)
}

func (f *fixture) mustWrite(lines ...string) *config.Config {
	f.t.Helper()
	f.typeLines(lines...)
	cfg, err := f.Write(f.t.Context())
	require.NoError(f.t, err)
	return cfg
}

// assertFails checks that Write fails with a message, and leaves every file as it was.
func (f *fixture) assertFails(ctx context.Context, message string) {
	f.t.Helper()
	before := f.files()
	_, err := f.Write(ctx)
	require.Error(f.t, err)
	assert.Contains(f.t, inEnglish(err), message)
	assert.NotContains(f.t, inEnglish(err)+f.output.String(), telegramtest.Token)
	assert.Equal(f.t, before, f.files())
}

func inEnglish(err error) string { return locales.For(core.Preferences{}).Error(err) }

func TestAFailedInitSaysWhyAndChangesNoFile(t *testing.T) {
	for _, c := range []struct {
		name    string
		prepare func(f *fixture)
		want    string
	}{
		{"a token that Telegram refuses", func(f *fixture) { f.typeLines("1:wrong") }, "That token is refused"},
		{"a token that Discord refuses", func(f *fixture) {
			f.Chat, f.APIURL = "discord", discordtest.New(f.t).URL
		}, "That token is refused"},
		{"a refused token in the environment", func(f *fixture) {
			f.t.Setenv("TELEGRAM_BOT_TOKEN", "1:wrong")
		}, "That token is refused"},
		{"no token", func(f *fixture) { f.typeLines() }, "Type it, set TELEGRAM_BOT_TOKEN, or use --chat none"},
		{"an empty token", func(f *fixture) { f.typeLines(`""`, telegramtest.Token) }, "A token is needed"},
		{"a service that is down", func(f *fixture) { f.telegram.SetOutage(true) }, "Telegram is out of reach"},
		{"a proxy's page that quotes the token", func(f *fixture) {
			f.telegram.FailAll(transporttest.ErrorPage)
		}, "Telegram is out of reach (HTTP 502)"},
		{"an api_url that is not one", func(f *fixture) { f.APIURL = "localhost" }, "begins with https://"},
		{"an owner's name for an id", func(f *fixture) { f.Owners = []string{"@ada"} }, "Write the numeric id"},
		{"an unknown chat", func(f *fixture) { f.Chat = "fax" }, "Choose one of: telegram, discord, none."},
		{"a token in place of the chat", func(f *fixture) { f.Chat = telegramtest.Token }, "Choose one of"},
		{"an unknown agent", func(f *fixture) { f.Agent = "shell" }, "Choose one of: claude, codex."},
		{"an unknown preset", func(f *fixture) { f.Preset = "7" }, "one of: read, review, commit, push, pr, digest."},
		{"a missing folder", func(f *fixture) { f.Dir = f.path("absent") }, "absent is not a folder"},
		{"a file for a folder", func(f *fixture) { f.Dir = f.Path }, "config.yaml is not a folder"},
		{"commits without a repository", func(f *fixture) { f.Preset = "commit" }, "not in a git repository"},
		{"a bad schedule", func(f *fixture) { f.Schedule = "sometimes" }, `"sometimes" is not a schedule`},
		{"a time in the past", func(f *fixture) { f.Schedule = "2001-01-01 09:00" }, "That time has passed"},
		{"a bad name for the job", func(f *fixture) { f.Job = "a/b" }, "A name has at most 40 bytes"},
		{"a config that may not be replaced", func(f *fixture) { f.Force = false }, "was left as it is"},
		{"a folder for the config", func(f *fixture) { f.Path = f.home }, "with --config or --data-dir"},
		{"a file in the way of the config", func(f *fixture) {
			f.Path = f.path("secrets.env/config.yaml")
		}, "with --config or --data-dir"},
		{"no place for the old config", func(f *fixture) { f.writeFile("old-data", "") }, "old-data"},
		{"a broken secrets file", func(f *fixture) {
			f.Path = f.path("other.yaml")
			f.writeFile("secrets.env", `OTHER="unclosed`)
		}, "Each line must read NAME=value"},
		{"an input that cannot be read", func(f *fixture) {
			f.Dialogue = NewDialogue(iotest.ErrReader(io.ErrClosedPipe), &f.output, "en", false)
		}, io.ErrClosedPipe.Error()},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t).withOldFiles()
			f.typeLines(telegramtest.Token)
			c.prepare(f)
			f.silent = true
			f.assertFails(t.Context(), c.want)
		})
	}
}

func TestAConfigIsReplacedOnlyAfterAYes(t *testing.T) {
	for _, answers := range [][]string{{}, {""}, {"no"}, {"perhaps"}, {"perhaps", "N"}} {
		f := newFixture(t).withOldFiles()
		f.Force = false
		f.typeLines(answers...)
		f.assertFails(t.Context(), "replace it with --force")
	}

	f := newFixture(t).withOldFiles()
	f.Force = false
	cfg := f.mustWrite("perhaps", "YES", telegramtest.Token)
	assert.Contains(t, f.output.String(), "Answer yes or no.")
	assert.Equal(t, f.path("old-data"), cfg.DataDir)
	assert.Equal(t, "OTHER=kept\nTELEGRAM_BOT_TOKEN='"+telegramtest.Token+"'\n", f.files()["secrets.env"])
	copies, err := fs.Glob(os.DirFS(f.home), "old-data/config-*.yaml")
	require.NoError(t, err)
	require.Len(t, copies, 1)
	assert.Equal(t, oldConfig, f.files()[copies[0]])
}

func TestAReplacedTokenIsKept(t *testing.T) {
	// Configs in one folder share a secrets file, so a new config can also replace a token.
	for _, name := range []string{"config.yaml", "other.yaml"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t).withOldFiles()
			f.Path, f.DataDir = f.path(name), f.path("data")
			f.mustWrite(telegramtest.Token)
			// The same token again replaces nothing.
			f.mustWrite(telegramtest.Token)

			copies, err := fs.Glob(os.DirFS(f.home), "data/secrets-*.env")
			require.NoError(t, err)
			require.Len(t, copies, 1)
			assert.Equal(t, "TELEGRAM_BOT_TOKEN=old\n", f.files()[copies[0]])
			assert.Contains(t, f.output.String(), "The old one is kept in "+f.path(copies[0]))
		})
	}
}

func TestAnInterruptWhileTheTokenIsCheckedIsNotBlamedOnTheService(t *testing.T) {
	f := newFixture(t).withOldFiles()
	t.Setenv("TELEGRAM_BOT_TOKEN", telegramtest.Token)
	f.typeLines()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	f.assertFails(ctx, "Interrupted.")
}

func TestAnInterruptChangesNoFile(t *testing.T) {
	f := newFixture(t).withOldFiles()
	ctx, interrupt := context.WithCancel(t.Context())
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	f.Dialogue = NewDialogue(in, &f.output, "en", false)
	go func() {
		// A write to the pipe returns once it has been read, so this stops in the middle of an answer.
		_, _ = io.WriteString(keyboard, telegramtest.Token+"\n")
		_, _ = io.WriteString(keyboard, "rea")
		interrupt()
	}()
	f.assertFails(ctx, "Interrupted.")
}

func TestInputThatEndsBeforeAGoodTokenChangesNoFile(t *testing.T) {
	f := newFixture(t).withOldFiles()
	f.typeLines("1:wrong")
	f.assertFails(t.Context(), "A token is needed")
	assert.Contains(t, f.output.String(), "That token is refused")
}

func TestInputThatEndsAfterTheTokenTakesTheDefaults(t *testing.T) {
	f := newFixture(t)
	job := f.mustWrite(telegramtest.Token).Jobs[0]
	assert.Equal(t, "reviewer", job.Name)
	assert.Equal(t, "daily 02:00", job.Schedule.String())
	assert.Equal(t, "Edit", job.Steps[0].Rules.Deny[0].Text)
}

func TestEachBadAnswerIsExplainedAndAskedAgain(t *testing.T) {
	f := newFixture(t)
	project := f.Dir
	f.Chat, f.Dir = "", ""
	f.telegram.Fail(transporttest.Other, transporttest.ServerError)
	cfg := f.mustWrite(
		"fax", "Telegram",
		telegramtest.Token, "", "1:wrong", `"`+telegramtest.Token+`"`,
		"~/absent", "'"+project+"'",
		"0", "push", "1",
		"sometimes", "2001-01-01 09:00", "weekdays 20:00")
	assert.Regexp(t, `(?s)Choose one of: telegram.*out of reach.*A token is needed.*is refused.*that of @NightBot`+
		`.*absent is not a folder.*Choose one of: read.*not in a git repository.*is not a schedule.*has passed`,
		f.output.String())
	assert.Equal(t, telegramtest.Token, cfg.Chats[0].Tokens["token"])
	assert.Equal(t, project, cfg.Jobs[0].Dir)
	assert.Equal(t, "weekdays 20:00", cfg.Jobs[0].Schedule.String())
}

func TestTheAgentIsAskedForOnlyWhenSeveralAreInstalled(t *testing.T) {
	for _, c := range []struct {
		installed  []string
		want, next string
		maxCost    core.Dollars
	}{
		{nil, "claude", "claude must be installed", 5},
		{[]string{"claude"}, "claude", "claude must be logged in", 5},
		{[]string{"codex"}, "codex", "codex must be logged in", 0},
		{[]string{"claude", "codex"}, "claude", "claude must be logged in", 5},
	} {
		t.Run(strings.Join(c.installed, "+"), func(t *testing.T) {
			f := newFixture(t)
			for _, program := range c.installed {
				f.programs.Add(program, "exit 1")
			}
			f.Chat, f.Preset = NoChat, "read"
			cfg := f.mustWrite()
			f.SayWhatIsNext(cfg)
			assert.Equal(t, c.want, cfg.Jobs[0].Steps[0].Agent)
			assert.Equal(t, c.maxCost, cfg.Jobs[0].MaxCost)
			assert.Contains(t, f.output.String(), c.next)
			assert.Equal(t, len(c.installed) > 1, strings.Contains(f.output.String(), "(claude or codex)"))
		})
	}
}

func TestTheChatIsLeftAloneWhileADaemonHoldsTheStore(t *testing.T) {
	f := newFixture(t)
	f.Wait = time.Minute
	cfg := f.mustWrite(telegramtest.Token)
	require.NoError(t, os.MkdirAll(cfg.DataDir, 0o700))
	store, err := storage.Open(cfg.StoreDir())
	require.NoError(t, err)
	defer store.Close()

	require.NoError(t, f.TryChat(t.Context(), cfg))
	assert.Contains(t, f.output.String(), "Veglia is already running")
	assert.Empty(t, f.telegram.Calls(transporttest.Listen))
}

func TestAFailedTrialSaysHowToGoOnAndKeepsTheConfig(t *testing.T) {
	for _, c := range []struct {
		name    string
		owners  []string
		prepare func(f *fixture)
		want    string
	}{
		{"nobody pairs", nil, func(*fixture) {}, "Nobody sent the code. The config is saved"},
		{"nobody taps", []string{"1001"}, func(*fixture) {}, "The test card got no answer. The config is saved"},
		{"the service goes down", nil, func(f *fixture) { f.telegram.SetOutage(true) }, "Telegram is out of reach"},
		{"a file in the way of the data", nil, func(f *fixture) { f.writeFile("data", "") }, "--data-dir"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.Wait, f.Owners, f.DataDir = time.Millisecond, c.owners, f.path("data")
			cfg := f.mustWrite(telegramtest.Token)
			before := f.files()
			c.prepare(f)

			err := f.TryChat(t.Context(), cfg)
			require.Error(t, err)
			assert.Contains(t, f.output.String()+inEnglish(err), c.want)
			assert.Subset(t, f.files(), before)
			scratch, err := fs.Glob(os.DirFS(f.home), "data/init-*")
			require.NoError(t, err)
			assert.Empty(t, scratch)
		})
	}
}

func TestAnInterruptedTrialSaysSo(t *testing.T) {
	for _, c := range []struct {
		when   string
		owners []string
	}{{"Waiting…", nil}, {"A test card is on its way", []string{"1001"}}} {
		t.Run(c.when, func(t *testing.T) {
			f := newFixture(t)
			f.Wait, f.Owners = time.Minute, c.owners
			cfg := f.mustWrite(telegramtest.Token)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			f.out = writerFunc(func(text string) {
				if strings.Contains(text, c.when) {
					interrupt()
				}
			})
			err := f.TryChat(ctx, cfg)
			require.Error(t, err)
			assert.Contains(t, inEnglish(err), "Interrupted. The config is saved")
		})
	}
}

func TestAnOwnerWhoPairedIsKeptWhenTheTrialIsInterrupted(t *testing.T) {
	f := newFixture(t)
	f.Wait = time.Minute
	cfg := f.mustWrite(telegramtest.Token)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f.out = writerFunc(func(text string) {
		if _, after, found := strings.Cut(text, "/pair "); found {
			f.telegram.Owner().Type("/pair " + strings.Fields(after)[0])
			// The interrupt comes after the chat has welcomed the owner, and before init has seen it.
			f.telegram.WaitMessage("You are now an owner")
			interrupt()
		}
	})
	require.Error(t, f.TryChat(ctx, cfg))

	store, err := storage.Open(cfg.StoreDir())
	require.NoError(t, err)
	defer store.Close()
	owners, err := core.Read(store, config.NewLive(cfg).Owners)
	require.NoError(t, err)
	require.Len(t, owners, 1)
	assert.Equal(t, "telegram:1001", owners[0].ID())
}

type writerFunc func(text string)

func (w writerFunc) Write(data []byte) (int, error) {
	w(string(data))
	return len(data), nil
}

func TestTheServiceGetsSettingsAndNoSecret(t *testing.T) {
	f := newFixture(t)
	for _, agent := range f.Types.Agents {
		for _, name := range agent.LoginVariables {
			t.Setenv(name, "")
		}
	}
	for _, name := range settingVariables(f.Types) {
		t.Setenv(name, "")
	}
	t.Setenv("TELEGRAM_BOT_TOKEN", telegramtest.Token)
	t.Setenv("CODEX_HOME", "/codex")
	t.Setenv("ANTHROPIC_API_KEY", "dummy-key")
	cfg := f.mustWrite()
	t.Setenv("HTTPS_PROXY", "http://ada:dummy@127.0.0.1:1")

	assert.Equal(t, []string{"PATH=" + f.programs.Dir, "CODEX_HOME=/codex"}, serviceEnviron(cfg, "veglia"))
	assert.Equal(t, []string{"ANTHROPIC_API_KEY", "HTTPS_PROXY"}, MissingInService(cfg))

	f.writeFile("secrets.env", `OTHER="unclosed`)
	_, _, err := SaveEnvironment(cfg)
	require.Error(t, err)
	assert.Contains(t, inEnglish(err), "Each line must read NAME=value")
	assert.Equal(t, `OTHER="unclosed`, f.files()["secrets.env"])
}
