package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

func between(from, to float64) core.Period {
	at := func(hour float64) time.Time {
		return time.Date(2027, 3, 9, 0, 0, 0, 0, time.UTC).Add(time.Duration(hour * float64(time.Hour)))
	}
	return core.Period{From: at(from), To: at(to)}
}

func drawn(tb testing.TB, timeline core.Timeline) image.Image {
	tb.Helper()
	data, err := Draw(timeline, locales.For(core.Preferences{Zone: time.UTC}), time.UTC)
	require.NoError(tb, err)
	decoded, err := png.Decode(bytes.NewReader(data))
	require.NoError(tb, err)
	return decoded
}

func oneRun(period core.Period, status core.RunStatus) core.Timeline {
	row := core.Row{Job: "job", Bars: []core.Bar{{Period: period, Status: status}}}
	return core.Timeline{Period: between(0, 8), Rows: []core.Row{row}}
}

func TestOutcomesDifferInBlackAndWhite(t *testing.T) {
	seen := map[string]string{}
	for _, style := range statusStyles() {
		picture := drawn(t, oneRun(between(2, 2.1), style.statuses[0]))
		var dark []bool
		for y := axisHeight; y < axisHeight+tallRow; y++ {
			for x := range width {
				dark = append(dark, color.GrayModel.Convert(picture.At(x, y)).(color.Gray).Y < 180)
			}
		}
		assert.Empty(t, seen[fmt.Sprint(dark)], "%s looks the same", style.name)
		seen[fmt.Sprint(dark)] = style.name
	}
}

func TestRunsWaitsAndQuietHoursAreWhereTheirTimesAre(t *testing.T) {
	timeline := oneRun(between(1, 3), core.RunDone)
	timeline.Quiet, timeline.Rows[0].Waits = core.Hours{From: 22 * 60, To: 6 * 60}, []core.Period{between(2, 3)}
	picture := drawn(t, timeline)
	pen, err := newPen(textSize)
	require.NoError(t, err)
	c := newChart(timeline, locales.Printer{}, time.UTC, pen)
	at := func(hour float64) color.Color {
		return picture.At(int(c.x(between(hour, hour).From)), axisHeight+tallRow/2)
	}
	assert.Equal(t, doneColour, at(1.5))
	assert.Contains(t, []color.Color{waitColour, textColour}, at(2.5))
	assert.Equal(t, quietColour, at(5.5))
	assert.Equal(t, backgroundColour, at(6.5))
}

func crowded(jobs int, night core.Period) core.Timeline {
	timeline := core.Timeline{Period: night}
	for i := range jobs {
		name := fmt.Sprint("a-very-long-name-for-a-nightly-job-日本-", i)
		bar := core.Bar{Period: night, Status: core.RunFailed}
		timeline.Rows = append(timeline.Rows, core.Row{Job: name, Bars: []core.Bar{bar}})
	}
	return timeline
}

func TestAnyNightFitsAPhone(t *testing.T) {
	for _, timeline := range []core.Timeline{
		crowded(1, between(3, 3)), crowded(7, between(3, 2)), crowded(40, between(-30, 6)),
	} {
		size := drawn(t, timeline).Bounds().Size()
		assert.Less(t, size.Y, 2*size.X)
		assert.Less(t, size.X, 6*size.Y)
	}
}

func BenchmarkFortyJobs(b *testing.B) {
	for b.Loop() {
		_, err := Draw(crowded(40, between(0, 8)), locales.For(core.Preferences{}), time.UTC)
		require.NoError(b, err)
	}
}
