package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func TestTheReportGoesWithoutAPictureThatKeepsFailing(t *testing.T) {
	t.Parallel()
	telegram, discord := telegramtest.New(t), discordtest.New(t)
	chats := []*transporttest.Service{telegram.Service, discord.Service}
	for _, chat := range chats {
		chat.FailMatching(transporttest.ServerError, func(call transporttest.Exchange) bool { return call.HasFile })
	}
	night := nighttest.New(t, telegram.YAML()+discord.YAML()+releaseAndBackup)
	night.Start()
	night.Veglia("run", "backup")
	night.WaitRuns("backup", core.RunDone)
	night.Veglia("report", "--now")
	for _, chat := range chats {
		chat.WaitMessage("Morning report", "night.png could not be sent yet")
	}
	night.Eventually("the status to name the picture in each chat", func() bool {
		return strings.Count(strings.Join(night.Status().Troubles, "\n"), "night.png") == len(chats)
	})

	for _, chat := range chats {
		chat.FailMatching("", nil)
	}
	for _, chat := range chats {
		chat.WaitFor("the picture", func(message transporttest.Message) bool { return len(message.Files) == 1 })
	}
	night.WaitUntroubled()
}

func TestAMessageThatAlwaysGetsA500HoldsNoOtherAndIsInTheStatusAndTheReport(t *testing.T) {
	t.Parallel()
	var hookGotNext atomic.Bool
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		if strings.Contains(string(body), "poison") {
			w.WriteHeader(http.StatusInternalServerError)
		} else if strings.Contains(string(body), "the next one") {
			hookGotNext.Store(true)
		}
	}))
	t.Cleanup(hook.Close)
	telegram, discord := telegramtest.New(t), discordtest.New(t)
	chats := []*transporttest.Service{telegram.Service, discord.Service}
	for _, chat := range chats {
		chat.FailMatching(transporttest.ServerError, func(call transporttest.Exchange) bool {
			return strings.Contains(call.Text, "poison")
		})
	}
	night := nighttest.New(t, telegram.YAML()+discord.YAML()+
		"notifiers: {hook: {type: webhook, url: "+hook.URL+", send: [message]}}"+releaseAndBackup)
	night.Start()
	night.Veglia("mail", "send", "owner", "poison")
	night.Veglia("mail", "send", "owner", "the next one")
	for _, chat := range chats {
		chat.WaitMessage("the next one")
	}
	night.Eventually("the notifier to get the next one", hookGotNext.Load)
	night.Eventually("the status to name the message three times", func() bool {
		return strings.Count(strings.Join(night.Status().Troubles, "\n"), "kept failing on 1 message") == 3
	})
	troubles := strings.Join(night.Status().Troubles, "\n")
	assert.Contains(t, troubles, "the server answered 500")
	assert.NotContains(t, troubles, "plugin.", "a plugin's failure is in words, and not a message's id")
	telegram.Owner().Type("/status")
	telegram.WaitMessage("kept failing on 1 message")
	night.Veglia("report", "--now")
	for _, chat := range chats {
		chat.WaitMessage("Morning report", "kept failing on 1 message")
	}
}

func TestWordsThatAChatFailsOnDoNotFailTheStatusThatTellsOfThem(t *testing.T) {
	t.Parallel()
	telegram := telegramtest.New(t)
	telegram.FailMatching(transporttest.ServerError, func(call transporttest.Exchange) bool {
		return strings.Contains(call.Text, "poison")
	})
	night := nighttest.New(t, telegram.YAML()+"jobs: {release: {run: [{ask: echo poison}]}}\n")
	night.Start()
	night.Veglia("run", "release")
	night.WaitRuns("release", core.RunWaiting)
	night.Veglia("mail", "send", "owner", "the next one")
	night.Eventually("the status to name the card", func() bool {
		return strings.Contains(strings.Join(night.Status().Troubles, "\n"), "kept failing on 1 message")
	})
	assert.NotContains(t, strings.Join(night.Status().Troubles, "\n"), "poison")
	telegram.Owner().Type("/status")
	telegram.WaitMessage("kept failing on 1 message", "a request of release")
}

func TestANotifierThatAlwaysCrashesHoldsNoChatAndIsInTheStatusAndTheReport(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, "")
	night.Configure(chat.YAML() + "notifiers: {pager: {send: [message], " + night.CrashingNotifier("", "paged") + "}}")
	night.Start()
	night.Veglia("mail", "send", "owner", "the first")
	night.Veglia("mail", "send", "owner", "the next one")
	chat.WaitMessage("the next one")
	night.Eventually("the status to name the notifier", func() bool {
		return strings.Contains(strings.Join(night.Status().Troubles, "\n"), "pager")
	})
	night.Veglia("report", "--now")
	chat.WaitMessage("Morning report", "1 problem", "pager")
	assert.NoFileExists(t, night.Path("paged"))
}

func TestANoticeThatCrashesANotifierHoldsNoOther(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "")
	night.Configure("notifiers: {pager: {send: [message], " + night.CrashingNotifier("poison", "paged") + "}}")
	night.Start()
	night.Veglia("mail", "send", "owner", "poison")
	night.Veglia("mail", "send", "owner", "the next one")
	night.Eventually("the notifier to get the next one", func() bool {
		return strings.Contains(night.ReadFile("paged"), "the next one")
	})
	night.Eventually("the status to name the notice", func() bool {
		return strings.Contains(strings.Join(night.Status().Troubles, "\n"), "kept failing on 1 message")
	})
}
