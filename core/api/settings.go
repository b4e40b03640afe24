package api

import (
	"cmp"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/locales"
)

var (
	// ChangeSettings overrides the config file's settings for good, and gives those then in force. With
	// nothing to change it only reads.
	ChangeSettings = compound("settings.change", OwnerAndAssistant, changeSettings)

	settingsOps = []Operation{ChangeSettings}
)

// Reset is the value in a SettingsChange that goes back to what the config file says.
const Reset = "reset"

// Settings are those in force.
type Settings struct {
	Language string `json:"language"`
	Timezone string `json:"timezone"`
	// QuietHours is empty when there are none.
	QuietHours string `json:"quiet_hours"`
	ReportAt   string `json:"report_at"`
	// InFile has what the config file says for each setting that is overridden.
	InFile FileSettings `json:"in_file,omitzero"`
}

// FileSettings are values of the config file. Each is nil unless the owner has overridden it.
type FileSettings struct {
	Language   *string `json:"language,omitempty"`
	QuietHours *string `json:"quiet_hours,omitempty"`
	ReportAt   *string `json:"report_at,omitempty"`
}

// SettingsChange has new values as they were typed, or Reset. An empty one is left as it is.
type SettingsChange struct {
	// Language is a code, or the language's own name for itself.
	Language   string `json:"language,omitempty"`
	QuietHours string `json:"quiet_hours,omitempty"`
	ReportAt   string `json:"report_at,omitempty"`
}

// Check refuses a value that ChangeSettings would not understand.
func (c SettingsChange) Check() error { return c.apply(&core.Overrides{}) }

func (c SettingsChange) apply(overrides *core.Overrides) error {
	return cmp.Or(
		override("language", &overrides.Language, c.Language, parseLanguage),
		override("quiet_hours", &overrides.Quiet, c.QuietHours, config.ParseHours),
		override("report_at", &overrides.ReportAt, c.ReportAt, config.ParseTimeOfDay),
	)
}

// text gives the change in the keys of the record, for the journal.
func (c SettingsChange) text() string {
	var parts []string
	add := func(key, value string) {
		if value != "" {
			parts = append(parts, key+" "+value)
		}
	}
	add("language", c.Language)
	add("quiet_hours", c.QuietHours)
	add("report_at", c.ReportAt)
	return literal.Line(strings.Join(parts, ", "), detailLength)
}

func override[V any](key string, setting **V, typed string, parse func(string) (V, error)) error {
	typed = strings.ToLower(strings.TrimSpace(typed))
	switch typed {
	case "":
	case Reset:
		*setting = nil
	default:
		value, err := parse(typed)
		if err != nil {
			return core.Say("error.setting").With("Key", key).WithPhrase("Cause", config.PhraseOf(err))
		}
		*setting = &value
	}
	return nil
}

func parseLanguage(typed string) (string, error) {
	for _, code := range locales.Languages() {
		if typed == code || strings.EqualFold(typed, LanguageName(code)) {
			return code, nil
		}
	}
	known := strings.Join(locales.Languages(), ", ")
	return "", core.Say("error.language").With("Language", shortened(typed)).With("Known", known)
}

// LanguageName is a language's own name for itself.
func LanguageName(code string) string {
	return locales.For(core.Preferences{Language: code}).Say(core.Say("setting.own_language"))
}

func getSettings(tx *opTx) (Settings, error) {
	// The transaction's own Preferences do not have a change that it has just made.
	record, file := settingsOf(tx.live.Preferences(tx.records())), settingsOf(tx.Config.Preferences)
	overrides := tx.Overrides().Get()
	if overrides.Language != nil {
		record.InFile.Language = &file.Language
	}
	if overrides.Quiet != nil {
		record.InFile.QuietHours = &file.QuietHours
	}
	if overrides.ReportAt != nil {
		record.InFile.ReportAt = &file.ReportAt
	}
	return record, nil
}

func settingsOf(preferences core.Preferences) Settings {
	record := Settings{
		Language: preferences.Language, Timezone: preferences.Zone.String(), ReportAt: preferences.ReportAt.String(),
	}
	if !preferences.Quiet.IsEmpty() {
		record.QuietHours = preferences.Quiet.String()
	}
	return record
}

func changeSettings(c *call, changes SettingsChange) (Settings, error) {
	if changes == (SettingsChange{}) {
		return read(c, getSettings)
	}
	return write(c, func(tx *opTx) (Settings, error) {
		overrides := tx.Overrides().Get()
		if err := changes.apply(&overrides); err != nil {
			return Settings{}, err
		}
		tx.Overrides().Put(overrides)
		tx.LogAction(tx.by, core.Event{Text: core.Say("acted.settings"), Detail: changes.text()})
		tx.OnCommit(tx.Outbox.Wake)
		return getSettings(tx)
	})
}
