// Package delivery holds what the built-in notifiers share.
package delivery

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// OneLine makes a text fit for a header, with a space for each run of blanks and control characters.
func OneLine(text string) string {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	line := strings.Join(strings.FieldsFunc(text, isBlank), " ")
	// A mail or push client would decode =?charset?...?= into any text at all, so a zero-width space breaks it.
	return strings.ReplaceAll(line, "=?", "=\u200b?")
}

// shortestSecret is the length below which a value is not hidden, since it would match ordinary words of an
// error.
const shortestSecret = 4

// Hide gives an error's text without the secrets, and without the URL that a request went to.
func Hide(err error, secrets ...string) error {
	text := err.Error()
	if request, found := errors.AsType[*url.Error](err); found {
		text = strings.ReplaceAll(text, request.Error(), request.Err.Error())
	}
	secrets = slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	return errors.New(strings.NewReplacer(pairs...).Replace(text))
}
