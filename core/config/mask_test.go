package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core/config"
)

func TestACutSecretIsMaskedAndCannotBeGuessedOneCharacterAtATime(t *testing.T) {
	const secret = "123456789:AAF3kq!9zLm0-Xw7Rt_bC2dE5gH8jK1n"
	cfg := &config.Config{Secrets: []string{secret}}
	for length := 6; length < len(secret); length++ {
		head, tail := secret[:length], secret[len(secret)-length:]
		assert.Equal(t, "a [secret]…[secret] b", cfg.Mask("a "+head+"…"+tail+" b"))
		if length%8 == 6 {
			continue
		}
		assert.Equal(t, "[secret]…[secret]", cfg.Mask(head[:length-1]+"Q…Q"+tail[1:]), "a wrong guess looks the same")
	}
	assert.Equal(t, "123456;rm x…", cfg.Mask("123456;rm x…"), "no command hides behind the start of a secret")
}
