package scheduler_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scheduler"
	"github.com/veglia-bot/veglia/locales"
)

func slotsOf(t *testing.T, text string, count int) (slots []string) {
	t.Helper()
	schedule, err := scheduler.Parse(text, time.UTC)
	if !assert.NoError(t, err, text) {
		return nil
	}
	assert.Equal(t, text, schedule.String())
	for at := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC); len(slots) < count; {
		at = schedule.Next(at)
		slots = append(slots, at.Format("2006-01-02 15:04"))
	}
	return slots
}

func TestSchedulesInOtherWords(t *testing.T) {
	for plain, others := range map[string][]string{
		"0 0 * * *": {"@daily", "@midnight", "@DAILY", "ogni giorno a mezzanotte", "tous les jours à minuit"},
		"0 * * * *": {"@hourly", "@every 1h", "ogni ora", "toutes les heures", "chaque heure", "every hour"},
		"0 0 * * 0": {"@weekly"},
		"0 0 1 * *": {"@monthly", "monthly 1"},
		"0 0 1 1 *": {"@yearly", "@annually"},
		"0 1 * * *": {"ogni notte all'una", "nightly 1:00", "chaque nuit à 1h"},
		"0 9 * 3 *": {"0 9 * mar *"},
		"0 20 * * *": {
			"ogni giorno 20:00", "Ogni giorno alle 20", "tutti i giorni alle ore 20.00", "ogni giorno ore 20",
			"ogni sera alle 20:00", "ogni giorno alle 8 di sera", "tous les jours à 20h", "chaque jour 20 h 00",
			"tous les soirs à 20 heures", "quotidien 20:00", "@daily 20:00", "each day at 8 p.m.", "nightly 20:00",
		},
		"0 8,20 * * *": {"ogni giorno alle 8 e alle 20", "tous les jours à 8h et à 20h", "daily 8, 20"},
		"0 9 * * 1-5": {
			"giorni feriali 09:00", "nei giorni feriali alle 9", "dal lunedì al venerdì alle 9", "lun-ven 9:00",
			"da lunedi' a venerdi' alle 9", "du lundi au vendredi à 9h", "en semaine à 9h", "les jours ouvrés 9:00",
			"monday to friday at 9", "mon - fri 9:00", "every weekday morning at 9",
		},
		"0 10 * * 6,0": {"fine settimana 10:00", "il sabato e la domenica alle 10", "le week-end à 10h"},
		"0 20 * * 1,4": {"ogni lunedì e giovedì alle 20", "lun,gio 20:00", "tous les lundis et jeudis à 20h"},
		"0 9 * * 2":    {"mar 9:00", "weekly tue 09:00", "every week on tue at 9am", "chaque semaine le mardi à 9h"},
		"0 9 1 * *": {
			"monthly 1 09:00", "monthly on the 1st at 09:00", "every month on day 1 at 9", "1st of every month at 9",
			"ogni mese il 1 alle 9", "il primo del mese alle 9", "ogni 1° del mese 9:00", "mensile 1 09:00",
			"le 1er de chaque mois à 9h", "tous les mois le 1er à 9h", "@monthly 1 09:00",
		},
		"0 9 1,15 * *":       {"monthly 1,15 09:00", "il 1 e il 15 di ogni mese alle 9"},
		"every 3 days 20:00": {"ogni 3 giorni alle 20", "tous les 3 jours 20h", "every 3d at 20"},
		"every 30m":          {"ogni 30 minuti", "ogni mezz'ora", "toutes les 30 minutes", "toutes les demi-heures"},
		"every 90m":          {"@every 1h30m", "every 1H30M", "ogni 1,5 ore", "every 1.5 hours"},
		"every 36h":          {"every 1d 12h"},
		"2027-03-01 09:00":   {"il 2027-03-01 alle 9", "le 2027-03-01 à 9h", "2027-03-01T09:00"},
	} {
		want := slotsOf(t, plain, 12)
		require.Len(t, want, 12)
		for _, text := range others {
			assert.Equal(t, want, slotsOf(t, text, 12), text)
		}
	}
}

func TestAMonthlyJobRunsInShortMonthsToo(t *testing.T) {
	for _, text := range []string{"monthly 31 09:00", "monthly last 09:00", "l'ultimo giorno del mese alle 9"} {
		assert.Equal(t, []string{"2027-01-31 09:00", "2027-02-28 09:00", "2027-03-31 09:00", "2027-04-30 09:00"},
			slotsOf(t, text, 4), text)
	}
}

func inEnglish(err error) string {
	if err == nil {
		return ""
	}
	return locales.For(core.Preferences{}).Error(err)
}

func TestAScheduleInDoubtIsRefusedWithItsFix(t *testing.T) {
	for text, fix := range map[string]string{
		"every 3M":          "every 3m",
		"@every 1M":         "monthly",
		"every 3 months":    "is not a schedule",
		"tous les 3 mois":   "is not a schedule",
		"monthly 09:00":     "monthly 1 09:00",
		"monthly 32 09:00":  "from 1 to 31",
		"daily 20,00":       "20:00",
		"lun alle 7 e 15":   "7:15",
		"daily 8,15":        "8:15",
		"every night at 11": "23:00",
		"ogni sera alle 8":  "20:00",
		"daily 8 and 9 pm":  "20:00",
		"every 2 days 20h":  "every 2 days at 20h",
		"@reboot":           `"@reboot" is not a schedule`,
		"ogni tanto":        `"ogni tanto" is not a schedule`,
		"*/90 * * * *":      "not valid cron",
		"0 */36 * * *":      "not valid cron",
	} {
		_, err := scheduler.Parse(text, time.UTC)
		assert.Contains(t, inEnglish(err), fix, text)
	}
}

func TestATimeThatItsWordsPutOnAnotherDayOrHalfOfItIsRefused(t *testing.T) {
	for text, fix := range map[string]string{
		"friday night at 2:00":        "sat 02:00",
		"venerdì notte all'una":       "sat 02:00",
		"weekdays night 23:00, 01:00": "sat 02:00",
		"sat evening 00:30":           "sat 02:00",
		"le dimanche à minuit":        "sat 02:00",
		"ogni sera alle 08:30":        "20:30",
		"tous les soirs à 9h":         "21:00",
		"sat afternoon 3":             "15:00",
		"every night at 09:00":        "21:00",
		"every afternoon at 12:30":    "Write 12:30 pm,",
	} {
		_, err := scheduler.Parse(text, time.UTC)
		assert.Contains(t, inEnglish(err), fix, text)
	}
	assert.Equal(t, []string{"2027-01-08 23:00"}, slotsOf(t, "friday night at 23:00", 1))
	assert.Equal(t, []string{"2027-01-08 12:30"}, slotsOf(t, "friday afternoon at 12:30 pm", 1))
	assert.Equal(t, []string{"2027-01-08 00:00"}, slotsOf(t, "fri 0:00", 1))
}

func TestALengthInDoubtIsRefusedWithItsFix(t *testing.T) {
	for text, fix := range map[string]string{
		"3M": "3min for minutes, or 90d", "1y 6 M": "180d", "3mo": "90d", "2 mesi": "60d", "1.30h": "1h30m",
	} {
		_, err := scheduler.ParseDuration(text)
		assert.Contains(t, inEnglish(err), fix, text)
	}
	for _, text := range []string{"2 giorni", "2j", "48 heures", "47H60M", "2880 MIN"} {
		length, err := scheduler.ParseDuration(text)
		require.NoError(t, err, text)
		assert.Equal(t, 48*time.Hour, length, text)
	}
}
