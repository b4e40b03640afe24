package web_test

import (
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/web"
)

const listening = "web: {listen: '127.0.0.1:0'}\n"

// morning is what the clock shows when a test begins.
var morning = time.Date(2027, time.March, 24, 7, 42, 0, 0, time.UTC)

// A site is the real server, operations and store. The engine's loop does not run, so the records stay as a test wrote
// them.
type site struct {
	tb       testing.TB
	dir      string
	clock    *clock.Clock
	store    *storage.Store
	live     *config.Live
	troubles *trouble.Tracker
	api      *api.Service
	server   *web.Server
	// diffs has the core.Diff of each revision's tip.
	diffs sync.Map
	// isFromRun has every new connection count as a run's.
	isFromRun atomic.Bool
	// onPeerCheck, if it is set, is called whenever the server looks for the process of a connection.
	onPeerCheck atomic.Pointer[func(context.Context)]
}

func newSite(tb testing.TB, yaml string) *site {
	tb.Helper()
	s := &site{tb: tb, dir: tb.TempDir(), clock: clock.New(), store: storagetest.Open(tb)}
	require.NoError(tb, os.Mkdir(filepath.Join(s.dir, "shop"), 0o700))
	s.clock.Set(morning)
	s.live = config.NewLive(s.parse(yaml))
	s.troubles = trouble.New(s.clock, s.live.Mask)
	s.api = &api.Service{Live: s.live, Reload: s.live.Replace, Updates: &api.Updates{}, Engine: engine.New(engine.Parts{
		Store: s.store, Live: s.live, Clock: s.clock, Troubles: s.troubles, Local: func(core.Order) {}, Diffs: s,
		Outbox: outbox.New(s.store, s.live, s.clock, s.troubles),
	})}
	s.store.Observe(storage.Observer{Committed: s.api.Updates.Signal})
	s.server = web.NewServer(web.Parts{
		API: s.api, Store: s.store, Live: s.live, Clock: s.clock, Troubles: s.troubles,
		IsFromRun: func(ctx context.Context, _, _ netip.AddrPort) (bool, error) {
			if observe := s.onPeerCheck.Load(); observe != nil {
				(*observe)(ctx)
			}
			return s.isFromRun.Load(), nil
		},
	})
	s.api.Web = s.server.Addresses
	var running sync.WaitGroup
	running.Go(func() { s.server.Run(tb.Context()) })
	tb.Cleanup(running.Wait)
	return s
}

func (s *site) parse(yaml string) *config.Config {
	s.tb.Helper()
	path, text := filepath.Join(s.dir, "config.yaml"), []byte("timezone: UTC\ndata_dir: data\n"+yaml)
	require.NoError(s.tb, os.WriteFile(path, text, 0o600))
	cfg, err := config.Load(config.Locate(path), bundled.Types(), config.Options{NeedSecrets: true})
	require.NoError(s.tb, err)
	return cfg
}

func (s *site) reload(yaml string) {
	s.live.Replace(s.parse(yaml))
	s.server.Reloaded()
}

func (s *site) ReadDiff(_ context.Context, _ string, revision core.Revision) (core.Diff, error) {
	diff, found := s.diffs.Load(revision.Tip())
	if !found {
		return core.Diff{}, core.Say("nats.no_diff").With("Host", "mini")
	}
	return diff.(core.Diff), nil
}

func (s *site) write(change func(*core.Tx)) { storagetest.Write(s.tb, s.store, change) }

func (s *site) link() string { return apitest.Call(s.tb, s.api, api.OpenWeb, "").URL }

// A visitor is a browser that keeps cookies and runs no script.
type visitor struct {
	*http.Client
	tb   testing.TB
	base string
}

// answer is the end of a request's redirects.
type answer struct {
	status int
	header http.Header
	body   string
}

var tags = regexp.MustCompile(`(?s)<svg class="shapes".*?</svg>|<[^>]*>`)

// text is the body without its markup.
func (a answer) text() string { return html.UnescapeString(tags.ReplaceAllString(a.body, "")) }

func (s *site) visitorAt(link string) *visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(s.tb, err)
	base, _, _ := strings.Cut(link, api.LoginPath)
	transport := &http.Transport{}
	s.tb.Cleanup(transport.CloseIdleConnections)
	return &visitor{Client: &http.Client{Jar: jar, Transport: transport}, tb: s.tb, base: base}
}

// logInWith gives a visitor who has used a link.
func (s *site) logInWith(link string) *visitor {
	s.tb.Helper()
	v := s.visitorAt(link)
	v.page(strings.TrimPrefix(link, v.base))
	return v
}

func (s *site) logIn() *visitor { return s.logInWith(s.link()) }

// do sends a request. The headers alternate between a name and a value.
func (v *visitor) do(method, path string, form url.Values, headers ...string) answer {
	v.tb.Helper()
	request, err := http.NewRequest(method, v.base+path, strings.NewReader(form.Encode()))
	require.NoError(v.tb, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := v.Do(request)
	require.NoError(v.tb, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(v.tb, err)
	return answer{response.StatusCode, response.Header, string(body)}
}

func (v *visitor) get(path string, headers ...string) answer {
	v.tb.Helper()
	return v.do(http.MethodGet, path, nil, headers...)
}

// page is a get that must succeed.
func (v *visitor) page(path string) answer {
	v.tb.Helper()
	page := v.get(path)
	if page.status != http.StatusOK {
		v.tb.Fatalf("%s has the status %d: %s", path, page.status, page.text())
	}
	return page
}

var (
	forms        = regexp.MustCompile(`(?s)<form [^>]*action="([^"]*)".*?</form>`)
	hiddenFields = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)">`)
)

// form finds the first form of a page that has some markup, and gives its action and its hidden fields.
func (v *visitor) form(path, markup string) (action string, fields url.Values) {
	v.tb.Helper()
	page := v.page(path)
	for _, form := range forms.FindAllStringSubmatch(page.body, -1) {
		if strings.Contains(form[0], markup) {
			fields = url.Values{}
			for _, field := range hiddenFields.FindAllStringSubmatch(form[0], -1) {
				fields.Add(field[1], html.UnescapeString(field[2]))
			}
			return html.UnescapeString(form[1]), fields
		}
	}
	v.tb.Fatalf("%s has no form with %s:\n%s", path, markup, page.text())
	return "", nil
}

// submit sends the form that has some markup. The values alternate between a field's name and its text.
func (v *visitor) submit(path, markup string, values ...string) answer {
	v.tb.Helper()
	action, fields := v.form(path, markup)
	for pair := range slices.Chunk(values, 2) {
		fields.Add(pair[0], pair[1])
	}
	return v.do(http.MethodPost, action, fields, "Referer", v.base+path, "Origin", v.base)
}

func (v *visitor) press(path, label string) answer {
	v.tb.Helper()
	return v.submit(path, fmt.Sprintf(">%s</button>", label))
}
