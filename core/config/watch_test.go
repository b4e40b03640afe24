package config

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWatchFollowsEveryWayOfSaving(t *testing.T) {
	path := folderWith(t, "config.yaml", "max_parallel: 1", "prompts/brief.md", "old")
	first, err := Load(path, Options{})
	require.NoError(t, err)
	live := NewLive(first)
	var watching sync.WaitGroup
	t.Cleanup(watching.Wait)
	watching.Go(func() {
		Watch(t.Context(), live, func() {
			if next, err := Load(path, Options{}); err == nil {
				live.Replace(next)
			}
		})
	})
	// A save is repeated, because the watch on its folder may not have begun.
	saveUntil := func(save func() error, inForce func(*Config) bool) {
		t.Helper()
		require.Eventually(t, func() bool {
			return inForce(live.Current()) || !assert.NoError(t, save())
		}, time.Minute, 2*settleTime)
	}
	write := func(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }

	saveUntil(func() error { return write(path, "max_parallel: 2") }, func(c *Config) bool { return c.MaxParallel == 2 })
	saveUntil(func() error {
		assert.NoError(t, write(path+".new", "brief: prompts/brief.md"))
		return os.Rename(path+".new", path)
	}, func(c *Config) bool { return c.Brief == "old" })
	saveUntil(func() error {
		return write(filepath.Join(filepath.Dir(path), "prompts", "brief.md"), "new")
	}, func(c *Config) bool { return c.Brief == "new" })
}

func TestASaveBeforeTheWatchBeganIsNotLost(t *testing.T) {
	path := folderWith(t, "config.yaml", "max_parallel: 1")
	first, err := Load(path, Options{})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("max_parallel: 2"), 0o600))

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	Watch(ctx, NewLive(first), stop)
	assert.ErrorIs(t, ctx.Err(), context.Canceled)
}
