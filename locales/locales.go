// Package locales puts phrases into English, Italian or French.
//
// Each language has a folder with one YAML file for each area. A message is plain text, never
// markup; its {{.Name}} fields are filled from the phrase.
package locales

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/language"

	"github.com/veglia-bot/veglia/core"
)

//go:embed en it fr
var files embed.FS

// English is the default language, and that of everything said to agents.
const English = "en"

// A language is read on first use, so that a command pays only for the one that it speaks.
var localizers = map[string]func() *i18n.Localizer{
	English: readOnce(English),
	"it":    readOnce("it"),
	"fr":    readOnce("fr"),
}

// Languages lists the codes that the config accepts.
func Languages() []string { return []string{English, "it", "fr"} }

// Printer speaks one language, in one time zone.
type Printer struct {
	language string
	zone     *time.Location
}

// For returns the printer for the owner's preferences. Unset ones mean English and local time.
func For(preferences core.Preferences) Printer {
	printer := Printer{language: preferences.Language, zone: preferences.Zone}
	if localizers[printer.language] == nil {
		printer.language = English
	}
	if printer.zone == nil {
		printer.zone = time.Local
	}
	return printer
}

// Say puts a phrase into words. An unknown id, as from an older store, is shown with its values.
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
	// A message with no plural forms comes back whole, together with an error about the form.
	if text, _ := localizers[p.language]().Localize(request); text != "" {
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

func readOnce(code string) func() *i18n.Localizer {
	return sync.OnceValue(func() *i18n.Localizer {
		tag := language.Make(code)
		bundle := i18n.NewBundle(tag)
		messages, err := readMessages(code)
		if err == nil {
			err = bundle.AddMessages(tag, messages...)
		}
		if err != nil {
			panic("the built-in messages are broken: " + err.Error())
		}
		return i18n.NewLocalizer(bundle, code)
	})
}

func readMessages(code string) (messages []*i18n.Message, err error) {
	paths, err := fs.Glob(files, code+"/*.yaml")
	if err != nil {
		return nil, err
	}
	formats := map[string]i18n.UnmarshalFunc{"yaml": yaml.Unmarshal}
	for _, path := range paths {
		data, err := files.ReadFile(path)
		if err != nil {
			return nil, err
		}
		file, err := i18n.ParseMessageFileBytes(data, strings.TrimPrefix(path, code+"/"), formats)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		messages = append(messages, file.Messages...)
	}
	return messages, nil
}
