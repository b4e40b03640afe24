package setup

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core/config"
)

func TestSavingTheEnvironmentSaysWhereAReplacedValueIsKept(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "secrets.env"), []byte("AGENT_KEY=old-dummy\n"), 0o600))
	t.Setenv("AGENT_KEY", "new-dummy")
	text := "data_dir: data\nagents: {claude: {type: claude, env: {KEY: '${AGENT_KEY}'}}}"
	cfg, err := config.Parse(filepath.Join(dir, "config.yaml"), []byte(text), bundled.Types(), config.Options{})
	require.NoError(t, err)

	names, kept, err := SaveEnvironment(cfg)
	require.NoError(t, err)
	assert.Equal(t, []string{"AGENT_KEY"}, names)
	old, err := os.ReadFile(kept)
	require.NoError(t, err)
	assert.Contains(t, string(old), "old-dummy")
}
