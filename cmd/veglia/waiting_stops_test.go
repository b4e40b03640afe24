//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

const nightlyDeploy = "\njobs:\n  deploy: {schedule: daily 02:00, catch_up: true, run: [touch deployed]}\n"

// startListening returns once the daemon has answered in the chat.
func startListening(night *nighttest.Night, chat transporttest.Fake, at time.Time) {
	night.StartAt(at)
	chat.Owner().Type("/status")
	chat.Base().WaitMessage("on watch")
}

func TestAStopThatWaitedWinsAgainstADueSlot(t *testing.T) {
	t.Parallel()
	evening, due := nighttest.At("2024-03-01 23:00"), nighttest.At("2024-03-02 02:00").Add(time.Second)
	absences := map[string]func(night *nighttest.Night, chat *transporttest.Service, meanwhile func()){
		"down": func(night *nighttest.Night, _ *transporttest.Service, meanwhile func()) {
			night.Daemon().Stop()
			meanwhile()
			night.StartAt(due)
		},
		"asleep": func(night *nighttest.Night, chat *transporttest.Service, meanwhile func()) {
			chat.SilenceConnections()
			meanwhile()
			night.SetClock(due)
		},
	}
	for absence, beAway := range absences {
		for _, command := range []string{"pause", "stopall"} {
			t.Run(absence+"/"+command, func(t *testing.T) {
				t.Parallel()
				inEachChat(t, func(t *testing.T, chat transporttest.Fake) {
					night := nighttest.New(t, chat.YAML()+nightlyDeploy)
					startListening(night, chat, evening)
					beAway(night, chat.Base(), func() {
						// The chat is slower than the schedule, as a real one is.
						chat.Base().SetDelay(100 * time.Millisecond)
						chat.Owner().Type("/" + command)
					})
					assert.Contains(t, night.WaitRuns("deploy", core.RunSkipped)[0].Reason, "paused")
					assert.NoFileExists(t, night.Path("deployed"))
				})
			})
		}
	}
}

func TestAChatThatCannotBeReadDelaysWorkOnlyForAWhileAndTheOwnerIsTold(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+nightlyDeploy)
	startListening(night, chat, nighttest.At("2024-03-01 23:00"))
	chat.SetOutage(true)
	due := nighttest.At("2024-03-02 02:00")
	night.PassTime(due, "the run", func() bool { return len(night.Runs("deploy")) > 0 })
	assert.GreaterOrEqual(t, night.Now().Sub(due), 30*time.Second)
	night.WaitRuns("deploy", core.RunDone)
	assert.Contains(t, strings.Join(night.Status().Troubles, "\n"), "could not read telegram")

	chat.SetOutage(false)
	assert.Contains(t, night.Veglia("report", "--now"), "could not read telegram")
}

func TestATapMadeInTimeCountsAfterAShortSleep(t *testing.T) {
	t.Parallel()
	inEachChat(t, func(t *testing.T, chat transporttest.Fake) {
		night := nighttest.New(t, chat.YAML()+fixerJob)
		startListening(night, chat, time.Now())
		answer := runFixer(night).Try(nighttest.Bash("make test"))
		card := chat.Base().WaitMessage("make test")
		night.SetClock(night.WaitPending(1)[0].Deadline.Add(-20 * time.Second))
		chat.Owner().Type("/jobs")
		chat.Base().WaitMessage("Jobs")
		chat.WaitListening()

		chat.Base().SilenceConnections()
		chat.Owner().Tap(card, "Allow")
		night.SetClock(night.Now().Add(30 * time.Second))
		assert.True(t, answer.Wait().Allowed)
	})
}

func TestStopAllReachesADaemonWhoseFilesAreGone(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(*nighttest.Night) error{
		"config":       func(n *nighttest.Night) error { return os.Remove(n.Path("config.yaml")) },
		"empty config": func(n *nighttest.Night) error { return os.Truncate(n.Path("config.yaml"), 0) },
		"socket":       func(n *nighttest.Night) error { return os.Remove(n.SocketPath()) },
		"everything": func(n *nighttest.Night) error {
			for _, path := range []string{filepath.Dir(n.SocketPath()), n.Path("data"), n.Path("config.yaml")} {
				if err := os.RemoveAll(path); err != nil {
					return err
				}
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			night := nighttest.New(t, stubbornJobs)
			night.Start()
			isGone := runStubborn(t, night)
			require.NoError(t, damage(night))

			output, status := night.Try("stopall")
			assert.True(t, isGone(), output)
			if name == "everything" {
				assert.Regexp(t, "told to stop|Stopped", output)
				night.Daemon().Stop()
				return
			}
			assert.Zero(t, status, output)
			night.Eventually("the socket", func() bool { return night.Client().IsListening(t.Context()) })
			assert.True(t, night.Status().Paused)
		})
	}
}
