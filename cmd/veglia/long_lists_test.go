package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestALongListHasEachRecordOnceAndInOrder(t *testing.T) {
	t.Parallel()
	const runs = 200
	night := nighttest.New(t, "jobs: {job0: {dir: app, prompt: Work.}, job1: {dir: app, prompt: Work.}}")
	store, err := storage.Open(night.Path("data/store"))
	require.NoError(t, err)
	storagetest.Write(t, store, func(tx *core.Tx) {
		for i := range runs {
			run := tx.AddRun(core.Run{Job: fmt.Sprint("job", i%2), Status: core.RunDone, Created: time.Now()})
			tx.Record(core.Event{Kind: core.RunEnded, At: run.Created, Job: run.Job, Run: run.ID})
		}
	})
	require.NoError(t, store.Close())
	night.Start()

	for _, c := range []struct {
		args        []string
		count, step int
	}{
		{[]string{"-n", "0"}, runs, 1}, {[]string{"-n", "120"}, 120, 1}, {[]string{"job1", "-n", "0"}, runs / 2, 2},
	} {
		var want, listed, ended []core.RunID
		for i := range c.count {
			want = append(want, core.RunID(runs-i*c.step))
		}
		for _, run := range nighttest.JSON[[]api.Run](night, append([]string{"runs"}, c.args...)...) {
			listed = append(listed, run.ID)
		}
		for _, event := range nighttest.JSON[[]api.Event](night, append([]string{"journal"}, c.args...)...) {
			ended = append(ended, event.Run)
		}
		assert.Equal(t, want, listed, c.args)
		assert.Equal(t, want, ended, c.args)
	}
}
