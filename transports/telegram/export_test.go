package telegram

import "github.com/veglia-bot/veglia/core"

// SetClock must come before Listen.
func (t *Transport) SetClock(clock core.Clock) { t.clock = clock }
