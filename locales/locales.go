// Package locales puts phrases into English, Italian or French.
//
// Each language has a folder with one YAML file for each area. Each key is a message's whole id,
// dots included. A message is plain text, never markup; its {{.Name}} fields are filled from the phrase.
package locales

import (
	"errors"
	"time"

	"github.com/nicksnyder/go-i18n/v2/i18n"

	"github.com/veglia-bot/veglia/core"
)

// English is the default language, and that of everything said to agents.
const English = "en"

// Languages lists the codes that the config accepts.
func Languages() []string { return []string{English, "it", "fr"} }

// Printer formats phrases, times and amounts in one language and one time zone.
type Printer struct {
	language string
	zone     *time.Location
}

// For returns the printer for the owner's preferences. Unset ones mean English and local time.
func For(preferences core.Preferences) Printer {
	printer := Printer{language: preferences.Language, zone: preferences.Zone}
	if catalogues[printer.language] == nil {
		printer.language = English
	}
	if printer.zone == nil {
		printer.zone = time.Local
	}
	return printer
}

// Say returns a phrase's text. An unknown id, as from an older store, is shown with its values.
func (p Printer) Say(phrase core.Phrase) string {
	if phrase.IsZero() {
		return ""
	}
	fields := make(map[string]string, len(phrase.Vars)+1)
	request := &i18n.LocalizeConfig{MessageID: phrase.ID, TemplateData: fields}
	if phrase.Count != nil {
		request.PluralCount = *phrase.Count
		fields["Count"] = p.Number(int64(*phrase.Count))
	}
	for _, v := range phrase.Vars {
		fields[v.Name] = p.value(v)
	}
	if text := catalogues[p.language]().localize(request); text != "" {
		return text
	}
	return phrase.Error()
}

// Error gives an error in the printer's language when it is a phrase, and else as it is.
func (p Printer) Error(err error) string {
	if phrase, ok := errors.AsType[core.Phrase](err); ok {
		return p.Say(phrase)
	}
	return err.Error()
}

func (p Printer) value(v core.Var) string {
	switch {
	case v.Phrase != nil:
		return p.Say(*v.Phrase)
	case v.Duration != nil:
		return p.Duration(*v.Duration)
	case v.Money != nil:
		return p.Money(*v.Money)
	case !v.Time.IsZero():
		return p.Moment(v.Time)
	}
	return v.Text
}

// NameInEnglish names a language to a model.
func NameInEnglish(code string) string {
	switch code {
	case "it":
		return "Italian"
	case "fr":
		return "French"
	}
	return "English"
}
