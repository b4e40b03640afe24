package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/joho/godotenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

func TestASavedSecretIsReadBackExactlyOrRefused(t *testing.T) {
	cfg := &config.Config{Path: filepath.Join(t.TempDir(), "new", "config.yaml")}
	want := map[string]string{}
	for name, value := range map[string]string{
		"ZEROS":  "007",
		"DOLLAR": "a$HOME${B}",
		"QUOTE":  "it's $A #1",
		"QUOTED": `say "hi"`,
		"LINES":  "a\nb",
		"FOLDER": `C:\new\`,
	} {
		require.NoError(t, cfg.SaveSecrets(map[string]string{name: value}), name)
		want[name] = value
	}
	err := cfg.SaveSecrets(map[string]string{"ZEROS": "1", "HOPELESS": `'a" #\`})
	require.ErrorIs(t, err, core.Say("setup.unsavable"))
	saved, err := godotenv.Read(cfg.SecretsFile())
	require.NoError(t, err)
	assert.Equal(t, want, saved)

	require.NoError(t, os.WriteFile(cfg.SecretsFile(), []byte(`A="unclosed`), 0o600))
	require.Error(t, cfg.SaveSecrets(map[string]string{"B": "b"}))
}
