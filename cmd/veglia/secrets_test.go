//go:build unix

package main

import (
	"archive/zip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

const hookSecret = "fake-hook-secret"

// anySecret matches the start of each secret of this scenario, so that one which was cut is found too.
var anySecret = regexp.MustCompile(`.{0,80}fake[-.](telegram|discord|interaction|hook)`)

// The agents here have found the tokens, and repeat them in every way that they can.
func TestNoSecretIsLoggedStoredSentOrHandedDown(t *testing.T) {
	t.Parallel()
	telegram, discord := telegramtest.New(t), discordtest.New(t)
	var posted sync.Map
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posted.Store(string(body), true)
	}))
	t.Cleanup(hook.Close)
	chats := strings.Replace(telegram.YAML(), telegramtest.Token, "${TELEGRAM_BOT_TOKEN}", 1) + discord.YAML()
	night := nighttest.New(t, chats+fmt.Sprintf(`
notifiers: {hook: {type: webhook, url: %s, secret: "${HOOK_SECRET}"}}
jobs:
  fixer: {agent: fake, dir: app, prompt: Fix it., allow: [Edit, Bash(git add:*), Bash(git commit:*)], land: review}
  leaky: {dir: app, run: [sh leak.sh]}`, hook.URL))
	night.WriteFile("secrets.env", "HOOK_SECRET="+hookSecret+"\n")
	night.Environ = append(night.Environ, "TELEGRAM_BOT_TOKEN="+telegramtest.Token, "GOFLAGS=-tags="+discordtest.Token)
	found := "canary " + telegramtest.Token + " " + discordtest.Token + " " + hookSecret
	night.WriteFile("app/found.txt", found+"\n")
	night.WriteFile("app/leak.sh", fmt.Sprintf(`env > ../environment
%q mail send box "$(cat found.txt)"
%[1]q mail send owner "$(cat found.txt)"
head -c 20 found.txt; sleep 0.1; tail -c +21 found.txt
cat found.txt >&2; exit 1
`, nighttest.Binary(t)))
	for _, chat := range []*transporttest.Service{telegram.Service, discord.Service} {
		for _, kind := range []transporttest.Kind{transporttest.Send, transporttest.Answer, transporttest.Other} {
			chat.Fail(kind, transporttest.ErrorPage)
		}
		chat.Fail(transporttest.Listen, transporttest.ErrorPage, transporttest.ErrorPage, transporttest.DropBefore)
	}
	daemon := night.Start()

	night.Veglia("run", "leaky")
	agent := runFixer(night)
	answer := agent.Try(nighttest.Bash("make TOKEN='" + found + "'"))
	night.WaitPending(1)
	said := []string{night.Veglia("pending"), night.Veglia("--json", "pending")}
	discord.WaitListening()
	discord.Owner().Tap(discord.WaitMessage("make TOKEN"), "Allow")
	require.True(t, answer.Wait().Allowed)
	agent.Emit(sdk.Event{Output: found + "\n"})
	commitAs(t, night, agent, "found.txt", found)
	agent.Use(core.ToolCall{Notify: &core.NotifyCall{Text: found, Path: "found.txt"}})
	agent.Use(core.ToolCall{Ticket: &core.TicketCall{Title: found}})
	agent.Use(core.ToolCall{Notes: &core.NoteParts{InBrief: found, ToDecide: []string{found}}})
	agent.Done(found)
	night.WaitRuns("", core.RunFailed, core.RunDone)

	for _, command := range []string{
		"report --now", "report --details", "runs", "logs 1", "logs 2",
		"status", "tasks", "grants", "jobs", "check", "mail read box", "changes",
	} {
		said = append(said, night.Veglia(strings.Fields(command)...))
	}
	discord.Owner().Type("/diff " + night.Changes("fixer")[0].ID.String())
	discord.WaitMessage("+canary")
	night.Eventually("the outbox to empty", func() bool { return night.Status().Outbox == 0 })
	night.Veglia("backup", "saved.zip")
	require.Zero(t, daemon.Stop())
	backup, err := zip.OpenReader(night.Path("saved.zip"))
	require.NoError(t, err)
	defer backup.Close()

	// The copies keep the agent's files and commits as it wrote them, as the owner's repository does.
	require.NoError(t, os.RemoveAll(night.Path("data/copies")))
	places := map[string]string{
		"the command line": strings.Join(said, ""),
		"Telegram":         everythingSentTo(telegram.Service),
		"Discord":          everythingSentTo(discord.Service),
		"the store":        filesIn(t, os.DirFS(night.Path("data/store"))),
		"the data folder":  filesIn(t, os.DirFS(night.Path("data"))),
		"the backup":       filesIn(t, backup),
	}
	for body := range posted.Range {
		places["the webhook"] += body.(string)
	}
	for place, text := range places {
		assert.True(t, strings.Contains(text, "canary [secret] [secret] [secret]"),
			"the search misses the agents' words in %s", place)
	}
	places["the log"], places["a step's environment"] = daemon.Errors(), night.ReadFile("environment")
	places["an agent's work"] = fmt.Sprintf("%+v", agent.Work)
	assert.Contains(t, places["the log"], "502")
	assert.Contains(t, places["a step's environment"], "PATH=")
	for place, text := range places {
		assert.Empty(t, anySecret.FindAllString(text, 8), place)
	}
}

func everythingSentTo(chat *transporttest.Service) string {
	var text strings.Builder
	for _, message := range chat.Messages() {
		text.WriteString(message.Text + "\n" + message.Markup + "\n" + strings.Join(message.Labels(), "\n"))
		for _, file := range message.Files {
			text.WriteString(file.Name + "\n" + string(file.Data))
		}
	}
	return text.String()
}

func filesIn(t *testing.T, folder fs.FS) string {
	var text strings.Builder
	require.NoError(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		// The daemon's own program is large, and holds nothing that it wrote.
		if err != nil || !entry.Type().IsRegular() || strings.HasPrefix(path, "program/") {
			return err
		}
		data, err := fs.ReadFile(folder, path)
		text.WriteString(path + "\n" + strings.TrimRight(string(data), "\x00"))
		return err
	}))
	return text.String()
}
