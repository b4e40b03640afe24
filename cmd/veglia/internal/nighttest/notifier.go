package nighttest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// crashingNotifierName is the program name under which the test binary serves crashingNotifier.
const crashingNotifierName = "crashing-notifier"

// CrashingNotifier gives the YAML keys of a notifier whose process exits at any notice that holds a text. It appends
// the other notices to a file under Dir.
func (n *Night) CrashingNotifier(at, file string) string {
	n.tb.Helper()
	self, err := os.Executable()
	require.NoError(n.tb, err)
	require.NoError(n.tb, os.Symlink(self, n.Path(crashingNotifierName)))
	return fmt.Sprintf("path: %q, crash_at: %q, file: %q", n.Path(crashingNotifierName), at, n.Path(file))
}

type crashingNotifier struct {
	CrashAt string `json:"crash_at"`
	File    string `json:"file"`
}

func (c crashingNotifier) Check(settings sdk.Settings) error { return settings.Decode(&c) }

func (c crashingNotifier) Notify(_ context.Context, settings sdk.Settings, notice sdk.Bulletin) error {
	if err := settings.Decode(&c); err != nil {
		return err
	}
	if strings.Contains(notice.Text, c.CrashAt) {
		os.Exit(7)
	}
	file, err := os.OpenFile(c.File, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, notice.Text)
	return errors.Join(err, file.Close())
}
