package locales_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

func printer(language string) locales.Printer {
	return locales.For(core.Preferences{Language: language, Zone: time.FixedZone("east", 3600)})
}

func TestDatesDurationsAndMoneyFollowTheLanguage(t *testing.T) {
	at := time.Date(2027, time.January, 2, 23, 30, 0, 0, time.UTC)
	for language, want := range map[string][]string{
		"en": {"Sun 3 Jan 00:30", "2 days 3 h", "$1,204.10"},
		"it": {"dom 3 gen 00:30", "2 giorni 3 h", "1.204,10 $"},
		"fr": {"dim. 3 janv. 00:30", "2 jours 3 h", "1\u00a0204,10 $"},
	} {
		p := printer(language)
		assert.Equal(t, want, []string{p.Moment(at), p.Duration(51*time.Hour + time.Minute), p.Money(1204.1)})
	}
}

func TestDurationsKeepTwoUnits(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0:                "0 s",
		30 * time.Minute: "30 min",
		90 * time.Minute: "1 h 30 min",
		24 * time.Hour:   "1 day",
		-time.Hour:       "0 s",
	} {
		assert.Equal(t, want, printer("en").Duration(d))
	}
}

func TestWhatWasSpentIsNeverShownAsNothing(t *testing.T) {
	p := printer("en")
	assert.Equal(t, "< $0.01", p.Cost(core.Cost{Dollars: 0.001}))
	assert.Equal(t, "1,100 tokens", p.Cost(core.Cost{Unpriced: 1100}))
	assert.Equal(t, "about $2.00 + 5 tokens", p.Cost(core.Cost{Dollars: 2, Subscription: true, Unpriced: 5}))
}

func TestValuesStayText(t *testing.T) {
	said := printer("en").Error(fmt.Errorf("wrapped: %w", core.Say("error.no_run").With("Run", "{{.Run}} <b>")))
	assert.Contains(t, said, "There is no run {{.Run}} <b>.")
}

func TestAnUnknownPhraseKeepsItsValues(t *testing.T) {
	assert.Equal(t, `gone Job="fixer"`, printer("it").Say(core.Phrase{ID: "gone"}.With("Job", "fixer")))
}
