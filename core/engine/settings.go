package engine

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/locales"
)

// Settings are the values in force, and which of them override the file.
type Settings struct {
	Language  string         `json:"language"`
	Zone      string         `json:"timezone"`
	Quiet     core.Hours     `json:"quiet_hours"`
	ReportAt  core.TimeOfDay `json:"report_at"`
	Overrides core.Overrides `json:"overrides"`
}

// Settings gives the settings in force.
func (e *Engine) Settings() (Settings, error) {
	return query(e, func(tx *txn.Tx) (Settings, error) { return e.settings(tx), nil })
}

// ChangeSettings edits the stored overrides. Setting one to nil goes back to the file's value.
func (e *Engine) ChangeSettings(by core.Actor, change func(*core.Overrides)) (Settings, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (Settings, error) {
		overrides := tx.Overrides().Get()
		change(&overrides)
		if language := overrides.Language; language != nil && !slices.Contains(locales.Languages(), *language) {
			return Settings{}, core.Say("error.language").With("Language", *language).
				With("Known", strings.Join(locales.Languages(), ", "))
		}
		tx.Overrides().Put(overrides)
		tx.Log(core.Event{Kind: core.OwnerActed, By: by, Text: core.Say("acted.settings")})
		tx.OnCommit(tx.Outbox.Wake)
		return e.settings(tx), nil
	})
}

func (e *Engine) settings(tx *txn.Tx) Settings {
	preferences := e.parts.Live.Preferences(tx.Tx)
	return Settings{
		Language: preferences.Language, Zone: preferences.Zone.String(), Quiet: preferences.Quiet,
		ReportAt: preferences.ReportAt, Overrides: tx.Overrides().Get(),
	}
}
