package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/backup"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

const lintAndDeploy = `
jobs:
  lint: {dir: app, run: ["false"]}
  deploy: {dir: app, run: ["true"]}`

// changeStore opens the store of a night whose daemon does not run.
func changeStore(t *testing.T, night *nighttest.Night, change func(*storage.Store)) {
	t.Helper()
	store, err := storage.Open(night.Path("data/store"))
	require.NoError(t, err)
	change(store)
	require.NoError(t, store.Close())
}

func waitDailyBackup(night *nighttest.Night) (path string) {
	night.SetClock(night.Now().Add(time.Second))
	night.Eventually("a daily backup", func() bool {
		found, _ := filepath.Glob(night.Path("data/backups/daily-*.zip"))
		path = strings.Join(found, "")
		return len(found) == 1
	})
	return path
}

func TestADamagedStoreIsToldOnceAndItsDailyBackupKeepsTheStop(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+lintAndDeploy)
	night.Start()
	night.Veglia("run", "deploy")
	night.WaitRuns("deploy", core.RunDone)
	night.Daemon().Stop()
	// On a slow machine, the first backup can be from before the run.
	require.NoError(t, os.RemoveAll(night.Path("data/backups")))
	night.StartAt(time.Now())
	daily := waitDailyBackup(night)
	night.Veglia("stopall")
	night.Daemon().Kill()
	require.NoError(t, os.Remove(night.Path("data/store/MANIFEST")))

	earlier := len(chat.Messages())
	for range 3 {
		output, status := night.Try("serve")
		assert.Equal(t, 1, status)
		assert.Contains(t, output, "veglia restore "+daily)
	}
	chat.WaitMessage("cannot start", "MANIFEST is missing", "veglia restore")
	assert.Len(t, chat.Messages(), earlier+1)

	assert.Contains(t, night.Veglia("restore", daily), "stays paused")
	night.Start()
	assert.True(t, night.Status().Paused)
	assert.Len(t, night.Runs("deploy"), 1)
	night.Veglia("logs", "1")
	report := night.Veglia("report", "--now")
	assert.Contains(t, report, "The store was put back")
	assert.Contains(t, report, ": 1 problem")
}

func TestAMissingStoreIsToldToAPairedOwnerAndCanBeStartedAfresh(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML())
	changeStore(t, night, func(store *storage.Store) {
		storagetest.Write(t, store, func(tx *core.Tx) {
			tx.PairedOwners().Put(core.Owner{Service: "telegram", User: chat.Stranger().ID(), Paired: time.Now()})
		})
	})
	night.Start()
	chat.Stranger().Type("/help")
	chat.WaitMessage("/today")
	night.Daemon().Stop()
	require.NoError(t, os.RemoveAll(night.Path("data/store")))
	require.NoError(t, os.RemoveAll(night.Path("data/backups")))

	output, status := night.Try("serve")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "veglia restore --empty")
	assert.NoDirExists(t, night.Path("data/store"))
	assert.Equal(t, 2, strings.Count(chat.Transcript(), "cannot start"), "one message for each owner")

	night.Veglia("restore", "--empty")
	night.Start()
	assert.Contains(t, night.Veglia("owners"), chat.Stranger().ID())
}

func TestAnyOtherReasonNotToStartReachesTheChat(t *testing.T) {
	t.Parallel()
	chat := discordtest.New(t)
	night := nighttest.New(t, chat.YAML())
	night.WriteFile("data", "a file in the place of the folder")
	for range 2 {
		_, status := night.Try("serve")
		assert.Equal(t, 1, status)
	}
	chat.WaitMessage("cannot start", "data folder")
	assert.Len(t, chat.Messages(), 1)
}

func TestNoOldButtonActsOnSomethingElse(t *testing.T) {
	t.Parallel()
	for name, replace := range map[string]func(*testing.T, *nighttest.Night){
		"restored": func(_ *testing.T, night *nighttest.Night) { night.Veglia("restore", "saved.zip") },
		"restored on another machine": func(t *testing.T, night *nighttest.Night) {
			require.NoError(t, os.RemoveAll(night.Path("data")))
			night.Veglia("restore", "saved.zip")
		},
		"a new data folder": func(t *testing.T, night *nighttest.Night) {
			require.NoError(t, os.RemoveAll(night.Path("data")))
		},
		"an older copy put back by hand": func(t *testing.T, night *nighttest.Night) {
			require.NoError(t, os.RemoveAll(night.Path("data/store")))
			require.NoError(t, os.Rename(night.Path("copy"), night.Path("data/store")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chat := telegramtest.New(t)
			night := nighttest.New(t, chat.YAML()+lintAndDeploy)
			night.Start().Stop()
			night.Veglia("backup", "saved.zip")
			require.NoError(t, os.CopyFS(night.Path("copy"), os.DirFS(night.Path("data/store"))))
			night.Start()
			chat.Owner().Type("/run lint")
			failed := chat.WaitMessage("lint", "failed")
			night.Daemon().Stop()

			replace(t, night)
			night.Start()
			night.Veglia("run", "deploy")
			deploy := night.WaitRuns("deploy", core.RunDone)[0]
			assert.Contains(t, chat.WaitAnswer(chat.Owner().Tap(failed, "Run again")), "from before the store")
			assert.Len(t, night.Runs(""), 1)
			assert.Equal(t, name == "a new data folder", deploy.ID == 1, "the number is %d", deploy.ID)
		})
	}
}

func TestACommandFromBeforeARestoreIsNotCarriedOut(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+lintAndDeploy)
	chat.Owner().Type("/run deploy")
	restored := time.Now().Add(2 * time.Second)
	_, err := backup.StartEmpty(&config.Config{DataDir: night.Path("data")}, restored)
	require.NoError(t, err)
	night.StartAt(restored)
	chat.WaitMessage("deploy", "from before the store was restored")
	assert.Empty(t, night.Runs(""))
}

func TestTheButtonsOfAnEarlierReleaseWorkWhileItsStoreLives(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+fixtureJobs)
	chat.RenumberUpdates(600_000) // The fixture's inbox has the fake's first number.
	storagetest.Unpack(t, storeFixture(1), night.Path("data/store"))
	night.StartAt(nighttest.At("2027-03-02 07:35"))
	night.Veglia("resume", "backup")
	untagged := core.Press{Verb: core.PressRunAgain, Target: night.Runs("backup")[0].ID.String()}
	chat.User(telegramtest.OwnerID).TapData(chat.WaitMessage("Still undelivered"), untagged.String())
	night.WaitRuns("backup", core.RunFailed, core.RunFailed)
}

func TestTheUnfinishedRunsOfABackupAreNotRunAgain(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, `
max_parallel: 1
jobs:
  fixer: {agent: fake, dir: app, prompt: Fix.}
  deploy: {agent: fake, dir: app, prompt: Deploy.}`)
	night.Start()
	night.Veglia("run", "fixer")
	night.NextAgent("Fix.")
	night.Veglia("run", "deploy")
	night.Veglia("backup", "saved.zip")
	night.Daemon().Stop()

	night.Veglia("restore", "saved.zip")
	night.Start()
	assert.Equal(t, []core.RunStatus{core.RunStopped, core.RunStopped}, night.Statuses(""))
}

func TestADamagedRecordIsSteppedOverAndSaid(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, lintAndDeploy)
	night.Start()
	night.Veglia("run", "deploy")
	night.WaitRuns("deploy", core.RunDone)
	night.Veglia("run", "lint")
	night.WaitRuns("lint", core.RunFailed)
	night.Daemon().Stop()
	changeStore(t, night, func(store *storage.Store) {
		storagetest.Overwrite(t, store, "run/"+core.NumberKey[core.RunID](1), `{"id": 1, "jo`)
		storagetest.Overwrite(t, store, "cell/pause", "\x00")
	})
	night.Veglia("backup", "saved.zip")

	night.Start()
	report := night.Veglia("report", "--now")
	for _, want := range []string{"run/1", "everything is paused", "lint"} {
		assert.Contains(t, report, want)
	}
	assert.True(t, night.Status().Paused)
	assert.Len(t, night.Runs(""), 1)
	night.Veglia("resume")
	night.Veglia("run", "deploy")
	assert.Equal(t, core.RunID(3), night.WaitRuns("deploy", core.RunDone)[0].ID)
}

func TestDamageUnderARunningDaemonIsToldAndSIGTERMStillEndsIt(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows lets nobody cut or delete a file that is mapped")
	}
	cutTable := func(size int64) func(*nighttest.Night) error {
		return func(n *nighttest.Night) error { return os.Truncate(n.Path("data/store/000001.sst"), size) }
	}
	for name, harm := range map[string]func(*nighttest.Night) error{
		"a table cut":          cutTable(0),
		"a table's index gone": cutTable(10),
		"the store gone":       func(n *nighttest.Night) error { return os.RemoveAll(n.Path("data/store")) },
		"the folder gone":      func(n *nighttest.Night) error { return os.RemoveAll(n.Path("data")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chat := telegramtest.New(t)
			night := nighttest.New(t, chat.YAML()+"jobs: {fixer: {agent: fake, dir: app, prompt: Fix.}}")
			night.Start().Stop()
			night.StartAt(time.Now())
			// The backup would otherwise add files to a folder that is being deleted.
			waitDailyBackup(night)
			night.Veglia("run", "fixer")
			agent := night.NextAgent("Fix.")

			require.NoError(t, harm(night))
			night.SetClock(night.Now().Add(time.Second))
			chat.WaitMessage("is damaged", "veglia restore")
			chat.Stranger().Type("/stopall")
			chat.Owner().Type("/stopall")
			chat.WaitMessage("told to stop")
			agent.WaitGone()
			assert.Equal(t, 1, strings.Count(chat.Transcript(), "told to stop"))
			answered := len(chat.Messages())
			chat.Owner().Type("/status")
			night.Eventually("an answer to /status", func() bool { return len(chat.Messages()) > answered })
			assert.NotContains(t, chat.Transcript(), "store.damaged", "a message id was shown")
			assert.Equal(t, 1, night.Daemon().Stop())
			assert.NotContains(t, night.Daemon().Errors(), "daemon.slow_end")
		})
	}
}
