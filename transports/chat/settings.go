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
		commands: []command{{"settings", (*interaction).settings, aSetting}, {"quiet", (*interaction).quiet, hours}},
		buttons:  map[core.Verb]handler{pressSet: (*interaction).setByButton, pressSetText: (*interaction).setInForm},
	}
}

// settings shows them all, or takes a name and a value.
func (in *interaction) settings() error {
	name, value := literal.FirstWord(in.Text)
	return in.set(strings.ToLower(name), value)
}

func (in *interaction) quiet() error { return in.set(quietSetting, in.argument()) }

func (in *interaction) setByButton() error { return in.set(in.Press.Target, in.Press.Detail) }

func (in *interaction) setInForm() error {
	if in.Form {
		return in.set(in.Press.Target, strings.TrimSpace(in.Text))
	}
	if in.Press.Target == quietSetting {
		return in.openForm(core.Say("setting.quiet"), core.Say("form.quiet_label"))
	}
	return in.openForm(core.Say("setting.report"), core.Say("form.report_label"))
}

// set changes a setting and shows them all. With no value it shows that setting's choices. The name
// api.Reset takes all settings back to the config file's.
func (in *interaction) set(name, value string) error {
	var change api.SettingsChange
	switch name {
	case "":
	case pauseSetting:
		if err := in.setPause(value); err != nil {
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
	settings, err := call(in, api.ChangeSettings, change)
	if err != nil {
		return err
	}
	if value == "" && name != "" && name != api.Reset {
		return in.show(func(s *cards.Sheet) { renderChoices(s, settings, name) })
	}
	pause, err := call(in, api.GetPause, api.None{})
	if err != nil {
		return err
	}
	return in.show(func(s *cards.Sheet) { renderSettings(s, settings, pause) })
}

func (in *interaction) setPause(value string) (err error) {
	switch strings.ToLower(value) {
	case "on":
		_, err = call(in, api.Pause, "")
	case "off":
		_, err = call(in, api.Resume, "")
	default:
		err = core.Say("chat.settings_usage")
	}
	return err
}

// renderSetting shows a value and, when it overrides the config file, what the file says.
func renderSetting(s *cards.Sheet, settings api.Settings, name string) (overridden bool) {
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

func renderSettings(s *cards.Sheet, settings api.Settings, pause api.PauseState) {
	s.Title(core.Say("setting.title"))
	var all []core.Button
	overridden := false
	for _, name := range []string{quietSetting, reportSetting, languageSetting} {
		overridden = renderSetting(s, settings, name) || overridden
		all = append(all, setButton(s.Say(core.Say("setting."+name)), name, ""))
	}
	s.Item(s.Say(core.Say("setting.zone")), settings.Timezone)
	if pause.Paused {
		all = append(all, setButton(s.Say(core.Say("button.resume")), pauseSetting, "off"))
	} else {
		all = append(all, setButton(s.Say(core.Say("button.pause")), pauseSetting, "on"))
	}
	renderPause(s, pause)
	s.Rows(2, all)
	if overridden {
		s.Row(setButton(s.Say(core.Say("button.from_file")), api.Reset, ""))
	}
}

func renderChoices(s *cards.Sheet, settings api.Settings, name string) {
	overridden := renderSetting(s, settings, name)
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
