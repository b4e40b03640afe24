package web_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/core/login"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

const withOwner = "telegram: {token: '123:dummy-token-for-tests', owners: [7], api_url: 'http://127.0.0.1:1'}\n"

func (v *visitor) isLoggedIn() bool { return v.get("/").status == http.StatusOK }

func (v *visitor) cookie() *http.Cookie {
	address, err := url.Parse(v.base)
	require.NoError(v.tb, err)
	return v.Jar.Cookies(address)[0]
}

// linkFor is the link that /web gives an owner in a chat.
func (s *site) linkFor(owner string) (api.WebLink, error) {
	caller := api.Caller{Role: api.AsOwner, Actor: core.Actor{Name: "chatter", Via: "telegram"}}
	return api.OpenWeb.Call(s.tb.Context(), s.api, caller, owner)
}

func (s *site) logInAs(owner string) *visitor {
	link, err := s.linkFor(owner)
	require.NoError(s.tb, err)
	return s.logInWith(link.URL)
}

func TestALinkLogsInOnceAndExpires(t *testing.T) {
	t.Parallel()
	s := newSite(t, listening)
	link, late := s.link(), s.link()
	first, second := s.logInWith(link), s.visitorAt(link)
	path := strings.TrimPrefix(link, first.base)
	refused := second.get(path)
	assert.Equal(t, http.StatusUnauthorized, refused.status)
	assert.Contains(t, refused.text(), "has been used, or has expired")
	assert.False(t, second.isLoggedIn())
	assert.Contains(t, first.page(path).text(), "Nothing is waiting", "going back to the link is no error")

	s.clock.Set(morning.Add(login.LinkLife + time.Minute))
	assert.Equal(t, http.StatusUnauthorized, second.get(strings.TrimPrefix(late, second.base)).status)
	assert.True(t, first.isLoggedIn())
	s.clock.Set(morning.Add(login.Life + time.Minute))
	assert.False(t, first.isLoggedIn())
}

func TestAPreviewDoesNotUseALinkUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, listening)
	link := s.link()
	fetcher := s.visitorAt(link)
	path := strings.TrimPrefix(link, fetcher.base)
	for _, preview := range []answer{
		fetcher.get(path, "User-Agent", "TelegramBot (like TwitterBot)"),
		fetcher.get(path, "User-Agent", "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)"),
		fetcher.get(path, "Sec-Purpose", "prefetch"), fetcher.do(http.MethodHead, path, nil),
	} {
		assert.Equal(t, http.StatusOK, preview.status)
	}
	assert.False(t, fetcher.isLoggedIn())

	fetcher.Jar = nil
	assert.Equal(t, http.StatusUnauthorized, fetcher.get(path).status, "one that passes for a browser keeps no cookie")
	assert.Empty(t, apitest.Call(t, s.api, api.ListLogins, api.None{}))

	person := s.visitorAt(link)
	person.do(http.MethodPost, path, nil, "User-Agent", "a phone by Cubot")
	assert.True(t, person.isLoggedIn(), "a person who is taken for a preview has the button")
}

func TestAStrangerGetsNothing(t *testing.T) {
	t.Parallel()
	s, paths := states["ordinary"](t, "en")
	owner := s.logIn()
	action, fields := owner.form("/", ">Allow<")
	stranger := s.visitorAt(s.link())
	paths["events"], paths["diff"], paths["unknown"] = "/events", paths["change"]+"/diff", "/unknown"
	id, _, _ := strings.Cut(owner.cookie().Value, ".")
	for _, cookie := range []string{"", owner.cookie().Name + "=" + id + ".GUESSED", owner.cookie().Name + "="} {
		for _, path := range paths {
			page := stranger.get(path, "Cookie", cookie)
			assert.Equal(t, http.StatusUnauthorized, page.status, path)
			assert.NotContains(t, page.body, "fixer", path)
		}
		assert.Equal(t, http.StatusUnauthorized, stranger.do(http.MethodPost, action, fields, "Cookie", cookie).status)
	}
	assert.Len(t, apitest.Call(t, s.api, api.ListPending, api.None{}), 1)
}

func TestOtherHostsAndOriginsAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, "web: {listen: '127.0.0.1:0', url: 'https://Mini.example.org:443/'}")
	v := s.logIn()
	cookie := v.cookie().String()
	assert.Equal(t, http.StatusForbidden, v.get("/", "Host", "rebound.example.org", "Cookie", cookie).status)
	assert.Equal(t, http.StatusUnauthorized, v.get("/", "Host", "mini.example.org", "Cookie", cookie).status,
		"a cookie works only at the address where it was given")

	action, fields := v.form("/", "Pause and stop all")
	for _, headers := range [][]string{
		{"Origin", "https://elsewhere.example.org"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"},
		{"Sec-Fetch-Site", "same-site"},
	} {
		assert.Equal(t, http.StatusForbidden, v.do(http.MethodPost, action, fields, headers...).status, headers)
	}
	assert.Equal(t, http.StatusForbidden, v.do(http.MethodPost, action, url.Values{"press": fields["press"]}).status)
	assert.Equal(t, http.StatusNotFound, v.get(action+"?"+fields.Encode()).status)
	assert.False(t, apitest.Call(t, s.api, api.GetPause, api.None{}).Paused)

	v.do(http.MethodPost, action, fields, "Origin", "https://mini.example.org", "Referer",
		"https://x.org//elsewhere.org")
	assert.True(t, apitest.Call(t, s.api, api.GetPause, api.None{}).Paused, "a proxy may replace the Host")

	link := apitest.Call(t, s.api, api.OpenWeb, "")
	v.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	given := v.get(strings.TrimPrefix(link.RemoteURL, "https://mini.example.org"), "Host", "mini.example.org")
	assert.Regexp(t, `; HttpOnly; Secure; SameSite=Lax$`, given.header.Get("Set-Cookie"))
	assert.Contains(t, given.header.Get("Content-Security-Policy"), "default-src 'none'")
}

func TestAConnectionFromARunCanUseNeitherALinkNorACookie(t *testing.T) {
	t.Parallel()
	s := newSite(t, listening)
	owner, link := s.logIn(), s.link()
	s.isFromRun.Store(true)
	run := s.visitorAt(link)
	assert.Equal(t, http.StatusForbidden, run.get(strings.TrimPrefix(link, run.base)).status)
	assert.Equal(t, http.StatusForbidden, run.get("/", "Cookie", owner.cookie().String()).status)
	assert.Contains(t, s.api.Printer().Say(s.troubles.Take(1).Events[0].Text), "A process of a run tried")
}

func TestLoginsAreListedEndedAndInTheJournal(t *testing.T) {
	t.Parallel()
	s := newSite(t, listening)
	link := s.link()
	phone := s.visitorAt(link)
	phone.get(strings.TrimPrefix(link, phone.base), "User-Agent", "Mozilla/5.0 (iPhone) Safari/604.1")
	desk, laptop, unused := s.logIn(), s.logIn(), s.link()
	logins := apitest.Call(t, s.api, api.ListLogins, api.None{})
	require.Len(t, logins, 3)
	assert.Equal(t, "Safari, iPhone", logins[2].Device)

	var stored bytes.Buffer
	require.NoError(t, s.store.Export(&stored))
	assert.Contains(t, stored.String(), string(logins[2].ID))
	for _, secret := range []string{link, unused, phone.cookie().Value} {
		assert.NotContains(t, stored.String(), secret[len(secret)-20:])
	}

	assert.Contains(t, desk.submit("/settings", string(logins[2].ID)).text(), "1 login has ended")
	assert.False(t, phone.isLoggedIn())
	ended := apitest.Call(t, s.api, api.ListJournal, api.JournalListing{})[0]
	assert.Equal(t, api.Person{Name: "owner", Via: core.ViaWeb}, ended.By)
	assert.Equal(t, "ended login "+string(logins[2].ID), ended.Text)

	desk.press("/settings", "Log out everywhere")
	assert.False(t, laptop.isLoggedIn())
	assert.Equal(t, http.StatusUnauthorized, laptop.get(strings.TrimPrefix(unused, laptop.base)).status)
}

func TestALoginEndsForGoodWithItsOwner(t *testing.T) {
	t.Parallel()
	s := newSite(t, listening+withOwner)
	pair := func(tx *core.Tx) {
		tx.PairedOwners().Put(core.Owner{Service: "telegram", User: "8", Paired: s.clock.Now()})
	}
	s.write(pair)
	inFile, paired, atMachine := s.logInAs("telegram:7"), s.logInAs("telegram:8"), s.logIn()
	unused, err := s.linkFor("telegram:8")
	require.NoError(t, err)

	apitest.Call(t, s.api, api.RemoveOwner, "telegram:8")
	s.write(pair)
	assert.False(t, paired.isLoggedIn())
	assert.Equal(t, http.StatusUnauthorized, paired.get(strings.TrimPrefix(unused.URL, paired.base)).status)

	assert.True(t, inFile.isLoggedIn())
	s.reload(listening)
	assert.False(t, inFile.isLoggedIn())
	require.Eventually(t, func() bool {
		return len(storagetest.Read(t, s.store, func(tx *core.Tx) []login.Login {
			return slices.Collect(login.Table(tx).All())
		})) == 1
	}, time.Minute, time.Millisecond)
	s.reload(listening + withOwner)
	assert.False(t, inFile.isLoggedIn())
	assert.True(t, atMachine.isLoggedIn())

	s.write(func(tx *core.Tx) { tx.BeginGeneration(core.Generation{Restored: morning}) })
	assert.False(t, atMachine.isLoggedIn(), "a restore ends every login")
}

func TestTheListenerFollowsTheConfig(t *testing.T) {
	t.Parallel()
	s := newSite(t, withOwner)
	listensOn := func(count int) func() bool { return func() bool { return len(s.live.OwnPorts()) == count } }
	_, err := s.linkFor("telegram:7")
	require.ErrorIs(t, err, core.Say("web.not_served"))
	assert.Empty(t, s.live.OwnPorts())

	opened := s.logIn()
	assert.Equal(t, fmt.Sprint("http://127.0.0.1:", s.live.OwnPorts()[0]), opened.base)

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s.reload("web: {listen: '" + taken.Addr().String() + "'}")
	require.Eventually(t, func() bool { return len(s.troubles.Conditions()) == 1 }, time.Minute, time.Millisecond)
	assert.True(t, s.troubles.Conditions()[0].Alert)
	assert.Contains(t, s.api.Printer().Say(s.troubles.Conditions()[0].Trouble),
		"cannot listen on "+taken.Addr().String())
	assert.Empty(t, s.live.OwnPorts())

	require.NoError(t, taken.Close())
	require.Eventually(t, func() bool {
		s.clock.Set(morning)
		return listensOn(1)() && len(s.troubles.Conditions()) == 0
	}, time.Minute, time.Millisecond)
	assert.Equal(t, "http://"+taken.Addr().String(), s.logIn().base)

	s.reload("")
	require.Eventually(t, listensOn(0), time.Minute, time.Millisecond)
	_, err = net.Dial("tcp", taken.Addr().String())
	assert.Error(t, err)
}

func TestTheStoredNamesOfALogin(t *testing.T) {
	t.Parallel()
	keys := storagetest.StoredKeys(t, `{
		"id": "abc", "hash": "h", "form_token": "t", "host": "h:1", "device": "d", "generation": "g",
		"holder": {"name": "n", "via": "telegram", "owner": {"channel": "telegram", "user": "7"}},
		"created": "2027-01-01T00:00:00Z", "expires": "2027-01-31T00:00:00Z"
	}`, func(tx *core.Tx, stored login.Login) { login.Table(tx).Put(stored) })
	assert.Equal(t, []string{"login/abc"}, keys)
}
