package sandbox

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
	"github.com/veglia-bot/veglia/core/system/process"
)

func TestASelfTestThatHangsIsEndedAndCalledTooSlow(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the real timeout")
	}
	data := t.TempDir()
	s := New(config.NewLive(&config.Config{DataDir: data}), process.NewTracker(data), nil)
	defer s.Close()
	if s.Support().Level == core.LevelNone {
		t.Skip("this machine has no sandbox")
	}
	wasEnded := false
	hanging := func(trial *trial, _ box.Spec) (*box.Box, error) {
		endless := wire.Command{Path: "/bin/sleep", Args: []string{"sleep", fmt.Sprint(4 * selfTestTimeout.Seconds())}}
		null, err := os.Open(os.DevNull)
		if err != nil {
			return nil, err
		}
		defer null.Close()
		started, err := trial.outside.Start(endless, null, null, null)
		if err != nil {
			return nil, err
		}
		wasEnded = started.Wait(t.Context()) != 0
		return nil, errors.New("an error that would be blamed on the method")
	}
	result := make(chan error, 1)
	go func() { result <- s.selfTestWith(s.tested().method, hanging) }()
	// Fake time stands still while a real process runs. So the timeout passes while the package's other tests run.
	t.Parallel()

	assert.ErrorIs(t, <-result, errTooSlow)
	assert.True(t, wasEnded)
	assert.NoDirExists(t, s.folders.parent)
}
