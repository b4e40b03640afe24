package squad

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestWhichOutputsHaveTheSameCause(t *testing.T) {
	cause := func(output string) string { return causeOf(core.Run{Summary: output}, true) }
	for _, same := range [][2]string{
		{"2027-03-01T20:00:05Z cannot connect", "2027-03-02T08:15:59.120Z cannot connect"},
		{"Mon Mar  1 08:00:05 PM CET 2027: no route", "Thu Apr  1 09:10:00 AM CEST 2027: no route"},
		{"ERROR 12:30:05 no route", "ERROR 13:00:00 no route"},
		{"timed out after 1m30.5s", "timed out after 450ms"},
		{"gave up after 1 minute", "gave up after 45 seconds"},
		{"error: 1 test has failed", "error: 404 tests have failed"},
		{"1 entry is bad, 1 process left", "12 entries are bad, 3 processes left"},
		{"only 900 MB free (97%)", "only 1.2 GB free (95%)"},
		{"cannot write /tmp/tmp.Xk3fQz/out", "cannot write /tmp/tmp.bbqRst/out"},
		{"cannot write backup_20270301.tar", "cannot write backup_20270302.tar"},
		{"bad object fe41b9c", "bad object 03aa7d1"},
		{"overloaded, request req_011CSHoEeqs5C35K2UUqR7Fy", "overloaded, request req_011CTaaaBBBcccDDDeeeFFFg"},
		{"copied a\n\x1b[31mdisk full\x1b[0m", "copied b\ndisk full"},
	} {
		assert.Equal(t, cause(same[0]), cause(same[1]), "%q", same)
	}
	for _, different := range [][2]string{
		{"disk full", "permission denied"},
		{"make: exit status 1", "make: exit status 127"},
		{"The requested URL returned error: 404", "The requested URL returned error: 500"},
		{"no such host after 3 tries", "no such list after 3 tries"},
		{"HTTP 401", "HTTP 503"},
		{"error[E0308]", "error[E0425]"},
		{"db1 is down", "db2 is down"},
		{"fatal: no remote\nGiving up.", "fatal: bad object\nGiving up."},
		{"0 errors so far\ndisk full", "0 errors so far\npermission denied"},
	} {
		assert.NotEqual(t, cause(different[0]), cause(different[1]), "%q", different)
	}
}

func TestWhichReasonsHaveTheSameCause(t *testing.T) {
	cause := func(step string, reason core.Phrase, summary string) string {
		return causeOf(core.Run{Name: step, Reason: reason, Summary: summary}, false)
	}
	late := func(window time.Duration, wait string) core.Phrase {
		return core.Say("skip.window_while").WithDuration("Window", window).WithPhrase("Wait", core.Say(wait))
	}
	first := cause("fix", late(time.Hour, "wait.place"), "I tried.")
	assert.Equal(t, first, cause("fix", late(2*time.Hour, "wait.place"), "I tried again."))
	assert.NotEqual(t, first, cause("fix", late(time.Hour, "wait.budget"), "I tried."))
	assert.NotEqual(t, first, cause("test", late(time.Hour, "wait.place"), "I tried."))
}
