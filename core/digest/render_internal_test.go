package digest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

func TestAReportGoesWithoutAPictureThatCannotBeDrawn(t *testing.T) {
	morning := time.Date(2027, 3, 9, 8, 0, 0, 0, time.UTC)
	timeline := core.Timeline{Period: core.Period{From: morning, To: morning}, Rows: []core.Row{{Job: "backup"}}}
	text := core.Message{Blocks: []core.Block{core.TextBlock(core.Heading, "Morning report")}}
	printer := locales.For(core.Preferences{})
	assert.Len(t, withPicture(text, timeline, printer, time.UTC).Files, 1)

	// No known night makes the drawing fail, but the lack of a time zone makes it panic.
	message := withPicture(text, timeline, printer, nil)
	assert.Empty(t, message.Files)
	assert.Regexp(t, `(?s)^Morning report.*The picture could not be drawn: panic`, message.Text())
}
