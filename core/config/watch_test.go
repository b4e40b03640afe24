package config_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core/config"
)

func TestWatchFollowsEveryWayOfSaving(t *testing.T) {
	path := folderWith(t, "config.yaml", "max_parallel: 1", "prompts/brief.md", "old")
	first, err := config.Load(path, bundled.Types(), config.Options{})
	require.NoError(t, err)
	live := config.NewLive(first)
	var watching sync.WaitGroup
	t.Cleanup(watching.Wait)
	watching.Go(func() {
		config.Watch(t.Context(), live, func(next *config.Config, err error) {
			if err == nil {
				live.Replace(next)
			}
		})
	})
	// A save is repeated, because the watch on its folder may not have begun.
	saveUntil := func(save func() error, inForce func(*config.Config) bool) {
		t.Helper()
		require.Eventually(t, func() bool {
			return inForce(live.Current()) || !assert.NoError(t, save())
		}, time.Minute, 2*config.SettleTime)
	}
	write := func(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }

	saveUntil(func() error { return write(path, "max_parallel: 2") },
		func(c *config.Config) bool { return c.MaxParallel == 2 })
	saveUntil(func() error {
		assert.NoError(t, write(path+".new", "brief: prompts/brief.md"))
		return os.Rename(path+".new", path)
	}, func(c *config.Config) bool { return c.Brief == "old" })
	saveUntil(func() error {
		return write(filepath.Join(filepath.Dir(path), "prompts", "brief.md"), "new")
	}, func(c *config.Config) bool { return c.Brief == "new" })
}

func TestASaveBeforeTheWatchBeganIsNotLost(t *testing.T) {
	path := folderWith(t, "config.yaml", "max_parallel: 1")
	first, err := config.Load(path, bundled.Types(), config.Options{})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("max_parallel: 2"), 0o600))

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	config.Watch(ctx, config.NewLive(first), func(*config.Config, error) { stop() })
	assert.ErrorIs(t, ctx.Err(), context.Canceled)
}
