package web_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
)

func (v *visitor) address() string { return strings.TrimPrefix(v.base, "http://") }

func TestAStrangerStartsNoSearchThroughTheProcesses(t *testing.T) {
	t.Parallel()
	s := newSite(t, listening)
	owner := s.logIn()
	var checks atomic.Int32
	s.onPeerCheck.Store(new(func(context.Context) { checks.Add(1) }))
	stranger := s.visitorAt(s.link())
	assert.Equal(t, http.StatusUnauthorized, stranger.get(api.LoginPath+"GUESSED").status)
	assert.Equal(t, http.StatusUnauthorized, stranger.get("/", "Cookie", owner.cookie().Name+"=guessed").status)
	assert.Zero(t, checks.Load())
	stranger.get("/", "Cookie", owner.cookie().String())
	assert.EqualValues(t, 1, checks.Load())
}

func TestANewLinkEndsTheLoginThatTheBrowserHad(t *testing.T) {
	t.Parallel()
	s := newSite(t, listening)
	v := s.logIn()
	earlier := v.cookie().String()
	v.page(strings.TrimPrefix(s.link(), v.base))
	assert.Len(t, apitest.Call(t, s.api, api.ListLogins, api.None{}), 1)
	assert.Equal(t, http.StatusUnauthorized, s.visitorAt(s.link()).get("/", "Cookie", earlier).status)
}

func TestTheFirstRequestsOfABrowserShareOneLogin(t *testing.T) {
	t.Parallel()
	s := newSite(t, listening)
	const logins, requests = 10, 8
	for range logins {
		_, secret, _ := strings.Cut(s.link(), api.LoginPath)
		credential, err := s.api.OfferLogin(secret)
		require.NoError(t, err)
		var tabs sync.WaitGroup
		for range requests {
			tabs.Go(func() {
				_, err := s.api.Authenticate(api.Visit{Credential: credential, Host: "localhost"})
				assert.NoError(t, err)
			})
		}
		tabs.Wait()
	}
	assert.Len(t, apitest.Call(t, s.api, api.ListLogins, api.None{}), logins)
}

func TestConnectionsBeyondTheLimitWait(t *testing.T) {
	t.Parallel()
	s := newSite(t, listening)
	v := s.visitorAt(s.link())
	silent := make([]net.Conn, 128)
	for i := range silent {
		var err error
		silent[i], err = net.Dial("tcp", v.address())
		require.NoError(t, err)
	}
	impatient := http.Client{Transport: v.Transport, Timeout: 300 * time.Millisecond}
	response, err := impatient.Get(v.base)
	if !assert.ErrorIs(t, err, context.DeadlineExceeded) && err == nil {
		response.Body.Close()
	}
	for _, connection := range silent {
		require.NoError(t, connection.Close())
	}
	assert.Equal(t, http.StatusUnauthorized, v.get("/").status)
}

func TestAListenerThatStopsEndsItsStreamsAndLetsAFormFinish(t *testing.T) {
	// The form has two real seconds, so this does not run beside the other tests.
	s := newSite(t, listening)
	owner := s.logIn()
	action, fields := owner.form("/", "Pause and stop all")
	stream, err := owner.Get(owner.base + "/events") //nolint:bodyclose // It is closed below.
	require.NoError(t, err)
	defer stream.Body.Close()

	// The form is held up in the check of its new connection, until the stream has ended.
	s.onPeerCheck.Store(new(func(ctx context.Context) {
		s.reload("")
		_, err := io.ReadAll(stream.Body)
		assert.NoError(t, err)
		assert.NoError(t, ctx.Err())
	}))
	sent := s.visitorAt(owner.base).do(http.MethodPost, action, fields,
		"Cookie", owner.cookie().String(), "Veglia-Script", "1")
	assert.Equal(t, http.StatusOK, sent.status, sent.body)
	assert.True(t, apitest.Call(t, s.api, api.GetPause, api.None{}).Paused)
}

func TestNoLinkLeadsToTheHostOfTheCookieBehindAProxy(t *testing.T) {
	t.Parallel()
	s := newSite(t, "web: {listen: '127.0.0.1:0', url: 'https://mini.example.org'}\n"+fiveJobs)
	night, v := s.writeNight(), s.logIn()
	for address, isLink := range map[string]bool{
		"https://forge.example.org/pull/1": true, "https://mini.example.org:3000/pull/1": false,
	} {
		s.write(func(tx *core.Tx) {
			change, _ := tx.Changes().Get(night.change.ID)
			change.Landed.Remote = &core.Landing{Branch: "main", URL: address}
			tx.Changes().Put(change)
		})
		page := v.page("/changes/" + night.change.ID.String())
		assert.Contains(t, page.text(), address)
		assert.Equal(t, isLink, strings.Contains(page.body, `href="`+address), address)
	}
}

func TestATicketsButtonInAReportLeadsToItsTask(t *testing.T) {
	s, _, v := ordinary(t)
	id := apitest.Call(t, s.api, api.ListTasks, api.Listing{})[0].ID.String()
	action, fields := v.form("/", "Pause and stop all")
	show := core.Press{Verb: core.PressShowTask, Target: id}
	page := v.do(http.MethodPost, action, url.Values{"token": fields["token"], "press": {show.String()}})
	assert.Equal(t, http.StatusOK, page.status)
	assert.Contains(t, page.body, `id="task-`+id+`"`)
}
