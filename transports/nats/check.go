package nats

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// Check logs in once and sends nothing. Its error is a core.Phrase that names the fix.
func Check(ctx context.Context, server config.NATS) error {
	err := connect(ctx, server, nil, func(_ context.Context, c *connection) error {
		if enabled, _ := c.ConnectedServerJetStream(); !enabled {
			return jetstream.ErrJetStreamNotEnabled
		}
		return nil
	})
	if err != nil {
		return core.Say("nats.server_away").Because(err)
	}
	return nil
}
