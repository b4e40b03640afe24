package config_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/config"
)

func TestAFileIsNotLoadedWhileItsWriterHasItOpen(t *testing.T) {
	withWatched(t, func(w *watched) {
		file, err := os.OpenFile(w.path, os.O_WRONLY|os.O_APPEND, 0)
		require.NoError(t, err)
		write := func(text string) {
			_, err := file.WriteString(text)
			require.NoError(t, err)
		}
		write("  c:\n    run: ls\n")
		w.assertQuietFor(config.LongestWait/2, "its rules are still to come")
		write("    deny: [Edit]\n")
		require.NoError(t, file.Close())
		configs, _ := w.wait(time.Second)
		require.Len(t, configs, 1)
		assert.Equal(t, []string{"Edit"}, denied(configs[0].Jobs[2]))

		file, err = os.OpenFile(w.path, os.O_WRONLY|os.O_APPEND, 0)
		require.NoError(t, err)
		defer file.Close()
		write("  d: {run: ls}\n")
		w.wait(config.LongestWait + noticed)
		assert.Len(t, w.live.Current().Jobs, 4, "a file that is never closed is loaded in the end")
	})
}
