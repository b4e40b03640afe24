package config

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// referenceStart begins what is stored in place of a secret. No command or path can hold its first byte.
const referenceStart = "\x00secret:"

var referenceForm = core.LazyRegexp(referenceStart + "[0-9a-f]+\x00")

// reference tells a secret from the config's few others. Its 24 bits do not give a random token away, but whoever has
// the store can use them to test guesses at a weak password.
func reference(secret string) string {
	digest := sha256.Sum256([]byte(secret))
	return referenceStart + hex.EncodeToString(digest[:3]) + "\x00"
}

// WithoutSecrets gives a text as it may be stored, with a reference in place of each secret.
func WithoutSecrets(text string, secrets []string) string {
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			text = strings.ReplaceAll(text, secret, reference(secret))
		}
	}
	return text
}

// WithSecrets undoes WithoutSecrets. The reference to a secret that has left the config stays.
func WithSecrets(text string, secrets []string) string {
	for _, secret := range secrets {
		if LacksSecret(text) {
			text = strings.ReplaceAll(text, reference(secret), secret)
		}
	}
	return text
}

// LacksSecret reports whether a text has a reference to a secret.
func LacksSecret(text string) bool { return strings.Contains(text, referenceStart) }

// MaskReferences gives a stored text as it may be shown.
func MaskReferences(text string) string { return referenceForm().ReplaceAllString(text, Masked) }
