package nats

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// queueWithUpload has the engine start a run whose owner sent a file along.
func (r *rig) queueWithUpload(path string) (run core.RunID) {
	storagetest.Write(r.T, r.store, func(tx *core.Tx) {
		run = tx.AddRun(core.Run{
			Job: "build", Agent: "shell", Cause: core.ByHand, Status: core.RunQueued, Created: time.Now(),
			Params: core.RunParams{Files: []string{path}},
		}).ID
	})
	r.engine.Wake()
	return run
}

func TestUploadsAreReadAfterTheCommitAndSurviveACrashAheadOfLaterOrders(t *testing.T) {
	r := newRig(t)
	w := r.worker("office", storagetest.Open(t))
	r.stopFleet()

	// The file does not exist yet, so a read inside the transaction could not have found it.
	path := filepath.Join(t.TempDir(), "photo.png")
	var run core.RunID
	before, after := core.ToolResult{Text: "before"}, core.ToolResult{Text: "after"}
	storagetest.Write(t, r.store, func(tx *core.Tx) {
		run = tx.AddRun(core.Run{Job: "build", Agent: "shell", Host: "office", Status: core.RunRunning}).ID
		r.fleet.Send(tx, "office", core.Order{Run: run, ToolResult: &before})
		r.fleet.Send(tx, "office", core.Order{Run: run, Start: &core.Assignment{Job: "build", Uploads: []string{path}}})
		r.fleet.Send(tx, "office", core.Order{Run: run, ToolResult: &after})
		r.fleet.Send(tx, "office", core.Order{Run: run, Stop: new(core.Say("stop.all"))})
	})
	content := bytes.Repeat([]byte("0123456789"), pieceBytes/2)
	require.NoError(t, os.WriteFile(path, content, 0o600))

	restarted, err := NewFleet(r.store, r.live, r.troubles)
	require.NoError(t, err)
	r.start(func(ctx context.Context) { restarted.Run(ctx, r.engine) })
	assert.Equal(t, &before, next(t, w.orders).ToolResult)
	start := next(t, w.orders).Start
	require.NotNil(t, start)
	require.Len(t, start.Files, 1)
	assert.Equal(t, "photo.png", start.Files[0].Name)
	assert.True(t, bytes.Equal(content, start.Files[0].Data))
	assert.Equal(t, &after, next(t, w.orders).ToolResult)
	assert.NotNil(t, next(t, w.orders).Stop)
}

func TestAnUploadThatCannotBeReadFailsItsRunAndBlocksNoOther(t *testing.T) {
	r := newRig(t)
	w := r.worker("office", storagetest.Open(t))
	run := r.queueWithUpload(filepath.Join(t.TempDir(), "gone.png"))
	r.eventually(func() bool { return r.run(run).Status.HasEnded() })
	assert.Equal(t, core.RunFailed, r.run(run).Status)
	assert.ErrorContains(t, r.run(run).Reason, "gone.png")
	r.startRun(w)
}

// resendUpload has the connection fail after the first piece of a start order. It then writes the order's upload
// anew, restarts the fleet, and waits until the run has either reached the worker or ended.
func (r *rig) resendUpload(w *testWorker, before, after []byte) (run core.RunID) {
	r.stopFleet()
	path := filepath.Join(r.TempDir(), "data.csv")
	require.NoError(r, os.WriteFile(path, before, 0o600))
	storagetest.Write(r.T, r.store, func(tx *core.Tx) {
		run = tx.AddRun(core.Run{Job: "build", Agent: "shell", Host: "office", Status: core.RunRunning}).ID
		r.fleet.Send(tx, "office", core.Order{Run: run, Start: &core.Assignment{Job: "build", Uploads: []string{path}}})
	})
	conn, _ := r.dial(DaemonName)
	conn.streams = &failsAfterOnePublish{JetStream: conn.streams}
	require.ErrorIs(r, r.fleet.outbox.flush(r.Context(), conn), os.ErrClosed)

	require.NoError(r, os.WriteFile(path, after, 0o600))
	restarted, err := NewFleet(r.store, r.live, r.troubles)
	require.NoError(r, err)
	r.start(func(ctx context.Context) { restarted.Run(ctx, r.engine) })
	r.eventually(func() bool { return len(w.orders) > 0 || r.run(run).Status.HasEnded() })
	return run
}

func TestAnUploadThatWasPartlySentArrivesWhole(t *testing.T) {
	r := newRig(t)
	w := r.worker("office", storagetest.Open(t))
	content := bytes.Repeat([]byte("0123456789"), pieceBytes/2)
	r.resendUpload(w, content, content)
	assert.True(t, bytes.Equal(content, next(t, w.orders).Start.Files[0].Data))
}

func TestAnUploadThatChangesBetweenTwoTriesFailsItsRun(t *testing.T) {
	r := newRig(t)
	w := r.worker("office", storagetest.Open(t))
	run := r.resendUpload(w, bytes.Repeat([]byte("a"), 2*pieceBytes), bytes.Repeat([]byte("b"), 2*pieceBytes))
	require.Zero(t, len(w.orders), "the worker was given a mixture of both versions")
	assert.Equal(t, core.RunFailed, r.run(run).Status)
	assert.ErrorIs(t, r.run(run).Reason, errUploadChanged)
}

type failsAfterOnePublish struct {
	jetstream.JetStream
	published bool
}

func (s *failsAfterOnePublish) Publish(
	ctx context.Context, subject string, data []byte, options ...jetstream.PublishOpt,
) (*jetstream.PubAck, error) {
	if s.published {
		return nil, os.ErrClosed
	}
	s.published = true
	return s.JetStream.Publish(ctx, subject, data, options...)
}
