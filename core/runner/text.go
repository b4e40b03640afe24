package runner

import (
	"reflect"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// Bounds, in bytes, on what a run puts in an update.
const (
	maxLine    = 200
	maxDetail  = 1 << 10
	maxSummary = 64 << 10
	maxCall    = 128 << 10
	maxAction  = 1 << 20
	maxFile    = 8 << 20
)

// english prints phrases for agents and for logs, which are in English whatever the owner's language.
var english = locales.For(core.Preferences{})

// indent begins every line but the first with a margin.
func indent(text, margin string) string { return strings.ReplaceAll(text, "\n", "\n"+margin) }

// bareWords is a text in lower case, with single spaces, and without accents or the marks around it.
func bareWords(text string) string {
	text = strings.TrimFunc(text, func(char rune) bool { return !unicode.In(char, unicode.Letter, unicode.Number) })
	return core.WordsKey(strings.Map(func(char rune) rune {
		if unicode.In(char, unicode.Mn, unicode.Cf) {
			return -1
		}
		return char
	}, norm.NFD.String(text)))
}

// withTexts is a deep copy of a record with every text changed.
func withTexts[T any](record T, change func(string) string) T {
	changeTexts(reflect.ValueOf(&record).Elem(), change)
	return record
}

func changeTexts(value reflect.Value, change func(string) string) {
	kind := value.Kind()
	switch {
	case !value.CanSet() || value.IsZero():
	case value.Type() == reflect.TypeFor[string]():
		value.SetString(change(value.String()))
	case value.Type() == reflect.TypeFor[[]byte]():
		value.SetBytes([]byte(change(string(value.Bytes()))))
	case kind == reflect.Pointer:
		clone := reflect.New(value.Type().Elem())
		clone.Elem().Set(value.Elem())
		value.Set(clone)
		changeTexts(clone.Elem(), change)
	case kind == reflect.Slice:
		value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		for i := range value.Len() {
			changeTexts(value.Index(i), change)
		}
	case kind == reflect.Struct:
		for i := range value.NumField() {
			// A message id is never changed. It holds no secret, but a weak password could happen to be part of it.
			if value.Type().Field(i).Name != "ID" {
				changeTexts(value.Field(i), change)
			}
		}
	}
}
