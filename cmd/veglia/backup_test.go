package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
)

func TestABackupOfARunningDaemonBringsEverythingBack(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, `jobs: {greet: {dir: app, run: [echo good evening]}}`)
	night.Start()
	night.Veglia("run", "greet")
	before := night.WaitRuns("greet", core.RunDone)
	night.Veglia("mail", "send", "desk", "unread")
	night.Veglia("pause")
	night.Veglia("backup", "saved.zip")

	output, status := night.Try("restore", "saved.zip")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "The daemon is running")
	night.Daemon().Stop()
	require.NoError(t, os.RemoveAll(night.Path("data")))
	night.Veglia("restore", "saved.zip")

	night.Start()
	assert.Equal(t, before, night.Runs("greet"))
	assert.Contains(t, night.Veglia("logs", "1"), "good evening")
	assert.Contains(t, night.Veglia("mail", "read", "desk"), "unread")
	assert.True(t, night.Status().Paused)
}

func TestBackupAndRestoreDestroyNothing(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "")
	night.Start()
	night.Veglia("pause")
	night.Daemon().Stop()

	_, status := night.Try("backup", "app/README.md")
	assert.Equal(t, 1, status)
	assert.Equal(t, "An app.\n", night.ReadFile("app/README.md"))

	night.Veglia("backup", "saved.zip")
	whole := night.ReadFile("saved.zip")
	night.WriteFile("cut.zip", whole[:len(whole)/2])
	night.WriteFile("damaged.zip", whole[:60]+"????"+whole[64:])
	for _, name := range []string{"cut.zip", "damaged.zip", "absent.zip"} {
		_, status = night.Try("restore", name)
		assert.Equal(t, 1, status, name)
	}
	night.Start()
	assert.True(t, night.Status().Paused)
	night.Daemon().Stop()

	kept := nighttest.JSON[struct{ Kept string }](night, "restore", "saved.zip").Kept
	assert.FileExists(t, kept+"/store/MANIFEST")
}

func TestACommandOfARunListMayTakeABackup(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "jobs: {save: {dir: app, run: ['"+nighttest.Binary(t)+" backup nightly.zip']}}")
	night.Start()
	night.Veglia("run", "save")
	night.WaitRuns("save", core.RunDone)
	assert.FileExists(t, night.Path("app/nightly.zip"))
}
