package control

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

func (f *fixture) recorded() (troubles []string) {
	for _, event := range f.parts.Troubles.Take(100).Events {
		troubles = append(troubles, event.Text.ID)
	}
	return troubles
}

func (f *fixture) stopClient(t *testing.T) *Client {
	t.Helper()
	client := NewClient(f.parts.StopSocket)
	require.Eventually(t, func() bool { return client.IsListening(t.Context()) }, time.Minute, time.Millisecond)
	return client
}

func TestTheStopSocketServesOnlyStopAll(t *testing.T) {
	f := newFixture(t, nil)
	stopper := f.stopClient(t)
	_, err := Call(t.Context(), stopper, api.StopAll, api.None{})
	require.NoError(t, err)
	_, err = Call(t.Context(), stopper, api.Resume, "")
	require.ErrorIs(t, err, api.ErrUnknownCall)
	_, err = stopper.CallTool(t.Context(), "credential", core.ToolCall{})
	require.ErrorIs(t, err, api.ErrUnknownCall)
	pause, err := Call(t.Context(), f.Client, api.GetPause, api.None{})
	require.NoError(t, err)
	assert.True(t, pause.Paused)

	f.stop()
	assert.False(t, stopper.IsListening(t.Context()))
}

func TestARunIsRefusedOnTheStopSocketAndTheOwnerIsTold(t *testing.T) {
	f := newFixture(t, asRun(t, core.Run{Job: "fixer", Agent: "claude", Status: core.RunRunning}))
	_, err := Call(t.Context(), f.stopClient(t), api.StopAll, api.None{})
	require.ErrorIs(t, err, api.ErrOwnerOnly)
	assert.Equal(t, []string{"trouble.call_refused"}, f.recorded())
}

func TestTheStopSocketIsTheSameByAnyPathAndAfterTheConfigIsGone(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "real", "veglia"), 0o700))
	require.NoError(t, os.Symlink("real", filepath.Join(dir, "link")))
	address := StopSocket(filepath.Join(dir, "real", "veglia", "config.yaml"))
	require.NoError(t, os.Remove(filepath.Join(dir, "real", "veglia")))
	t.Chdir(dir)
	assert.Equal(t, address, StopSocket("link/veglia/config.yaml"))
	assert.NotEqual(t, address, StopSocket("link/veglia/other.yaml"))
}

func TestADeletedSocketIsMadeAgainButNotADeletedDataFolder(t *testing.T) {
	data, err := os.MkdirTemp("", "veglia")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(data) })
	f := newFixture(t, func(parts *Parts) { parts.Socket = filepath.Join(data, "control", "socket") })
	client := NewClient(f.parts.Socket)
	afterCheck := func(condition func() bool) {
		t.Helper()
		f.server.checkSockets.Wake()
		require.Eventually(t, condition, time.Minute, time.Millisecond)
	}
	f.stopClient(t)
	require.NoError(t, os.Remove(f.parts.Socket))
	afterCheck(func() bool {
		_, err := Call(t.Context(), client, api.GetStatus, api.None{})
		return err == nil
	})

	require.NoError(t, os.Rename(data, filepath.Join(t.TempDir(), "moved")))
	afterCheck(func() bool { return len(f.parts.Troubles.Conditions()) == 1 })
	assert.NoDirExists(t, data)

	other := newFixture(t, func(parts *Parts) { parts.Socket = f.parts.Socket })
	f.stop()
	assert.True(t, NewClient(other.parts.Socket).IsListening(t.Context()), "another server's socket is left alone")
}

func TestAStopSocketThatIsTakenIsATroubleAndTheMainSocketStillStops(t *testing.T) {
	f := newFixture(t, func(parts *Parts) {
		taken := &socket{address: parts.StopSocket}
		_, err := taken.listen()
		require.NoError(t, err)
		t.Cleanup(taken.close)
	})
	require.Eventually(t, func() bool { return len(f.parts.Troubles.Conditions()) == 1 }, time.Minute, time.Millisecond)
	assert.Equal(t, "trouble.no_socket", f.parts.Troubles.Conditions()[0].Trouble.ID)
	_, err := Call(t.Context(), f.Client, api.StopAll, api.None{})
	require.NoError(t, err)
}
