package setup

import (
	"context"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core"
)

func newTerminal(t *testing.T) (keyboard, terminal *os.File) {
	t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { keyboard.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { terminal.Close() })
	return keyboard, terminal
}

func TestATerminalHidesTheTokenAndEchoesAgainAfterwards(t *testing.T) {
	for _, ending := range []string{"typed", "interrupted"} {
		keyboard, terminal := newTerminal(t)
		echoes := func() bool {
			state, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
			return err != nil || state.Lflag&unix.ECHO != 0
		}
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		answer := make(chan string)
		go func() {
			token, err := NewDialogue(terminal, io.Discard, "en", false).secret(ctx, core.Say("setup.ask_token"))
			answer <- fmt.Sprint(token, err)
		}()
		require.Eventually(t, func() bool { return !echoes() }, time.Minute, time.Millisecond)
		if ending == "typed" {
			fmt.Fprintln(keyboard, " 42:secret ")
			assert.Equal(t, "42:secret<nil>", <-answer)
		} else {
			interrupt()
			assert.Equal(t, "setup.interrupted", <-answer)
		}
		assert.True(t, echoes(), ending)
	}
}
