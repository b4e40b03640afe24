package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
	"github.com/veglia-bot/veglia/core/system/program/programtest"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// withStubCommands sets a PATH that has only git, sh, cat and the stubs that the test adds.
func withStubCommands(t *testing.T, night *nighttest.Night) programtest.Folder {
	t.Helper()
	commands := programtest.New(t)
	commands.Keep("git", "sh")
	night.Environ = append(night.Environ, "PATH="+commands.Dir)
	return commands
}

// withoutConfig is the set-up of a new user, who has a project and no config.
func withoutConfig(t *testing.T) *nighttest.Night {
	t.Helper()
	night := nighttest.New(t, "")
	require.NoError(t, os.Remove(night.Path("config.yaml")))
	withStubCommands(t, night)
	return night
}

func typeLines(t *testing.T, to *nighttest.Process, lines string) {
	t.Helper()
	_, err := io.WriteString(to.Input, lines)
	require.NoError(t, err)
}

func TestInitPairsAnOwnerWhoCanThenCommand(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) transporttest.Fake{
		"telegram": func(tb testing.TB) transporttest.Fake { return telegramtest.New(tb) },
		"discord":  func(tb testing.TB) transporttest.Fake { return discordtest.New(tb) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := start(t)
			chat, token := fake.Base(), fake.Config().Tokens["token"]
			night := withoutConfig(t)
			night.WriteFile("app/go.mod", "module app\n")
			wizard := night.Spawn("init", "--api-url", fake.Config().APIURL, "--data-dir", "data",
				"--tests-timeout", "0",
				fmt.Sprint("--no-sandbox=", sandboxtest.Level(t) == core.LevelNone))
			typeLines(t, wizard,
				fmt.Sprintf("%s\n1:wrong-token\n %s \r\nnowhere\napp\n2\n\nsometimes\nweekdays 20:00\n", name, token))

			wizard.WaitOutput("Waiting…")
			fake.WaitListening()
			fake.WaitMenu("Add an owner")
			fake.Stranger().Type("/pair WRONG")
			fake.Owner().Type(regexp.MustCompile(`/pair \w+`).FindString(wizard.Output()))
			card := chat.WaitMessage("echo Veglia can reach you")
			fake.Owner().Tap(card, "Allow")
			wizard.WaitOutput("keep Veglia running")
			typeLines(t, wizard, "n\n")
			require.Zero(t, wizard.Wait(), wizard.Errors())
			assert.Empty(t, chat.WaitEdit(card, "Allowed").Buttons)
			chat.WaitMessage("The first run of fixer", "20:00")
			for _, said := range []string{
				"That token is refused", "is not a folder", "[go test ./...]", "must be awake",
				"claude must be installed",
			} {
				assert.Contains(t, wizard.Output(), said)
			}
			assert.NotContains(t, wizard.Output()+wizard.Errors()+night.ReadFile("config.yaml"), token)
			for _, file := range []string{"config.yaml", "secrets.env"} {
				info, err := os.Stat(night.Path(file))
				require.NoError(t, err)
				assert.EqualValues(t, 0o600, info.Mode().Perm())
			}

			night.Start()
			assert.Empty(t, night.Runs(""))
			assert.Contains(t, night.Veglia("owners"), fake.Owner().ID())
			assert.NotContains(t, night.Veglia("owners"), fake.Stranger().ID())
		})
	}
}

func TestInitTakesFlagsAndKeepsThemAsText(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := withoutConfig(t)
	const folder, prompt = `my: "app" #1 ${HOME}`, "Read: \"this\" \\ ${HOME}\n# and 'that' 🌙"
	night.WriteFile(folder+"/x", "")
	night.WriteFile("secrets.env", "# mine\r\nTELEGRAM_BOT_TOKEN=old\r\nOTHER=kept")
	night.Environ = append(night.Environ, "TELEGRAM_BOT_TOKEN="+telegramtest.Token, "LANG=it_IT.UTF-8")
	output := night.Veglia("init", "--yes", "--api-url", chat.URL, "--owner", "7", "--wait", "0",
		"--dir", folder, "--job", "null", "--prompt", prompt)
	assert.Contains(t, output, "La prima esecuzione di null")

	cfg, err := config.Load(night.Path("config.yaml"), bundled.Types(), config.Options{NeedSecrets: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"7"}, cfg.Chat("telegram").Owners)
	assert.Equal(t, night.Path(folder), cfg.Jobs[0].Dir)
	assert.Equal(t, prompt, cfg.Jobs[0].Steps[0].Prompt)
	assert.Equal(t, "# mine\nOTHER=kept\nTELEGRAM_BOT_TOKEN='"+telegramtest.Token+"'\n", night.ReadFile("secrets.env"))
}

func TestInitReplacesAConfigOnlyWhenToldTo(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "")
	withStubCommands(t, night)
	old := night.ReadFile("config.yaml")
	for _, args := range [][]string{{"init", "--chat", "none"}, {"init", "--chat", "none", "--yes"}} {
		output, status := night.Try(args...)
		assert.Equal(t, 1, status)
		assert.Contains(t, output, "--force")
		assert.Equal(t, old, night.ReadFile("config.yaml"))
	}

	night.Veglia("init", "--chat", "none", "--force")
	assert.Contains(t, night.Veglia("check"), "1 job")
	kept, err := filepath.Glob(night.Path("data/config-*.yaml"))
	require.NoError(t, err)
	require.Len(t, kept, 1)
	assert.Equal(t, old, night.ReadFile("data/"+filepath.Base(kept[0])))
}

func TestInitWritesNothingAfterABadAnswer(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := withoutConfig(t)
	for _, bad := range [][]string{
		{"A token is needed", "--chat", "telegram"},
		{"Choose one of", "--chat", "slack"},
		{"not in a git repository", "--preset", "push"},
		{"has passed", "--schedule", "2001-01-01 09:00"},
		{"a/b", "--job", "a/b"},
	} {
		args := append([]string{"init", "-y", "--chat", "none", "--api-url", chat.URL}, bad[1:]...)
		output, status := night.Try(args...)
		assert.Equal(t, 1, status, output)
		assert.Contains(t, output, bad[0])
		assert.NoFileExists(t, night.Path("config.yaml"))
	}
}

func TestInitThatNobodyAnswersSaysHowToGoOn(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := withoutConfig(t)
	night.Environ = append(night.Environ, "TELEGRAM_BOT_TOKEN="+telegramtest.Token)
	output, status := night.Try("init", "-y", "--api-url", chat.URL, "--wait", "1ms")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "?start=")
	assert.Contains(t, output, "veglia pair")
	night.Veglia("check")
}
