package chat

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// The names of the settings, as typed after /settings. Each has the message setting.NAME.
const (
	languageSetting = "language"
	quietSetting    = "quiet"
	reportSetting   = "report"
	pauseSetting    = "pause"
	// reset, as a name or a value, goes back to what the config file says.
	reset = "reset"
)

// settings shows them all, or takes a name and a value.
func (t *turn) settings() error {
	name, value := firstWord(t.Text)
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

// set changes a setting and shows them all. With no value it shows that setting's choices.
func (t *turn) set(name, value string) error {
	switch {
	case name == "":
		return t.show(drawSettings)
	case name == pauseSetting:
		return t.setPause(value)
	case value == "" && (name == quietSetting || name == reportSetting || name == languageSetting):
		return t.show(func(s *cards.Sheet) { drawChoices(s, name) })
	}
	change, err := overriding(name, strings.ToLower(value))
	if err != nil {
		return err
	}
	if _, err := t.Engine.ChangeSettings(t.by, change); err != nil {
		return err
	}
	return t.show(drawSettings)
}

func (t *turn) setPause(value string) (err error) {
	switch strings.ToLower(value) {
	case "on":
		err = t.Engine.Pause(t.by, "")
	case "off":
		err = t.Engine.Resume(t.by, "")
	default:
		err = core.Say("chat.settings_usage")
	}
	if err != nil {
		return err
	}
	return t.show(drawSettings)
}

func overriding(name, value string) (change func(*core.Overrides), err error) {
	switch name {
	case reset:
		return func(o *core.Overrides) { *o = core.Overrides{} }, nil
	case languageSetting:
		language, err := unlessReset(value, parseLanguage)
		return func(o *core.Overrides) { o.Language = language }, err
	case quietSetting:
		quiet, err := unlessReset(value, config.ParseHours)
		return func(o *core.Overrides) { o.Quiet = quiet }, err
	case reportSetting:
		at, err := unlessReset(value, config.ParseTimeOfDay)
		return func(o *core.Overrides) { o.ReportAt = at }, err
	}
	return nil, core.Say("chat.settings_usage")
}

func unlessReset[V any](text string, parse func(string) (V, error)) (*V, error) {
	if text == reset {
		return nil, nil
	}
	value, err := parse(text)
	return &value, err
}

// parseLanguage takes a code, or the language's own name for itself.
func parseLanguage(text string) (string, error) {
	for _, code := range locales.Languages() {
		if text == code || strings.EqualFold(text, languageName(code)) {
			return code, nil
		}
	}
	return "", core.Say("chat.no_language").With("Known", strings.Join(locales.Languages(), ", "))
}

func languageName(code string) string {
	return locales.For(core.Preferences{Language: code}).Say(core.Say("setting.own_language"))
}

// valueOf puts one of the preferences into words.
func valueOf(s *cards.Sheet, preferences core.Preferences, name string) string {
	switch {
	case name == languageSetting:
		return languageName(preferences.Language)
	case name == reportSetting:
		return preferences.ReportAt.String()
	case preferences.Quiet.IsEmpty():
		return s.Say(core.Say("setting.no_quiet"))
	}
	return preferences.Quiet.String()
}

// drawSetting shows a value and, when it overrides the config file, what the file says.
func drawSetting(s *cards.Sheet, name string) (overridden bool) {
	s.Item(s.Say(core.Say("setting."+name)), valueOf(s, s.Preferences, name))
	overrides := s.Tx.Overrides().Get()
	overridden = name == languageSetting && overrides.Language != nil ||
		name == quietSetting && overrides.Quiet != nil || name == reportSetting && overrides.ReportAt != nil
	if overridden {
		s.Detail(s.Say(core.Say("setting.overrides").With("Value", valueOf(s, s.Config.Preferences, name))))
	}
	return overridden
}

func setButton(label, name, value string) core.Button {
	return core.Button{Label: label, Press: core.Press{Verb: pressSet, Target: name, Detail: value}}
}

func drawSettings(s *cards.Sheet) {
	s.Title(core.Say("setting.title"))
	var all []core.Button
	overridden := false
	for _, name := range []string{quietSetting, reportSetting, languageSetting} {
		overridden = drawSetting(s, name) || overridden
		all = append(all, setButton(s.Say(core.Say("setting."+name)), name, ""))
	}
	s.Item(s.Say(core.Say("setting.zone")), s.Preferences.Zone.String())
	if pause := s.Tx.Pause().Get(); pause.All {
		all = append(all, setButton(s.Say(core.Say("button.resume")), pauseSetting, "off"))
	} else {
		all = append(all, setButton(s.Say(core.Say("button.pause")), pauseSetting, "on"))
	}
	drawPause(s)
	s.Rows(2, all)
	if overridden {
		s.Row(setButton(s.Say(core.Say("button.from_file")), reset, ""))
	}
}

func drawChoices(s *cards.Sheet, name string) {
	overridden := drawSetting(s, name)
	var choices []core.Button
	offer := func(values ...string) {
		for _, value := range values {
			choices = append(choices, setButton(value, name, value))
		}
	}
	switch name {
	case languageSetting:
		for _, code := range locales.Languages() {
			choices = append(choices, setButton(languageName(code), name, code))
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
		last = slices.Insert(last, 0, setButton(s.Say(core.Say("button.from_file")), name, reset))
	}
	s.Row(last...)
}
