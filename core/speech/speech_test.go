//go:build unix

package speech_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/speech"
	"github.com/veglia-bot/veglia/core/system/process"
)

func TestMain(m *testing.M) {
	process.RunReaperIfAsked()
	os.Exit(m.Run())
}

const token = "dummy-token-of-the-bot"

// transcribe has a shell script transcribe a file, which need not exist.
func transcribe(t *testing.T, script, path string, limit time.Duration) (string, error) {
	t.Helper()
	live := config.NewLive(&config.Config{
		Transcribe: []string{"sh", "-c", script, "script"}, Secrets: []string{token}, SecretNames: []string{"BOT"},
	})
	environ := []string{"PATH=/usr/bin:/bin", "BOT=" + token, "COPY=" + token, "SPEECH_MODEL=tiny"}
	return speech.New(live, process.NewTracker(""), environ, limit).Transcribe(t.Context(), path)
}

func TestTheProgramGetsThePathAsOneArgumentAndNoSecret(t *testing.T) {
	const path = "/notes/a $(echo b); 'c.ogg"
	words, err := transcribe(t, `echo "$#" "$1"; echo "[$BOT$COPY]" $SPEECH_MODEL; echo loading >&2`, path, time.Minute)
	require.NoError(t, err)
	assert.Equal(t, "1 "+path+" [] tiny", words)
}

func TestWhatTheProgramLeavesInItsFolderIsRemoved(t *testing.T) {
	dir, err := transcribe(t, `touch voice.srt; pwd`, "/a.ogg", time.Minute)
	require.NoError(t, err)
	assert.Contains(t, dir, "veglia-speech-")
	assert.NoDirExists(t, dir)
}

func TestEachFailureOfTheProgramHasItsCause(t *testing.T) {
	for script, want := range map[string]string{
		`echo half; seq 9999 >&2; echo bad key ` + token + ` >&2; exit 3`: `exit status 3: bad key [secret]"`,
		`echo " "`: "words.no_speech",
		`yes`:      "words.transcribe_long",
	} {
		_, err := transcribe(t, script, "/a.ogg", time.Minute)
		assert.ErrorContains(t, err, want)
	}
}

func TestAProgramThatHangsIsEndedWithItsChildren(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pid")
	_, err := transcribe(t, `sleep 600 & echo $! > "$1"; wait`, file, 2*time.Second)
	require.ErrorIs(t, err, core.Say("words.transcribe_slow"))
	written, err := os.ReadFile(file)
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(written)))
	require.NoError(t, err)
	assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
}
