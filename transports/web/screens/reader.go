package screens

import (
	"cmp"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/runlog"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// Reader is whom a page is drawn for. Its Sheet has their language and zone, and no transaction.
type Reader struct {
	*cards.Sheet
	// Host is the name by which the page was reached.
	Host string
	// FormToken is empty for a stranger.
	FormToken string

	isFile bool
}

// NewReader is the owner, now.
func NewReader(service *api.Service, clock core.Clock) Reader {
	preferences := service.Preferences()
	return Reader{Sheet: &cards.Sheet{
		Printer: locales.For(preferences), Config: service.Live.Current(), Preferences: preferences, Now: clock.Now(),
	}}
}

// functions are what templates can call. Each looks at the reader only when it is called.
func (r *Reader) functions() template.FuncMap {
	return template.FuncMap{
		"asset":    assetAddress,
		"isFile":   func() bool { return r.isFile },
		"token":    func() string { return r.FormToken },
		"language": func() string { return cmp.Or(r.Preferences.Language, locales.English) },

		"say": r.say, "count": r.count, "phrase": func(phrase core.Phrase) string { return r.Text(phrase) },
		"prose": r.prose, "code": r.code, "line": r.line, "gist": r.gist, "markdown": r.markdown,
		"spans": r.spans, "link": r.link, "marked": r.marked, "patch": r.patch, "rows": r.rows,
		"join":     func(names []string) string { return strings.Join(names, ", ") },
		"lines":    func(text string) int { return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1 },
		"approver": approver,
		"dotted":   cards.Dotted, "withoutEmoji": withoutEmoji, "segment": url.PathEscape,

		"now":      func() time.Time { return r.Now },
		"when":     func(at time.Time) string { return r.When(at) },
		"date":     func(at time.Time) string { return r.Date(at) },
		"seconds":  func(at time.Time) string { return at.In(r.Preferences.Zone).Format(time.TimeOnly) },
		"between":  func(from, to time.Time) string { return r.Duration(cmp.Or(to, r.Now).Sub(from)) },
		"day":      r.day,
		"month":    r.month,
		"weekdays": r.weekdays,
		"today":    func() core.Day { return core.DayOf(r.Now.In(r.Preferences.Zone)) },
		"cost":     func(cost core.Cost) string { return r.Cost(cost) },
		"number":   func(n int) string { return r.Number(int64(n)) },
		"person":   func(person api.Person) string { return r.line(person.Text(r.Printer)) },
		"figures":  func(status api.Status) []core.Phrase { return status.OtherFigures(r.Printer, r.When) },
		"limit":    func(limit api.Limit) core.Phrase { return limit.Text(r.When) },
		"grant":    func(grant api.Grant) string { return r.code(grant.Describe(r.Printer)) },
		"schedule": func(job api.Job) string { return r.line(job.When(r.Printer)) },
		"facts":    func(job api.JobDetails) []string { return job.Facts(r.Printer) },
		"hint":     cards.HintFor,

		"status":       func(status core.RunStatus) string { return r.Status(status) },
		"runName":      func(run api.Run) string { return r.line(r.NameOf(run)) },
		"runState":     func(run api.Run) string { return r.StateOf(run) },
		"runFigures":   func(run api.Run) string { return r.Figures(run) },
		"runTime":      func(run api.Run) string { return run.Time.Text(r.Printer) },
		"editShape":    editShape,
		"runShape":     runShape,
		"changeShape":  changeShape,
		"reportShape":  reportShape,
		"entryShape":   entryShape,
		"whySensitive": view.WhySensitive,
		"shortRef":     view.ShortRef,
		"languages":    locales.Languages,
		"languageName": api.LanguageName,

		"control": r.control, "controls": r.controls, "taskControls": r.taskControls,
		"timeline": r.timeline,
	}
}

// day is a date such as Sat 2 Jan. It is empty for what is no date.
func (r *Reader) day(day core.Day) string {
	noon, err := time.ParseInLocation(time.DateTime, string(day)+" 12:00:00", r.Preferences.Zone)
	if err != nil {
		return ""
	}
	return r.Date(noon)
}

// month names a month that is given as 2006-01.
func (r *Reader) month(month string) string {
	first, _ := time.Parse("2006-01", month)
	return strings.Fields(r.Say(core.Say("web.months")))[first.Month()-1] + " " + strconv.Itoa(first.Year())
}

// weekdays begin with Monday.
func (r *Reader) weekdays() []string {
	names := strings.Fields(r.Say(core.Say("format.weekdays")))
	return append(names[1:], names[0])
}

func approver(by runlog.Approver) core.Phrase {
	return core.Say("web.by_" + strings.ReplaceAll(string(by), " ", "_"))
}
