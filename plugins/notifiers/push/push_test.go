package push

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/notifiers/internal/deliverytest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

var failed = sdk.Bulletin{Title: "fixer è fallito", Text: "fixer è fallito\n\nmake test: exit status 2"}

type request struct {
	path, body string
	header     http.Header
}

// endpoint is a service on loopback that gives one answer to everything.
type endpoint struct {
	*httptest.Server
	requests chan request
}

func serve(t *testing.T, start func(http.Handler) *httptest.Server, status int, answer string) endpoint {
	requests := make(chan request, 16)
	server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- request{path: r.URL.Path, body: string(body), header: r.Header}
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "7")
		}
		w.WriteHeader(status)
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return endpoint{server, requests}
}

// keys fills the endpoint's address into a URL.
func (e endpoint) keys(form string) sdk.Settings {
	return fmt.Appendf(nil, `{"url": %q}`, strings.Replace(form, "HOST", e.Listener.Addr().String(), 1))
}

const ntfy = "ntfy://me:hush-word@HOST/hush-topic?scheme=http"

func TestNtfyGetsTitleTextAndSilence(t *testing.T) {
	service := serve(t, httptest.NewServer, http.StatusOK, "{}")
	require.NoError(t, New().Notify(t.Context(), service.keys(ntfy), failed))
	got := <-service.requests
	assert.Equal(t, "/hush-topic", got.path)
	assert.Equal(t, "make test: exit status 2", got.body)
	assert.Equal(t, "fixer è fallito", got.header.Get("Title"))
	assert.Equal(t, "Default", got.header.Get("Priority"))

	odd := sdk.Bulletin{
		Title: "a\r\nEmail: x@example.org", Text: "see", Silent: true, Files: []sdk.File{{Name: "log.txt"}},
	}
	require.NoError(t, New().Notify(t.Context(), service.keys(ntfy), odd))
	got = <-service.requests
	assert.Equal(t, "see\n📎 log.txt", got.body)
	assert.Equal(t, "a Email: x@example.org", got.header.Get("Title"))
	assert.Empty(t, got.header.Get("Email"))
	assert.Equal(t, "Low", got.header.Get("Priority"))

	require.NoError(t, New().Notify(t.Context(), service.keys(ntfy+"&Title=Mine"), failed))
	got = <-service.requests
	assert.Equal(t, "Mine", got.header.Get("Title"))
	assert.Equal(t, failed.Text, got.body)
}

func TestMatrixIsCheckedWithoutLoggingIn(t *testing.T) {
	service := serve(t, httptest.NewServer, http.StatusOK,
		`{"flows": [{"type": "m.login.password"}], "access_token": "t", "joined_rooms": ["!r:example.org"]}`)
	keys := service.keys("matrix://me:hush@HOST/?disableTLS=yes")
	require.NoError(t, New().Check(keys))
	assert.Empty(t, service.requests)

	require.NoError(t, New().Notify(t.Context(), keys, sdk.Bulletin{Text: "hello @room"}))
	var last request
	for len(service.requests) > 0 {
		last = <-service.requests
	}
	assert.Contains(t, last.path, "/send/m.room.message")
	assert.Contains(t, last.body, "hello @\u200broom")
}

func TestLongTextIsSplitAndWhatIsLeftOutIsMarked(t *testing.T) {
	service := serve(t, httptest.NewServer, http.StatusOK, "{}")
	text := strings.Repeat("una riga è qui\n", 500) + "fine"
	require.NoError(t, New().Notify(t.Context(), service.keys(ntfy), sdk.Bulletin{Text: text}))
	var parts []string
	for len(service.requests) > 0 {
		parts = append(parts, (<-service.requests).body)
	}
	assert.Len(t, parts, 3)
	assert.Equal(t, text, strings.Join(parts, "\n"))

	parts = split(strings.Repeat("€", 10000), 1024)
	require.Len(t, parts, maxParts)
	assert.True(t, strings.HasSuffix(parts[maxParts-1], cutMark))
	for _, part := range parts {
		assert.True(t, utf8.ValidString(part))
		assert.LessOrEqual(t, len(part), 1024)
	}
}

func TestTextPingsNobody(t *testing.T) {
	for address, expected := range map[string]string{
		"slack://hook:a-b-c@webhook": "&lt;!channel&gt; @everyone [a](b)",
		"discord://token@1":          "<\u200b!channel> @\u200beveryone [a]\u200b(b)",
	} {
		to, err := readTarget(fmt.Appendf(nil, `{"url": %q}`, address))
		require.NoError(t, err)
		parts, _ := layOut(to, sdk.Bulletin{Text: "<!channel> @everyone [a](b)"})
		assert.Equal(t, []string{expected}, parts)
	}
}

func TestErrorsSayWhetherARetryCanHelpAndHoldNoSecret(t *testing.T) {
	notify := func(service endpoint, form string) string {
		err := New().Notify(t.Context(), service.keys(form), failed)
		assert.NotContains(t, fmt.Sprint(err), "hush", form)
		return deliverytest.Advice(err)
	}
	forms := []string{
		ntfy, "generic+http://HOST/hush-hook?key=hush-key", "gotify://HOST/Ahush.hush.hush?disabletls=yes",
		"matrix://me:hush-word@HOST/?disableTLS=yes", "mattermost://HOST/hush-token?disabletls=yes",
	}
	for _, form := range forms {
		for status, advice := range map[int]string{
			502: "retry", 429: "retry after 7s", 413: "rejected", 403: "misconfigured",
		} {
			service := serve(t, httptest.NewServer, status, `{"error": "refused"}`)
			assert.Equal(t, advice, notify(service, form), "%s %d", form, status)
			service.Close()
			assert.Equal(t, "retry", notify(service, form), form)
		}
	}

	selfSigned := serve(t, httptest.NewTLSServer, http.StatusOK, "{}")
	assert.Equal(t, "misconfigured", notify(selfSigned, "ntfy://HOST/hush-topic"))
	assert.Equal(t, "sent", notify(selfSigned, "ntfy://HOST/hush-topic?disabletlsverification=yes"))
}

func TestWrongKeysAreNamedWithoutTheirValues(t *testing.T) {
	deliverytest.AssertProblems(t, New(), map[string]string{
		`{}`:                                "url: give a shoutrrr URL",
		`{"url": "ntfy://me:hush%zz@host"}`: "url: give a shoutrrr URL",
		`{"url": "https://127.0.0.1/hush"}`: "one of bark, discord",
		`{"url": "logger://"}`:              "one of bark, discord",
		`{"url": "ntfy://127.0.0.1/hush?priority=hush"}`: "form of ntfy URLs",
		`{"url": "slack://hush-hush@webhook"}`:           "form of slack URLs",
		`{"url": ["ntfy://127.0.0.1/hush"]}`:             "url: expected text",
	})
}
