//go:build unix

package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core/config"
)

func TestTranscribeIsAProgramWithArgumentsWhoseFilesAreProtected(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", "/home/me")
	t.Setenv("MODELS", "/opt/models")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "hear.py"), nil, 0o600))
	// An agent that could add a program to an earlier folder of the PATH would have it run instead.
	bin := t.TempDir()
	t.Setenv("PATH", "/earlier:.:"+bin+":/later")
	sh, shadow := filepath.Join(bin, "sh"), "/earlier/sh"
	require.NoError(t, os.WriteFile(sh, nil, 0o700))
	script, inDir := "/home/me/my tools/hear", filepath.Join(dir, "hear.py")
	for value, want := range map[string]struct{ command, protected []string }{
		`off`:                          {},
		`sh hear.py -l "en us" ` + dir: {[]string{"sh", inDir, "-l", "en us", dir}, []string{shadow, sh, inDir}},
		`[~/my tools/hear, -f]`:        {[]string{script, "-f"}, []string{script}},
		`sh '~/my tools/hear' 'a;b'`:   {[]string{"sh", script, "a;b"}, []string{shadow, sh, script}},
		`missing`: {
			[]string{"missing"}, []string{"/earlier/missing", filepath.Join(bin, "missing"), "/later/missing"},
		},
		`./hear.py --model=~/a.bin --with=hear.py --language=en --prompt=`: {
			[]string{inDir, "--model=/home/me/a.bin", "--with=" + inDir, "--language=en", "--prompt="},
			[]string{inDir, "/home/me/a.bin"},
		},
		`./hear.py -m ${MODELS}/a.bin`: {
			[]string{inDir, "-m", "/opt/models/a.bin"}, []string{inDir, "/opt/models/a.bin"},
		},
	} {
		cfg, err := config.Parse(
			filepath.Join(dir, "config.yaml"), []byte("transcribe: "+value), bundled.Types(), config.Options{})
		require.NoError(t, err, value)
		assert.Equal(t, want.command, cfg.Transcribe, value)
		assert.ElementsMatch(t, want.protected, cfg.Protected.Named, value)
	}
}

func TestTranscribeRefusesWhatOnlyAShellCouldRun(t *testing.T) {
	for _, value := range []string{"hear | tail -1", "hear 2>/dev/null", "hear $1", "hear -i {file}", "a && b"} {
		_, err := config.Parse(
			filepath.Join(t.TempDir(), "config.yaml"), []byte("transcribe: "+value), bundled.Types(), config.Options{})
		var invalid *config.Invalid
		require.ErrorAs(t, err, &invalid, value)
		assert.Equal(t, "words.no_shell", invalid.Problems[0].Text.ID, value)
	}
}
