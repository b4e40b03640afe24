package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

const releaseAndBackup = `
jobs:
  release: {run: [ask: touch deployed]}
  backup: {notify: always, run: [echo copied]}`

func TestRequestsAndResultsOutlastEveryKindOfFault(t *testing.T) {
	t.Parallel()
	chats := []transporttest.Fake{telegramtest.New(t), discordtest.New(t)}
	night := nighttest.New(t, chats[0].YAML()+chats[1].YAML()+releaseAndBackup)
	night.Start()
	// An empty fault lets a call through: each notice meets two, and the wait between tries stays short.
	for _, chat := range chats {
		chat.Base().Fail(transporttest.Send, transporttest.ServerError, transporttest.TooManyRequests, "",
			transporttest.DropBefore, transporttest.ErrorPage)
	}
	night.Veglia("run", "release")
	night.Veglia("run", "backup")
	for _, chat := range chats {
		chat.Base().WaitMessage("touch deployed")
		chat.Base().WaitMessage("backup", "copied")
		assert.Len(t, chat.Base().Messages(), 2)
		assert.Len(t, chat.Base().Calls(transporttest.Send), 6)
	}
}

func TestTheDaemonWorksWhileTelegramIsDownFromTheStart(t *testing.T) {
	t.Parallel()
	telegram, discord := telegramtest.New(t), discordtest.New(t)
	telegram.SetOutage(true)
	night := nighttest.New(t, telegram.YAML()+discord.YAML()+releaseAndBackup)
	night.Start()
	night.Veglia("run", "backup")
	discord.WaitMessage("backup", "copied")
	night.Eventually("the status to name the outage", func() bool { return len(night.Status().Troubles) > 0 })
	assert.Contains(t, night.Veglia("status"), "Telegram")

	night.Daemon().Kill()
	night.Start()
	telegram.Owner().Type("/run release")
	telegram.SetOutage(false)
	telegram.WaitMessage("backup", "copied")
	telegram.Owner().Tap(telegram.WaitMessage("touch deployed"), "Allow")
	night.WaitRuns("release", core.RunDone)
	assert.Empty(t, night.Status().Troubles)
}

func TestASlotThatPassedWhileTheDaemonWasDownIsToldOrCaughtUp(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+`
jobs:
  backup: {schedule: 2024-03-02 02:00, run: [touch copied]}
  mirror: {schedule: 2024-03-02 02:00, catch_up: true, run: [touch mirrored]}
  idle: {run: ["true"]}`)
	night.StartAt(nighttest.At("2024-03-01 23:00"))
	night.Veglia("run", "idle")
	night.WaitRuns("idle", core.RunDone)
	night.Daemon().Kill()

	night.Start()
	night.WaitRuns("backup", core.RunMissed)
	night.WaitRuns("mirror", core.RunDone)
	assert.NoFileExists(t, night.Path("copied"))
	chat.WaitMessage("Morning report", "backup", "Veglia was not running")
}

func TestANotifierGetsItsKindsAndIsTriedAgain(t *testing.T) {
	t.Parallel()
	type post struct{ Key, Kind, Text string }
	posts := make(chan post, 10)
	var recovered atomic.Bool
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var got post
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&got))
		if posts <- got; !recovered.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(hook.Close)
	night := nighttest.New(t, "notifiers: {hook: {type: webhook, url: "+hook.URL+", send: [report]}}"+releaseAndBackup)
	night.Start()
	night.Veglia("run", "backup")
	night.WaitRuns("backup", core.RunDone)
	night.Veglia("report", "--now")

	night.Eventually("the outbox to empty", func() bool { return night.Status().Outbox == 0 })
	require.Len(t, posts, 2)
	refused, taken := <-posts, <-posts
	assert.Equal(t, "report", taken.Kind)
	assert.Contains(t, taken.Text, "copied")
	assert.NotEmpty(t, taken.Key)
	assert.Equal(t, refused.Key, taken.Key, "the receiver can tell a repeat")
}
