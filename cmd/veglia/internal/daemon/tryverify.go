package daemon

import (
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
)

// TryVerify is the runner's TryVerify for a config's first job, with no daemon. The data folder must be one that
// nothing else uses.
func TryVerify(
	ctx context.Context, cfg *config.Config, environ []string, limit time.Duration,
) (core.Verification, error) {
	m, err := newMachine(config.NewLive(cfg), trouble.New(clock.New(), cfg.Mask), environ, func(core.Update) {})
	if err != nil {
		return core.Verification{}, err
	}
	defer m.close()
	defer m.runner.Close()
	return m.runner.TryVerify(ctx, cfg.Jobs[0], limit)
}
