//go:build unix

package host

import (
	"errors"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

var fakeEntry = config.Notifier{Plugin: core.Plugin{
	Name: "fake", Type: "fake-notifier", Settings: []byte(`{"room":"a"}`),
}}

const notSent = "Plugin fake: it could not send: "

func pidOf(t *testing.T, sender core.Notifier) string {
	t.Helper()
	pid, found := strings.CutPrefix(inEnglish(sender.Notify(t.Context(), core.Notification{Title: "pid"})), notSent)
	require.True(t, found, pid)
	return pid
}

func failureOf(t *testing.T, sender core.Notifier, title string) *core.SendError {
	t.Helper()
	failure, found := errors.AsType[*core.SendError](sender.Notify(t.Context(), core.Notification{Title: title}))
	require.True(t, found, title)
	return failure
}

func TestANotifiersAnswersReachTheOutbox(t *testing.T) {
	sender := newHost(t).Notifier(fakeEntry)
	require.NoError(t, sender.Notify(t.Context(), core.Notification{Files: []core.File{{Data: make([]byte, 10<<20)}}}))

	err := sender.Notify(t.Context(), core.Notification{
		Key: "k", Kind: core.ReportNotice, At: time.Unix(1_800_000_000, 0), Job: "j",
		Title: "echo", Text: "t\xff", HTML: "h",
		Files: []core.File{{Name: "f", Data: []byte{1}}}, Silent: true,
	})
	want := notSent + `{"room":"a"} {k report 2027-01-15 08:00:00 +0000 UTC j echo t` + "\uFFFD h [{f [1]}] true}"
	assert.Equal(t, want, inEnglish(err))
	assert.NotErrorAs(t, err, new(*core.SendError), "a plain error is simply tried again")

	assert.True(t, failureOf(t, sender, "rejected").Rejected)
	assert.Equal(t, time.Minute, failureOf(t, sender, "later").RetryAfter)
	assert.Equal(t, notSent+"wrong [secret]", inEnglish(failureOf(t, sender, "misconfigured").Unreachable))

	huge := core.Notification{Files: []core.File{{Data: make([]byte, 65<<20)}}}
	tooLarge, _ := errors.AsType[*core.SendError](sender.Notify(t.Context(), huge))
	assert.True(t, tooLarge.Rejected)
}

func TestANotifierRunsOnlyWhileItIsNeeded(t *testing.T) {
	plugins := newHost(t)
	plugins.limits.idle = time.Hour
	sender := plugins.Notifier(fakeEntry)
	_, anyRunning := plugins.tracker.RunOf(1 << 30)
	require.False(t, anyRunning)

	first := pidOf(t, sender)
	plugins.limits.idle = time.Millisecond
	assert.Equal(t, first, pidOf(t, sender), "one process serves a burst")
	require.Eventually(t, func() bool { return isGone(t, first) }, time.Minute, 5*time.Millisecond)
	assert.NotEqual(t, first, pidOf(t, sender))
}

func TestANotifierKilledWhileIdleCostsNoTry(t *testing.T) {
	sender := newHost(t).Notifier(fakeEntry)
	pid, err := strconv.Atoi(pidOf(t, sender))
	require.NoError(t, err)
	tree := sender.(*notifier).running.process.tree
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	<-tree.Done()
	assert.NoError(t, sender.Notify(t.Context(), core.Notification{}))
}

func TestACrashingNotifierIsRestartedWithBackOff(t *testing.T) {
	plugins := newHost(t)
	plugins.limits.restart = core.Backoff{First: time.Hour, Longest: 3 * time.Hour}
	sender := plugins.Notifier(fakeEntry).(*notifier)

	first := failureOf(t, sender, "crash")
	assert.Equal(t, "Plugin fake: it ended unexpectedly (exit status 7).", inEnglish(first))
	assert.Equal(t, time.Hour, first.RetryAfter)
	tooSoon := failureOf(t, sender, "would be sent")
	assert.InDelta(t, time.Hour, tooSoon.RetryAfter, float64(time.Minute), "it is not started yet")

	for _, wait := range []time.Duration{2 * time.Hour, 3 * time.Hour} {
		sender.restartAt = time.Now()
		repeat := failureOf(t, sender, "crash")
		assert.Contains(t, inEnglish(repeat.Unreachable), "exit status 7", "the owner hears of a repeat")
		assert.WithinDuration(t, time.Now().Add(wait), sender.restartAt, time.Minute)
	}

	sender.restartAt = time.Now()
	require.NoError(t, sender.Notify(t.Context(), core.Notification{}))
	assert.Equal(t, time.Hour, failureOf(t, sender, "crash").RetryAfter, "success starts the back-off anew")
}

func TestAHungNotifierIsEndedAndStartedAgain(t *testing.T) {
	plugins := newHost(t)
	plugins.limits.restart = core.Backoff{}
	sender := plugins.Notifier(fakeEntry)
	hung := pidOf(t, sender)

	plugins.limits.notify = 200 * time.Millisecond
	assert.Contains(t, inEnglish(failureOf(t, sender, "freeze")), "it gave no answer within")
	assert.True(t, isGone(t, hung))

	plugins.limits.notify = time.Minute
	assert.NoError(t, sender.Notify(t.Context(), core.Notification{}))
}

func TestANotifierThatCannotStartKeepsItsNotices(t *testing.T) {
	failure := failureOf(t, newHost(t).Notifier(config.Notifier{Plugin: core.Plugin{Path: "/no/such/plugin"}}), "")
	assert.Contains(t, inEnglish(failure.Unreachable), "there is no file")
	assert.False(t, failure.Rejected)
}
