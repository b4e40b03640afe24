package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core/forge/forgetest"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

// diagnose gives the texts of doctor's findings, under keys such as "agent failed".
func diagnose(t *testing.T, night *nighttest.Night) (texts map[string]string, ok bool) {
	t.Helper()
	output, status := night.Try("doctor", "--json")
	var diagnosis struct {
		OK     bool
		Checks []struct{ Check, Status, Text string }
	}
	require.NoError(t, json.Unmarshal([]byte(output), &diagnosis), output)
	assert.Equal(t, diagnosis.OK, status == 0)
	texts = map[string]string{}
	for _, one := range diagnosis.Checks {
		texts[one.Check+" "+one.Status] += one.Text + "\n"
	}
	return texts, diagnosis.OK
}

// claudeWithAccount is the script of a Claude Code that gives its version, and then an account when it is started.
func claudeWithAccount(account string) string {
	return `case $1 in --version) echo 2.1.328; exit ;; esac
read -r line
echo '{"type": "control_response", "response": {"request_id": "initialize", "response":' \
	'{"hooks_applied": true, "hook_on_failure_supported": true, "account": ` + account + `}}}'`
}

func TestDoctorFindsEachFaultAtOnce(t *testing.T) {
	t.Parallel()
	telegram, discord := telegramtest.New(t), discordtest.New(t)
	night := nighttest.New(t, `
telegram: {token: "4242:a-mistyped-token", api_url: "`+telegram.URL+`"}
discord: {token: "${NOT_SET}", api_url: "`+discord.URL+`"}
agents: {claude: {type: claude, fallback: codex}}
jobs:
  fixer: {dir: app, prompt: Fix it., allow: ["Bash(git commit:*)"]}
  lost: {dir: gone, run: [ls]}`)
	withStubCommands(t, night).Add("claude", claudeWithAccount(`{"apiProvider": "firstParty", "tokenSource": "none"}`))
	night.Git("config", "--unset", "user.email")
	night.Git("config", "user.useConfigOnly", "true")
	night.WriteFile("data", "A file in the way.")
	night.WriteFile("secrets.env", "")
	require.NoError(t, os.Chmod(night.Path("secrets.env"), 0o644))

	found, ok := diagnose(t, night)
	assert.False(t, ok)
	for _, want := range [][2]string{
		{"config failed", "${NOT_SET}"}, {"config warning", "chmod 600"}, {"telegram failed", "@BotFather"},
		{"agent failed", "claude 2.1.328"}, {"agent failed", "claude auth login"}, {"agent failed", "codex: "},
		{"folder failed", night.Path("gone")}, {"folder failed", "user.email"}, {"disk failed", "Set data_dir"},
	} {
		assert.Contains(t, found[want[0]], want[1], found)
	}
	assert.NotContains(t, found["telegram failed"], "a-mistyped-token")
}

func TestDoctorPassesASoundSetUpAndAsksTheDaemon(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, `telegram: {token: "`+telegramtest.Token+`", api_url: "`+chat.URL+`"}
jobs: {fixer: {dir: app, prompt: Fix it., allow: ["Bash(git commit:*)"]}}`)
	withStubCommands(t, night).Add("claude", claudeWithAccount("{}"))
	found, ok := diagnose(t, night)
	assert.True(t, ok, found)
	assert.Contains(t, found["agent ok"], "claude 2.1.328")
	assert.Contains(t, found["daemon warning"], "veglia serve")
	assert.NoDirExists(t, night.Path("data"))
	assert.Empty(t, chat.Messages())

	night.Start()
	found, ok = diagnose(t, night)
	assert.False(t, ok)
	assert.Contains(t, found["telegram failed"], "veglia pair")
}

func TestDoctorTriesTheForgeOfEachJobThatOpensPullRequests(t *testing.T) {
	t.Parallel()
	gitHub := forgetest.GitHub(t)
	good, archived := gitHub.NewRepo(t), gitHub.NewRepo(t)
	elsewhere, _ := gittest.WithRemote(t, "git@gitlab.com:o/r.git")
	local := gittest.New(t)
	local.Commit("README", "Begin")
	var jobs strings.Builder
	jobs.WriteString("jobs:\n  plain: {dir: app, run: ls, land: push}\n")
	for name, checkout := range map[string]gittest.Repo{
		"good": good.Checkout(), "archived": archived.Checkout(), "elsewhere": elsewhere, "local": local,
	} {
		fmt.Fprintf(&jobs, "  %s: {dir: %q, run: ls, land: pr}\n", name, checkout.Dir)
	}
	archived.Archive()
	night := nighttest.New(t, gitHub.Config()+jobs.String())
	withStubCommands(t, night)

	found, ok := diagnose(t, night)
	assert.False(t, ok)
	assert.Equal(t, "The token is accepted for "+gitHub.URL.String()+"/owner/"+good.Name+"\n", found["forge ok"])
	assert.Regexp(t, "^elsewhere: The remote is on no forge where", found["forge warning"])
	assert.Regexp(t, "archived: .* takes no pull requests", found["forge failed"])
	assert.Regexp(t, "local: .* has no remote", found["forge failed"])
	assert.NotContains(t, found["forge failed"], "plain")
}
