package core_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func instant(t *testing.T, zone, text string) time.Time {
	t.Helper()
	location, err := time.LoadLocation(zone)
	require.NoError(t, err)
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return at.In(location)
}

func TestATimeOfDayComesOnceOnDaylightSavingNights(t *testing.T) {
	const halfPastTwo core.TimeOfDay = 2*60 + 30
	for _, c := range []struct{ zone, after, want string }{
		{"Europe/Rome", "2027-03-27T12:00:00+01:00", "2027-03-28T03:30:00+02:00"},
		{"Europe/Rome", "2027-10-30T12:00:00+02:00", "2027-10-31T02:30:00+02:00"},
		{"Europe/Rome", "2027-10-31T02:30:00+02:00", "2027-11-01T02:30:00+01:00"},
		{"Europe/Rome", "2027-10-31T02:10:00+01:00", "2027-11-01T02:30:00+01:00"},
		{"America/New_York", "2027-03-13T12:00:00-05:00", "2027-03-14T03:30:00-04:00"},
		{"America/New_York", "2027-11-06T12:00:00-04:00", "2027-11-07T02:30:00-05:00"},
	} {
		assert.Equal(t, c.want, halfPastTwo.Next(instant(t, c.zone, c.after)).Format(time.RFC3339), c)
	}
}

func TestHoursMayCrossMidnight(t *testing.T) {
	night, day := core.Hours{From: 22 * 60, To: 7 * 60}, core.Hours{From: 7 * 60, To: 22 * 60}
	cases := map[string]bool{"21:59": false, "22:00": true, "00:00": true, "06:59": true, "07:00": false}
	for clock, isNight := range cases {
		at := instant(t, "Europe/Rome", "2027-01-05T"+clock+":00+01:00")
		assert.Equal(t, isNight, night.Contains(at), clock)
		assert.Equal(t, !isNight, day.Contains(at), clock)
		assert.False(t, core.Hours{}.Contains(at))
	}
}
