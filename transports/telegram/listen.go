package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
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
	// fullPage is the most updates that one poll brings.
	fullPage = 100
	// unconfirmedPause is the wait between polls while updates stay unconfirmed, since no poll is held then.
	unconfirmedPause = time.Second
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
	p := poller{Transport: t, receiver: receiver, lastSuccess: t.clock.Now(), handed: map[int64]bool{}}
	for ctx.Err() == nil {
		p.noteCatchUp()
		attempt, cancel := t.catchUps.UntilAfter(ctx, p.catchUp.call)
		pause, err := p.poll(attempt)
		switch {
		case err == nil:
			p.succeeded()
			startMenu()
			t.menuCheck.Wake()
		case attempt.Err() == nil:
			pause = p.failed(err)
		default:
			p.abandoned = t.clock.Now()
		}
		remote.Pause(attempt, t.clock, pause)
		cancel()
	}
	p.dropCatchUpClient()
	menu.Wait()
	t.client.CloseIdleConnections()
}

// poller is the state of one Listen.
type poller struct {
	*Transport
	receiver core.Receiver
	// offset confirms every update before it. It follows the last update, not the highest, since
	// ids start anew after a silent week.
	offset int64
	albums growingAlbums
	// handed has the updates that the receiver has taken, and that stay unconfirmed behind an album.
	handed    map[int64]bool
	failures  int
	connected bool
	// lastSuccess is when a poll last succeeded. lastConflict is when another program's poll last ended
	// one of ours, and is zero once that program counts as gone.
	lastSuccess, lastConflict time.Time
	// abandoned is when a poll was last given up for a catch-up. Telegram may yet take that poll for a rival of the
	// next one.
	abandoned time.Time
	catchUp   catchUp
	// lastTrouble is the id of the trouble that the receiver was last told of, so that it is not told
	// twice.
	lastTrouble string
}

// poll fetches one page of updates and hands it over. It returns the pause before the next poll.
func (p *poller) poll(ctx context.Context) (time.Duration, error) {
	wait := pollLength
	if p.isCatchingUp() || !p.connected && p.lastConflict.IsZero() {
		// Such a poll returns at once, which shows without delay that the connection works and what waits.
		wait = 0
	}
	asked := time.Now()
	updates, err := p.fetch(ctx, wait)
	if err != nil {
		return 0, err
	}
	if len(updates) == 0 {
		p.caughtUp()
		// A proxy that does not hold polls must not make this a busy loop.
		return min(wait, firstRetry) - time.Since(asked), nil
	}
	return p.handOver(ctx, updates, asked)
}

// handOver gives the receiver all that is complete on a page, and moves the offset past what needs no second look.
// It returns the pause before the next poll.
func (p *poller) handOver(ctx context.Context, page []update, asked time.Time) (time.Duration, error) {
	fresh := slices.DeleteFunc(slices.Clone(page), func(one update) bool { return p.handed[one.ID] })
	complete, held := p.albums.holdBack(actionsOf(fresh), page, asked)
	inputs, err := p.translate(ctx, complete)
	if err != nil {
		return 0, err
	}
	if len(complete) > 0 {
		err = p.receiver.Receive(inputs)
	}
	isKept, isFull := errors.Is(err, core.ErrKeptInMemory), len(page) >= fullPage
	if err != nil && !isKept {
		return 0, core.Say("telegram.not_stored").Because(err)
	}
	owesEarlier := slices.ContainsFunc(held, func(album action) bool {
		return !sentAt(album[0].Message).After(p.catchUp.began)
	})
	// In a chat that is never silent, no poll comes back empty.
	if !isFull && !owesEarlier && (isKept || slices.ContainsFunc(inputs, p.catchUp.isAfter)) {
		p.caughtUp()
	}
	switch {
	case isKept && !isFull:
		// These stay unconfirmed. A full page cannot, since it would hide the updates behind it.
		return unconfirmedPause, nil
	case len(held) == 0:
		p.offset = page[len(page)-1].ID + 1
		clear(p.handed)
		return 0, nil
	}
	p.offset = held[0][0].ID
	for _, one := range slices.Concat(complete...) {
		p.handed[one.ID] = true
	}
	maps.DeleteFunc(p.handed, func(id int64, _ bool) bool { return id < p.offset })
	if isFull {
		return 0, nil
	}
	return albumPause, nil
}

func (p *poller) fetch(ctx context.Context, wait time.Duration) ([]update, error) {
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
	response, err := errorReader{cmp.Or(p.catchUp.client, p.client), p.secret}.Do(request)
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
	page := make([]update, len(answer.Result))
	for i, raw := range answer.Result {
		if page[i] = decodeUpdate(raw); page[i].ID == 0 {
			return nil, errors.New("an update has no id")
		}
	}
	return page, nil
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
		case refused.Status == http.StatusConflict && p.clock.Now().Sub(p.abandoned).Abs() < pollGrace:
			p.abandoned = time.Time{}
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
		p.receiver.Troubled(trouble)
	}
	return pause
}
