package config_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core/config"
)

// shown counts the bytes of a cut text that stay readable.
func shown(cfg *config.Config, text string) int {
	return len(strings.ReplaceAll(cfg.Mask(text), config.Masked, "")) - len("…")
}

func TestACutSecretIsMaskedAndCannotBeGuessedOneCharacterAtATime(t *testing.T) {
	const part = "AAF3kq!9zLm0-Xw7Rt_bC2dE5gH8jK1n"
	const secret = "123456789:" + part
	cfg := &config.Config{Secrets: []string{secret, part}}
	// A guess tells something if more of it is masked than of a wrong one.
	var tellingHeads, tellingTails []int
	for length := 6; length < len(part); length++ {
		head, tail := secret[:len(secret)-len(part)+length], part[len(part)-length:]
		assert.Less(t, shown(cfg, head+"…"), 6)
		assert.Less(t, shown(cfg, "…"+tail), 6)
		if shown(cfg, head+"…") != shown(cfg, head[:len(head)-1]+"Q…") {
			tellingHeads = append(tellingHeads, length)
		}
		if shown(cfg, "…"+tail) != shown(cfg, "…Q"+tail[1:]) {
			tellingTails = append(tellingTails, length)
		}
	}
	assert.Equal(t, []int{8, 14, 20, 26}, tellingHeads)
	assert.Equal(t, []int{6, 12, 18, 24, 30}, tellingTails)
}

func TestASecretsEscapedFormDoesNotShortenTheSteps(t *testing.T) {
	const head = "AAF3kq79zLm0-Xw7Rt_bC2dE5gH8jK1"
	cfg := &config.Config{Secrets: []string{head + "=", head + "%3D"}}
	var telling []int
	for length := 7; length < len(head); length++ {
		if shown(cfg, head[:length]+"…") != shown(cfg, head[:length-1]+"Q…") {
			telling = append(telling, length)
		}
	}
	assert.Equal(t, []int{8, 14, 20, 26}, telling)
	assert.Equal(t, "…[secret]", cfg.Mask("…"+head[26:]+"%3D"))
}

func TestOnlyASecretsOwnCharactersAreMasked(t *testing.T) {
	cfg := &config.Config{Secrets: []string{"https://example.org/ping/abcdefghijk", "passwörd-long-enough"}}
	assert.Equal(t, "curl [secret]//e.x …", cfg.Mask("curl https://e.x …"))
	assert.Equal(t, "[secret]-lo…", cfg.Mask("passwörd-lo…"))
	assert.True(t, utf8.ValidString(cfg.Mask("passwö…")))
}
