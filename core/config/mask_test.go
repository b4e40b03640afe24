package config_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core/config"
)

func TestACutSecretIsMaskedAndCannotBeGuessedOneCharacterAtATime(t *testing.T) {
	const part = "AAF3kq!9zLm0-Xw7Rt_bC2dE5gH8jK1n"
	const secret = "123456789:" + part
	cfg := &config.Config{Secrets: []string{secret, part}}
	// A guess tells something if more of it is masked than of a wrong one.
	shown := func(text string) int { return len(strings.ReplaceAll(cfg.Mask(text), config.Masked, "")) - len("…") }
	var tellingHeads, tellingTails []int
	for length := 6; length < len(part); length++ {
		head, tail := secret[:len(secret)-len(part)+length], part[len(part)-length:]
		assert.Less(t, shown(head+"…"), 6)
		assert.Less(t, shown("…"+tail), 6)
		if shown(head+"…") != shown(head[:len(head)-1]+"Q…") {
			tellingHeads = append(tellingHeads, length)
		}
		if shown("…"+tail) != shown("…Q"+tail[1:]) {
			tellingTails = append(tellingTails, length)
		}
	}
	assert.Equal(t, []int{8, 14, 20, 26}, tellingHeads)
	assert.Equal(t, []int{6, 12, 18, 24, 30}, tellingTails)
}

func TestOnlyASecretsOwnCharactersAreMasked(t *testing.T) {
	cfg := &config.Config{Secrets: []string{"https://example.org/ping/abcdefghijk", "passwörd-long-enough"}}
	assert.Equal(t, "curl [secret]//e.x …", cfg.Mask("curl https://e.x …"))
	assert.Equal(t, "[secret]-lo…", cfg.Mask("passwörd-lo…"))
	assert.True(t, utf8.ValidString(cfg.Mask("passwö…")))
}
