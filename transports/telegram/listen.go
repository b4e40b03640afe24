package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/remote"
)

const (
	// pollLength is the longest that Telegram holds a poll, and pollGrace the wait beyond it.
	pollLength = 50 * time.Second
	pollGrace  = 10 * time.Second
	// tapLifetime is how long Telegram keeps a tap that nobody fetches.
	tapLifetime = 150 * time.Second
	// conflictQuietTime is how long polls must succeed before another program that polled the bot counts
	// as gone.
	conflictQuietTime = 45 * time.Second

	firstRetry    = 100 * time.Millisecond
	slowestRetry  = 5 * time.Second
	badTokenRetry = time.Minute
)

// Listen has its own polling loop, because the library's confirms updates before they are stored, and has
// no way to say that it is connected.
func (t *Transport) Listen(ctx context.Context, receiver core.Receiver) {
	var menu sync.WaitGroup
	// The menu is registered only after the first poll, so that its calls do not delay receiving.
	startMenu := sync.OnceFunc(func() {
		menu.Go(func() { remote.KeepMenu(ctx, t.clock, t.menuCheck, receiver, t.register) })
	})
	p := poller{Transport: t, receiver: receiver, lastSuccess: t.clock.Now()}
	for ctx.Err() == nil {
		if err := p.poll(ctx); err == nil {
			p.succeeded()
			startMenu()
			t.menuCheck.Wake()
		} else if ctx.Err() == nil {
			remote.Pause(ctx, t.clock, p.failed(err))
		}
	}
	menu.Wait()
	t.client.CloseIdleConnections()
}

// poller is the state of one Listen.
type poller struct {
	*Transport
	receiver core.Receiver
	// offset confirms every update before it. It follows the last update, not the highest, since
	// ids start anew after a silent week.
	offset    int64
	failures  int
	connected bool
	// lastSuccess is when a poll last succeeded. lastConflict is when another program's poll last ended
	// one of ours, and is zero once that program counts as gone.
	lastSuccess, lastConflict time.Time
	// lastTrouble is the id of the trouble that the receiver was last told of, so that it is not told
	// twice.
	lastTrouble string
}

func (p *poller) poll(ctx context.Context) error {
	wait := pollLength
	if !p.connected && p.lastConflict.IsZero() {
		// Until connected, a poll returns at once, which shows without delay that the connection works.
		wait = 0
	}
	asked := time.Now()
	updates, err := p.fetch(ctx, wait)
	if err != nil {
		return err
	}
	if len(updates) == 0 {
		// A proxy that does not hold polls must not make this a busy loop.
		remote.Pause(ctx, p.clock, min(wait, firstRetry)-time.Since(asked))
		return nil
	}
	inputs, last, err := p.translate(ctx, updates)
	if err != nil {
		return err
	}
	if len(inputs) > 0 {
		if err := p.receiver.Receive(inputs); err != nil {
			return core.Say("telegram.not_stored").With("Reason", err.Error())
		}
	}
	p.offset = last + 1
	return nil
}

func (p *poller) fetch(ctx context.Context, wait time.Duration) ([]json.RawMessage, error) {
	limited, cancel := remote.Within(ctx, p.clock, wait+pollGrace)
	defer cancel()
	form := url.Values{
		"offset":  {strconv.FormatInt(p.offset, 10)},
		"timeout": {strconv.Itoa(int(wait.Seconds()))},
		// When this is left out, Telegram keeps whatever another program last asked for.
		"allowed_updates": {`["message","callback_query"]`},
	}
	request, err := http.NewRequestWithContext(limited, http.MethodPost,
		p.apiURL+"/bot"+p.api.Token()+"/getUpdates", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := errorReader{p.client, p.secret}.Do(request)
	if errors.Is(err, context.Canceled) {
		// The connections that sends would use have most likely died along with this one.
		p.client.CloseIdleConnections()
		return nil, context.DeadlineExceeded
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		OK     bool              `json:"ok"`
		Result []json.RawMessage `json:"result"`
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, fmt.Errorf("reading updates: %w", err)
	}
	if !answer.OK {
		return nil, errors.New("the answer is not from the Bot API")
	}
	return answer.Result, nil
}

func (p *poller) succeeded() {
	now := p.clock.Now()
	afterGap := now.Sub(p.lastSuccess) > tapLifetime || !p.lastConflict.IsZero()
	p.lastSuccess, p.failures = now, 0
	if now.Sub(p.lastConflict) < conflictQuietTime {
		return
	}
	if !p.connected || afterGap {
		p.receiver.Connected(afterGap)
	}
	p.connected, p.lastConflict, p.lastTrouble = true, time.Time{}, ""
}

// failed handles a failed poll, and returns the pause before the next one. It tells the receiver what is
// wrong once the failure has lasted, or at once if a retry cannot help.
func (p *poller) failed(err error) time.Duration {
	p.connected = false
	p.failures++
	pause := core.Backoff{First: firstRetry, Longest: slowestRetry}.After(p.failures)
	tellOwner := p.failures > 2
	if refused, ok := errors.AsType[*apiError](err); ok {
		switch {
		case refused.Status == http.StatusTooManyRequests:
			pause = refused.retryAfter()
		case refused.isBadToken():
			pause, tellOwner = core.Backoff{First: time.Second, Longest: badTokenRetry}.After(p.failures), true
		case refusedWith(err, "webhook"):
			tellOwner = true
		case refused.Status == http.StatusConflict:
			p.lastConflict, tellOwner = p.clock.Now(), true
		}
	}
	trouble, isPhrase := errors.AsType[core.Phrase](err)
	if !isPhrase {
		trouble = p.trouble(err)
	}
	if tellOwner && trouble.ID != p.lastTrouble {
		p.lastTrouble = trouble.ID
		slog.Warn("polling Telegram failed", "error", p.scrub(err))
		p.receiver.Troubled(trouble)
	}
	return pause
}
