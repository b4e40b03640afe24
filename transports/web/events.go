package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

const (
	// eventGap is the least time between two events, so that a burst of commits draws the page once.
	eventGap = 250 * time.Millisecond
	// longestSilence keeps a proxy from closing the stream, and the times on the page from growing old.
	longestSilence = 30 * time.Second
	// logInterval is how often the log of a run that is being watched is looked at.
	logInterval = 400 * time.Millisecond
)

// events is a stream of server-sent events. Each only says that the page should be fetched again. The stream ends with
// its login, and with streaming.
func (v *visit) events(streaming context.Context) error {
	ctx, cancel := context.WithCancel(v.request.Context())
	defer cancel()
	defer context.AfterFunc(streaming, cancel)()
	v.request = v.request.WithContext(ctx)

	v.writer.Header().Set("Content-Type", "text/event-stream")
	v.writer.Header().Set("X-Accel-Buffering", "no")
	stream := http.NewResponseController(v.writer)
	send := func(text string) bool {
		_ = stream.SetWriteDeadline(time.Now().Add(longestSilence))
		_, err := fmt.Fprint(v.writer, text+"\n\n")
		return err == nil && stream.Flush() == nil
	}
	// The server's own deadline for reading would end the stream.
	_ = stream.SetReadDeadline(time.Time{})

	var log watchedLog
	if run, isNumber := core.ParseNumber[core.RunID](v.query("run")); isNumber {
		ticker := time.NewTicker(logInterval)
		defer ticker.Stop()
		log = watchedLog{path: v.Live.Current().LogFile(run), ticks: ticker.C}
	}
	seen := uint64(v.number("seen"))
	for isOpen := send("retry: 2000"); isOpen && v.awaitUpdate(seen, &log); {
		seen, _ = v.API.Updates.Next()
		// A page whose login has ended gets one more event, and learns of that when it is fetched.
		isOpen = send("data: changed") && !errors.Is(v.authenticate(), api.ErrNotLoggedIn)
		select {
		case <-time.After(eventGap):
		case <-v.request.Context().Done():
		}
	}
	return nil
}

// watchedLog is a run's log, which grows with no commit. The zero value never does.
type watchedLog struct {
	path  string
	ticks <-chan time.Time
	size  int64
	at    time.Time
}

func (l *watchedLog) hasChanged() bool {
	info, err := os.Stat(l.path)
	if err != nil || info.Size() == l.size && info.ModTime().Equal(l.at) {
		return false
	}
	l.size, l.at = info.Size(), info.ModTime()
	return true
}

// awaitUpdate returns true once there is something new to show, and false when the browser has gone.
func (v *visit) awaitUpdate(seen uint64, log *watchedLog) bool {
	count, next := v.API.Updates.Next()
	silence := time.After(longestSilence)
	for count == seen {
		select {
		case <-next:
			return true
		case <-silence:
			return true
		case <-log.ticks:
			if log.hasChanged() {
				return true
			}
		case <-v.request.Context().Done():
			return false
		}
	}
	return v.request.Context().Err() == nil
}
