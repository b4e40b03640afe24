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
		kept, err := cfg.SaveSecrets(map[string]string{name: value})
		require.NoError(t, err, name)
		assert.Empty(t, kept)
		want[name] = value
	}
	_, err := cfg.SaveSecrets(map[string]string{"ZEROS": "1", "HOPELESS": `'a" #\`})
	require.ErrorIs(t, err, core.Say("setup.unsavable"))
	saved, err := godotenv.Read(cfg.SecretsFile())
	require.NoError(t, err)
	assert.Equal(t, want, saved)

	require.NoError(t, os.WriteFile(cfg.SecretsFile(), []byte(`A="unclosed`), 0o600))
	_, err = cfg.SaveSecrets(map[string]string{"B": "b"})
	require.Error(t, err)
}

func TestASecretIsReplacedOnlyOnceItsOldValueIsKept(t *testing.T) {
	folder := t.TempDir()
	cfg := &config.Config{Path: filepath.Join(folder, "config.yaml"), DataDir: filepath.Join(folder, "data")}
	old := "export A='old #1'\nEMPTY=\nSAME=same\nOTHER=other\nB=last"
	values := map[string]string{"A": "new", "B": "new", "EMPTY": "new", "SAME": "same"}
	require.NoError(t, os.WriteFile(cfg.SecretsFile(), []byte(old), 0o600))

	require.NoError(t, os.WriteFile(cfg.DataDir, nil, 0o600))
	_, err := cfg.SaveSecrets(values)
	require.ErrorIs(t, err, core.Say("setup.unusable"))
	unchanged, err := os.ReadFile(cfg.SecretsFile())
	require.NoError(t, err)
	assert.Equal(t, old, string(unchanged))

	require.NoError(t, os.Remove(cfg.DataDir))
	kept, err := cfg.SaveSecrets(values)
	require.NoError(t, err)
	assert.Equal(t, cfg.DataDir, filepath.Dir(kept))
	replaced, err := godotenv.Read(kept)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"A": "old #1", "B": "last"}, replaced)
}
