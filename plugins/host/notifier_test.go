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

var pigeonEntry = config.Notifier{Plugin: core.Plugin{Name: "bird", Type: "pigeon", Settings: []byte(`{"loft":"a"}`)}}

const notSent = "Plugin bird: it could not send: "

func pidOf(t *testing.T, bird core.Notifier) string {
	t.Helper()
	pid, found := strings.CutPrefix(inEnglish(bird.Notify(t.Context(), core.Notification{Title: "pid"})), notSent)
	require.True(t, found, pid)
	return pid
}

func failureOf(t *testing.T, bird core.Notifier, title string) *core.SendError {
	t.Helper()
	failure, found := errors.AsType[*core.SendError](bird.Notify(t.Context(), core.Notification{Title: title}))
	require.True(t, found, title)
	return failure
}

func TestANotifiersAnswersReachTheOutbox(t *testing.T) {
	bird := newHost(t).Notifier(pigeonEntry)
	require.NoError(t, bird.Notify(t.Context(), core.Notification{Files: []core.File{{Data: make([]byte, 10<<20)}}}))

	err := bird.Notify(t.Context(), core.Notification{
		Key: "k", Kind: core.ReportNotice, At: time.Unix(1_800_000_000, 0), Job: "j", Title: "mirror", Text: "t\xff", HTML: "h",
		Files: []core.File{{Name: "f", Data: []byte{1}}}, Silent: true,
	})
	assert.Equal(t, notSent+`{"loft":"a"} {k report 2027-01-15 08:00:00 +0000 UTC j mirror t`+"\uFFFD h [{f [1]}] true}", inEnglish(err))
	assert.NotErrorAs(t, err, new(*core.SendError), "a plain error is simply tried again")

	assert.True(t, failureOf(t, bird, "rejected").Rejected)
	assert.Equal(t, time.Minute, failureOf(t, bird, "later").RetryAfter)
	assert.Equal(t, notSent+"wrong [secret]", inEnglish(failureOf(t, bird, "misconfigured").Unreachable))

	tooLarge, _ := errors.AsType[*core.SendError](bird.Notify(t.Context(), core.Notification{Files: []core.File{{Data: make([]byte, 65<<20)}}}))
	assert.True(t, tooLarge.Rejected)
}

func TestANotifierRunsOnlyWhileItIsNeeded(t *testing.T) {
	plugins := newHost(t)
	plugins.limits.idle = time.Hour
	bird := plugins.Notifier(pigeonEntry)
	_, anyRunning := plugins.tracker.RunOf(1 << 30)
	require.False(t, anyRunning)

	first := pidOf(t, bird)
	plugins.limits.idle = time.Millisecond
	assert.Equal(t, first, pidOf(t, bird), "one process serves a burst")
	require.Eventually(t, func() bool { return isGone(t, first) }, time.Minute, 5*time.Millisecond)
	assert.NotEqual(t, first, pidOf(t, bird))
}

func TestANotifierKilledWhileIdleCostsNoTry(t *testing.T) {
	bird := newHost(t).Notifier(pigeonEntry)
	pid, err := strconv.Atoi(pidOf(t, bird))
	require.NoError(t, err)
	tree := bird.(*notifier).running.launched.tree
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	<-tree.Done()
	assert.NoError(t, bird.Notify(t.Context(), core.Notification{}))
}

func TestACrashingNotifierIsRestartedWithBackOff(t *testing.T) {
	plugins := newHost(t)
	plugins.limits.firstRest, plugins.limits.longestRest = time.Hour, 3*time.Hour
	bird := plugins.Notifier(pigeonEntry).(*notifier)

	first := failureOf(t, bird, "crash")
	assert.Equal(t, "Plugin bird: it ended unexpectedly (exit status 7).", inEnglish(first))
	assert.Equal(t, time.Hour, first.RetryAfter)
	assert.InDelta(t, time.Hour, failureOf(t, bird, "would be sent").RetryAfter, float64(time.Minute), "it rests")

	for _, rest := range []time.Duration{2 * time.Hour, 3 * time.Hour} {
		bird.restsUntil = time.Now()
		assert.Contains(t, inEnglish(failureOf(t, bird, "crash").Unreachable), "exit status 7", "the owner hears of a repeat")
		assert.WithinDuration(t, time.Now().Add(rest), bird.restsUntil, time.Minute)
	}

	bird.restsUntil = time.Now()
	require.NoError(t, bird.Notify(t.Context(), core.Notification{}))
	assert.Equal(t, time.Hour, failureOf(t, bird, "crash").RetryAfter, "success starts the back-off anew")
}

func TestAHungNotifierIsEndedAndStartedAgain(t *testing.T) {
	plugins := newHost(t)
	plugins.limits.firstRest = 0
	bird := plugins.Notifier(pigeonEntry)
	hung := pidOf(t, bird)

	plugins.limits.notify = 200 * time.Millisecond
	assert.Contains(t, inEnglish(failureOf(t, bird, "freeze")), "it gave no answer within")
	assert.True(t, isGone(t, hung))

	plugins.limits.notify = time.Minute
	assert.NoError(t, bird.Notify(t.Context(), core.Notification{}))
}

func TestANotifierThatCannotStartKeepsItsNotices(t *testing.T) {
	failure := failureOf(t, newHost(t).Notifier(config.Notifier{Plugin: core.Plugin{Path: "/no/such/plugin"}}), "")
	assert.Contains(t, inEnglish(failure.Unreachable), "there is no file")
	assert.False(t, failure.Rejected)
}
