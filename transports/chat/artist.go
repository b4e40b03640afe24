package chat

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// NewArtist draws notices for the outbox.
func NewArtist(live *config.Live, clock core.Clock) core.Artist {
	return cards.Artist{Live: live, Clock: clock}
}
