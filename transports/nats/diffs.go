package nats

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
)

// A diff is not stored on its way. The daemon asks for it on a subject among the worker's replies, which is all that a
// worker may subscribe to, and the worker hands it over piece by piece, in calls.

const (
	// diffWait is how long the daemon waits for each piece.
	diffWait = 30 * time.Second
	// maxEncodedDiff allows for base64, and for the names of the files.
	maxEncodedDiff = 4 * core.MaxDiff
)

var errNoDiffReader = errors.New("nobody waits for this diff any longer")

func diffSubject(host string) string { return replyPrefix(host) + ".diff" }

// diffReaders are the daemon's calls of ReadDiff that wait for pieces.
type diffReaders struct {
	mu sync.Mutex
	// conn is nil until the daemon has connected.
	conn    *connection
	waiting map[diffKey]diffReader
}

type diffKey struct{ host, request string }

type diffReader struct {
	pieces chan diffPiece
	done   <-chan struct{}
}

func (d *diffReaders) use(conn *connection) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.conn = conn
}

// add gives the connection on which to ask, or nil.
func (d *diffReaders) add(key diffKey, reader diffReader) *connection {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.waiting == nil {
		d.waiting = map[diffKey]diffReader{}
	}
	d.waiting[key] = reader
	return d.conn
}

func (d *diffReaders) remove(key diffKey) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.waiting, key)
}

// take handles a diffCall.
func (d *diffReaders) take(_ context.Context, host string, piece diffPiece) (struct{}, error) {
	d.mu.Lock()
	reader, found := d.waiting[diffKey{host, piece.Request}]
	d.mu.Unlock()
	if !found {
		return struct{}{}, errNoDiffReader
	}
	select {
	case reader.pieces <- piece:
		return struct{}{}, nil
	case <-reader.done:
		return struct{}{}, errNoDiffReader
	}
}

// ReadDiff implements core.DiffReader for the changes of workers.
func (f *Fleet) ReadDiff(ctx context.Context, host string, revision core.Revision) (core.Diff, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	key, reader := diffKey{host, rand.Text()}, diffReader{make(chan diffPiece), ctx.Done()}
	conn := f.diffs.add(key, reader)
	defer f.diffs.remove(key)
	unanswered := core.Say("nats.no_diff").With("Host", host)
	if conn == nil || !f.Present(host) {
		return core.Diff{}, unanswered
	}
	request, err := json.Marshal(diffRequest{ID: key.request, Revision: revision})
	if err == nil {
		err = conn.Publish(diffSubject(host), request)
	}
	var encoded []byte
	for err == nil && len(encoded) <= maxEncodedDiff {
		select {
		case piece := <-reader.pieces:
			if encoded = append(encoded, piece.Data...); !piece.More {
				return decodeDiff(encoded)
			}
		case <-time.After(diffWait):
			return core.Diff{}, unanswered
		case <-ctx.Done():
			return core.Diff{}, ctx.Err()
		}
	}
	return core.Diff{}, unanswered
}

func decodeDiff(encoded []byte) (core.Diff, error) {
	var answer reply[core.Diff]
	if err := json.Unmarshal(encoded, &answer); err != nil {
		return core.Diff{}, err
	}
	if !answer.Refusal.IsZero() {
		return core.Diff{}, answer.Refusal
	}
	return answer.Output, nil
}

// serveDiffs answers the daemon's requests, one at a time, until ctx ends.
func (w *Worker) serveDiffs(ctx context.Context, conn *connection, requests *nats.Subscription) {
	for ctx.Err() == nil && requests.IsValid() {
		var request diffRequest
		message, err := requests.NextMsgWithContext(ctx)
		if err == nil && json.Unmarshal(message.Data, &request) == nil {
			w.sendDiff(ctx, conn, request)
		}
	}
}

// sendDiff masks this machine's secrets, which the daemon does not know. It gives up at the first failure, which the
// daemon notices as silence.
func (w *Worker) sendDiff(ctx context.Context, conn *connection, request diffRequest) {
	var answer reply[core.Diff]
	var err error
	if answer.Output, err = w.Diffs.ReadDiff(ctx, "", request.Revision); err != nil {
		answer.Refusal = config.PhraseOf(err).MapText(w.Live.Current().Mask)
	}
	answer.Output = api.Diff{Diff: answer.Output}.Masked(w.Live.Mask).Diff
	encoded, err := json.Marshal(answer)
	left := len(encoded)
	for data := range slices.Chunk(encoded, pieceBytes) {
		if left -= len(data); err == nil {
			piece := diffPiece{Request: request.ID, Data: data, More: left > 0}
			_, err = diffCall.ask(ctx, conn, w.Name, diffWait, piece)
		}
	}
}
