package scheduler_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scheduler"
)

func zoneNamed(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	require.NoError(t, err)
	return zone
}

func TestSlots(t *testing.T) {
	const (
		saturday = "2027-01-02T12:00:00+01:00"
		// These are shortly before the clocks change.
		spring = "2027-03-28T01:30:00+01:00"
		autumn = "2027-10-31T01:30:00+02:00"
	)
	for _, c := range []struct {
		text, from string
		want       []string
	}{
		{"daily 20:00", saturday, []string{"01-02 20:00+01", "01-03 20:00+01"}},
		{"  Daily  at 8 PM ", saturday, []string{"01-02 20:00+01"}},
		{"every day 12:00", saturday, []string{"01-03 12:00+01"}},
		{"daily 20:00, 8:00", saturday, []string{"01-02 20:00+01", "01-03 08:00+01"}},
		{"weekdays 9:00", saturday, []string{"01-04 09:00+01", "01-05 09:00+01"}},
		{"weekends 13:00", saturday, []string{"01-02 13:00+01", "01-03 13:00+01", "01-09 13:00+01"}},
		{"mon,thu 20:00", saturday, []string{"01-04 20:00+01", "01-07 20:00+01", "01-11 20:00+01"}},
		{"Mondays and Thurs at 20:00", saturday, []string{"01-04 20:00+01", "01-07 20:00+01"}},
		{"sun-mon 1:00", saturday, []string{"01-03 01:00+01", "01-04 01:00+01", "01-10 01:00+01"}},
		{"every 3 days 20:00", saturday, []string{"01-03 20:00+01", "01-06 20:00+01"}},
		{"every 3 days 20:00", "2027-01-05T00:00:00Z", []string{"01-06 20:00+01"}},
		{"every 3 days", saturday, []string{"01-03 00:00+01", "01-06 00:00+01"}},
		{"every 20m", "2027-01-02T12:07:13+01:00", []string{"01-02 12:20+01", "01-02 12:40+01"}},
		{"every 20m", "2020-01-02T12:07:13+01:00", []string{"01-02 12:20+01"}},
		{"every 6 hours", saturday, []string{"01-02 18:00+01", "01-03 00:00+01"}},
		{"2027-03-01 09:00", saturday, []string{"03-01 09:00+01", "never"}},
		{"2027-03-01T09:00:00", saturday, []string{"03-01 09:00+01"}},
		{"0 2 * * 5", saturday, []string{"01-08 02:00+01", "01-15 02:00+01"}},
		{"0 2 * * 7", saturday, []string{"01-03 02:00+01"}},
		{"0 2 5 * FRI", saturday, []string{"01-05 02:00+01", "01-08 02:00+01"}},
		{"0 2 */2 * fri", saturday, []string{"01-15 02:00+01", "01-29 02:00+01"}},
		{"0 0 29 2 *", saturday, []string{"02-29 00:00+01", "02-29 00:00+01"}},
		{"*/30 * * * mon", saturday, []string{"01-04 00:00+01", "01-04 00:30+01"}},

		{"daily 02:30", spring, []string{"03-28 03:30+02", "03-29 02:30+02"}},
		{"daily 02:30", autumn, []string{"10-31 02:30+02", "11-01 02:30+01"}},
		{"daily 02:30", "2027-10-31T02:10:00+01:00", []string{"11-01 02:30+01"}},
		{"30 2 * * *", spring, []string{"03-28 03:30+02", "03-29 02:30+02"}},
		{"30 2 * * *", autumn, []string{"10-31 02:30+02", "11-01 02:30+01"}},
		{"2027-10-31 02:30", autumn, []string{"10-31 02:30+02", "never"}},
		{"daily 2:30, 3:15, 3:30", spring, []string{"03-28 03:15+02", "03-28 03:30+02", "03-29 02:30+02"}},
		{"45 * * * *", autumn, []string{"10-31 01:45+02", "10-31 02:45+02", "10-31 02:45+01", "10-31 03:45+01"}},
		{"45 * * * *", spring, []string{"03-28 01:45+01", "03-28 03:45+02", "03-28 04:45+02"}},
		{"every 1h", autumn, []string{"10-31 02:00+02", "10-31 02:00+01", "10-31 03:00+01"}},
	} {
		schedule, err := scheduler.Parse(c.text, zoneNamed(t, "Europe/Rome"))
		require.NoError(t, err, c.text)
		at, err := time.Parse(time.RFC3339, c.from)
		require.NoError(t, err)
		var got []string
		for range c.want {
			at = schedule.Next(at)
			if at.IsZero() {
				got = append(got, "never")
			} else {
				got = append(got, at.Format("01-02 15:04-07"))
			}
		}
		assert.Equal(t, c.want, got, "%s from %s", c.text, c.from)
	}
}

func TestADailyJobFiresOnceADayInAnyZone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Clocks change at midnight in Santiago and Havana, before it in Nuuk, and by 30 minutes and
	// two hours in the last two.
	for _, name := range []string{
		"Europe/Rome", "America/Santiago", "America/Havana", "America/Nuuk", "Australia/Lord_Howe", "Antarctica/Troll",
	} {
		zone := zoneNamed(t, name)
		for _, hour := range []int{23, 0, 1, 2, 3} {
			text := fmt.Sprintf("daily %d:%02d", hour, random.IntN(60))
			schedule, err := scheduler.Parse(text, zone)
			require.NoError(t, err)
			slots, end := 0, time.Date(2028, 1, 1, 12, 0, 0, 0, zone)
			for at := schedule.Next(end.AddDate(-1, 0, 0)); at.Before(end); slots++ {
				next := schedule.Next(at)
				require.InDelta(t, 24, next.Sub(at).Hours(), 2, "%s in %s after %s", text, name, at)
				between := at.Add(time.Duration(random.Int64N(int64(next.Sub(at)))))
				require.Equal(t, next, schedule.Next(between), "%s in %s after %s", text, name, between)
				at = next
			}
			assert.Equal(t, 365, slots, "%s in %s", text, name)
		}
	}
}

func TestWrongSchedulesNameTheirFault(t *testing.T) {
	for text, id := range map[string]string{
		"":                 "unknown",
		"daily":            "unknown",
		"dialy 20:00":      "unknown",
		"20:00":            "unknown",
		"every 20":         "unknown",
		"TZ=UTC":           "unknown",
		"daily 25:00":      "bad_time",
		"every 0m":         "too_often",
		"every 0 days":     "too_often",
		"2027-02-30 09:00": "bad_date",
		"0 2 * *":          "bad_cron",
		"61 2 * * *":       "bad_cron",
		"0 0 30 2 *":       "never",
	} {
		_, err := scheduler.Parse(text, time.UTC)
		assert.ErrorIs(t, err, core.Say("schedule."+id), text)
	}
}

func TestTimesAndDurationsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"7:30": "07:30", "07:30:00": "07:30", "7.30": "07:30", "7h30": "07:30", "7h": "07:00", "7": "07:00",
		"7:30 PM": "19:30", "12am": "00:00", "12pm": "12:00",
	} {
		got, err := scheduler.ParseTimeOfDay(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.String(), text)
	}
	for _, text := range []string{"", "24:00", "7:60", "7:3", "730", "13pm", "0am", "-1:00"} {
		_, err := scheduler.ParseTimeOfDay(text)
		assert.Error(t, err, text)
	}
	for _, text := range []string{"90m", "1h30m", "1h30", "1 h 30 min", "1.5 Hours", "1,5h", "5400s"} {
		got, err := scheduler.ParseDuration(text)
		require.NoError(t, err, text)
		assert.Equal(t, 90*time.Minute, got, text)
	}
	for _, text := range []string{"", "30", "-5m", "5 months", "1,500s", "m", "999999999d", "1m30"} {
		_, err := scheduler.ParseDuration(text)
		assert.Error(t, err, text)
	}
}

func FuzzParseSchedule(f *testing.F) {
	for _, seed := range []string{
		"daily 20:00", "mon-fri,sun 2:30", "every 3 days 1:00", "every 20m", "2027-03-01 09:00", "*/5 1-3 1,15 * mon",
	} {
		f.Add(seed)
	}
	zone := zoneNamed(f, "America/Santiago")
	f.Fuzz(func(t *testing.T, text string) {
		if schedule, err := scheduler.Parse(text, zone); err == nil {
			from := time.Date(2027, 9, 4, 23, 30, 0, 0, zone)
			next := schedule.Next(from)
			assert.True(t, next.IsZero() || next.After(from))
		}
	})
}

func BenchmarkNext(b *testing.B) {
	for _, text := range []string{"daily 02:30", "every 20m", "*/5 9-17 * * 1-5"} {
		schedule, err := scheduler.Parse(text, zoneNamed(b, "Europe/Rome"))
		require.NoError(b, err)
		b.Run(text, func(b *testing.B) {
			for from := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC); b.Loop(); {
				schedule.Next(from)
			}
		})
	}
}
