package core_test

import (
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestEveryCaseOfALetterIsTheSameName(t *testing.T) {
	var apart []rune
	for letter := range rune(0x20000) {
		if !core.SameName(string(letter), string(unicode.SimpleFold(letter))) {
			apart = append(apart, letter)
		}
	}
	// These have no capital, and Unicode lists each with a look-alike.
	assert.Subset(t, []rune("\u0390\u03b0\u1fd3\u1fe3\ufb05\ufb06"), apart)
	assert.Equal(t, "città-οδόσ", core.FoldName("CITTÀ-Οδός"))
	assert.False(t, core.SameName("sıra", "sira"))
}
