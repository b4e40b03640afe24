package main

import (
	"encoding/json"
	"flag"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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

var outageLength = flag.Duration("outage", 0, "how long the chats go on failing after a send has failed")

// The outages are played side by side, each with a daemon of its own, so that their waits overlap.
func TestRequestsAndResultsOutlastEveryKindOfOutage(t *testing.T) {
	t.Parallel()
	var chats []*transporttest.Service
	for _, fault := range []transporttest.Fault{
		transporttest.ServerError, transporttest.TooManyRequests, transporttest.ErrorPage, transporttest.DropBefore,
	} {
		telegram, discord := telegramtest.New(t), discordtest.New(t)
		night := nighttest.New(t, telegram.YAML()+discord.YAML()+releaseAndBackup+`
  idle: {notify: never, run: ["true"]}`)
		night.StartAt(time.Now())
		// No run starts before both chats have been read. A chat that connected only after the outage would
		// rightly show the open request a second time.
		night.Veglia("run", "idle")
		night.WaitRuns("idle", core.RunDone)
		telegram.FailAll(fault)
		discord.FailAll(fault)
		// This ends the open poll, so that the next ones meet the fault too.
		telegram.Stranger().Type("Hello")
		night.Veglia("run", "release")
		night.Veglia("run", "backup")
		night.WaitRuns("", core.RunDone, core.RunWaiting, core.RunDone)
		night.Eventually("a send to fail in each chat", func() bool {
			return strings.Count(night.Daemon().Errors(), "sending failed") >= 2
		})
		chats = append(chats, telegram.Service, discord.Service)
	}
	time.Sleep(*outageLength)
	for _, chat := range chats {
		assert.Empty(t, chat.Messages())
		chat.FailAll("")
	}
	for _, chat := range chats {
		assert.Contains(t, chat.Next("touch deployed").Labels(), "Allow")
		chat.Next("backup", "copied")
		assert.Len(t, chat.Messages(), 2)
	}
}

func TestTheDaemonWorksWhileTelegramIsDownFromTheStart(t *testing.T) {
	t.Parallel()
	telegram, discord := telegramtest.New(t), discordtest.New(t)
	telegram.SetOutage(true)
	night := nighttest.New(t, telegram.YAML()+discord.YAML()+releaseAndBackup)
	night.StartAt(time.Now())
	night.Veglia("run", "backup")
	night.PassChatWait("backup")
	discord.WaitMessage("backup", "copied")
	night.Eventually("the status to name the outage", func() bool {
		return strings.Contains(night.Veglia("status"), "Telegram is out of reach")
	})

	night.Daemon().Kill()
	night.StartAt(night.Now())
	telegram.Owner().Type("/run release")
	telegram.SetOutage(false)
	telegram.WaitMessage("backup", "copied")
	telegram.Owner().Tap(telegram.WaitMessage("touch deployed"), "Allow")
	night.WaitRuns("release", core.RunDone)
	night.WaitUntroubled()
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
		posts <- got
		if !recovered.Swap(true) {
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
