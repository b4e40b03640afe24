package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// The names of the settings, as typed after /settings. Each has the message setting.NAME.
const (
	languageSetting = "language"
	quietSetting    = "quiet"
	reportSetting   = "report"
	pauseSetting    = "pause"
)

func settingsTopic() topic {
	return topic{
		commands: []command{{"settings", (*turn).settings, aSetting}, {"quiet", (*turn).quiet, hours}},
		buttons:  map[core.Verb]handler{pressSet: (*turn).setByButton, pressSetText: (*turn).setInForm},
	}
}

// settings shows them all, or takes a name and a value.
func (t *turn) settings() error {
	name, value := literal.FirstWord(t.Text)
	return t.set(strings.ToLower(name), value)
}

func (t *turn) quiet() error { return t.set(quietSetting, t.argument()) }

func (t *turn) setByButton() error { return t.set(t.Press.Target, t.Press.Detail) }

func (t *turn) setInForm() error {
	if t.Form {
		return t.set(t.Press.Target, strings.TrimSpace(t.Text))
	}
	if t.Press.Target == quietSetting {
		return t.askFor(core.Say("setting.quiet"), core.Say("form.quiet_label"))
	}
	return t.askFor(core.Say("setting.report"), core.Say("form.report_label"))
}

// set changes a setting and shows them all. With no value it shows that setting's choices. The name
// api.Reset takes all settings back to the config file's.
func (t *turn) set(name, value string) error {
	var change api.SettingsChange
	switch name {
	case "":
	case pauseSetting:
		if err := t.setPause(value); err != nil {
			return err
		}
	case api.Reset:
		change = api.SettingsChange{Language: api.Reset, QuietHours: api.Reset, ReportAt: api.Reset}
	case languageSetting:
		change.Language = value
	case quietSetting:
		change.QuietHours = value
	case reportSetting:
		change.ReportAt = value
	default:
		return core.Say("chat.settings_usage")
	}
	settings, err := call(t, api.ChangeSettings, change)
	if err != nil {
		return err
	}
	if value == "" && name != "" && name != api.Reset {
		return t.show(func(s *cards.Sheet) { drawChoices(s, settings, name) })
	}
	pause, err := call(t, api.GetPause, api.None{})
	if err != nil {
		return err
	}
	return t.show(func(s *cards.Sheet) { drawSettings(s, settings, pause) })
}

func (t *turn) setPause(value string) (err error) {
	switch strings.ToLower(value) {
	case "on":
		_, err = call(t, api.Pause, "")
	case "off":
		_, err = call(t, api.Resume, "")
	default:
		err = core.Say("chat.settings_usage")
	}
	return err
}

// drawSetting shows a value and, when it overrides the config file, what the file says.
func drawSetting(s *cards.Sheet, settings api.Settings, name string) (overridden bool) {
	value, inFile, inWords := settings.ReportAt, settings.InFile.ReportAt, func(at string) string { return at }
	switch name {
	case languageSetting:
		value, inFile, inWords = settings.Language, settings.InFile.Language, api.LanguageName
	case quietSetting:
		value, inFile = settings.QuietHours, settings.InFile.QuietHours
		inWords = func(hours string) string { return cmp.Or(hours, s.Say(core.Say("setting.no_quiet"))) }
	}
	s.Item(s.Say(core.Say("setting."+name)), inWords(value))
	if inFile != nil {
		s.Detail(s.Say(core.Say("setting.overrides").With("Value", inWords(*inFile))))
	}
	return inFile != nil
}

func setButton(label, name, value string) core.Button {
	return core.Button{Label: label, Press: core.Press{Verb: pressSet, Target: name, Detail: value}}
}

func drawSettings(s *cards.Sheet, settings api.Settings, pause api.PauseState) {
	s.Title(core.Say("setting.title"))
	var all []core.Button
	overridden := false
	for _, name := range []string{quietSetting, reportSetting, languageSetting} {
		overridden = drawSetting(s, settings, name) || overridden
		all = append(all, setButton(s.Say(core.Say("setting."+name)), name, ""))
	}
	s.Item(s.Say(core.Say("setting.zone")), settings.Timezone)
	if pause.Paused {
		all = append(all, setButton(s.Say(core.Say("button.resume")), pauseSetting, "off"))
	} else {
		all = append(all, setButton(s.Say(core.Say("button.pause")), pauseSetting, "on"))
	}
	drawPause(s, pause)
	s.Rows(2, all)
	if overridden {
		s.Row(setButton(s.Say(core.Say("button.from_file")), api.Reset, ""))
	}
}

func drawChoices(s *cards.Sheet, settings api.Settings, name string) {
	overridden := drawSetting(s, settings, name)
	var choices []core.Button
	offer := func(values ...string) {
		for _, value := range values {
			choices = append(choices, setButton(value, name, value))
		}
	}
	switch name {
	case languageSetting:
		for _, code := range locales.Languages() {
			choices = append(choices, setButton(api.LanguageName(code), name, code))
		}
	case quietSetting:
		s.Line(core.Say("setting.quiet_means"))
		offer("22:00–07:00", "23:00–07:00", "23:00–08:00", "00:00–08:00")
		choices = append(choices, setButton(s.Say(core.Say("button.no_quiet")), name, "off"))
	case reportSetting:
		offer("06:30", "07:00", "07:30", "08:00", "09:00")
	}
	if name != languageSetting {
		choices = append(choices, s.Button(core.Press{Verb: pressSetText, Target: name}))
	}
	s.Rows(2, choices)
	last := []core.Button{setButton(s.Say(core.Say("button.settings")), "", "")}
	if overridden {
		last = slices.Insert(last, 0, setButton(s.Say(core.Say("button.from_file")), name, api.Reset))
	}
	s.Row(last...)
}
