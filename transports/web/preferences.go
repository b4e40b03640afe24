package web

import (
	"cmp"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

func (v *visit) preferences() (screens.Page, error) {
	return screens.Page{Name: "settings", Content: screens.Settings{
		Settings: ask(v, api.ChangeSettings, api.SettingsChange{}),
		Logins:   ask(v, api.ListLogins, api.None{}), ThisLogin: v.session.ID,
		Grants: pageBySkipping(v, ask(v, api.ListGrants, v.listing())),
	}}, nil
}

// changePreferences changes one setting, so that a page which has been open for long undoes no other.
func (v *visit) changePreferences() (result, error) {
	var change api.SettingsChange
	switch value := v.field("value"); v.field("setting") {
	case "language":
		change.Language = value
	case "quiet":
		change.QuietHours = cmp.Or(value, "off")
	case "report":
		change.ReportAt = value
	}
	if change == (api.SettingsChange{}) {
		return result{}, core.Say("chat.needs_words")
	}
	_, err := call(v, api.ChangeSettings, change)
	return result{notice: core.Say("web.saved"), next: "/settings"}, err
}
