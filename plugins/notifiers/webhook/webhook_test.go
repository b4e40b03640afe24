package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/notifiers/internal/deliverytest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

var bulletin = sdk.Bulletin{
	Key: "k-17", Kind: "report", At: time.Date(2027, 3, 1, 6, 30, 0, 0, time.UTC), Job: "fixer",
	Title: "All well", Text: "All well\n\"quoted\"", HTML: "<p>All well</p>",
	Files: []sdk.File{{Name: "night.png", Data: []byte{0x89, 'P'}}},
}

func TestANoticeArrivesSignedAndWithItsKey(t *testing.T) {
	for secret, key := range map[string]string{"plain words": "plain words", "whsec_AAEC": "\x00\x01\x02"} {
		var headers http.Header
		var body []byte
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "POST /hook", r.Method+" "+r.URL.Path)
			headers = r.Header
			body, _ = io.ReadAll(r.Body)
			w.WriteHeader(http.StatusNoContent)
		}))
		keys := fmt.Sprintf(`{"url": %q, "secret": %q, "headers": {"Authorization": "Bearer abc"}}`,
			server.URL+"/hook", secret)
		require.NoError(t, New().Notify(t.Context(), sdk.Settings(keys), bulletin))
		server.Close()

		assert.JSONEq(t, `{"key": "k-17", "kind": "report", "at": "2027-03-01T06:30:00Z", "job": "fixer",
			"title": "All well", "text": "All well\n\"quoted\"", "html": "<p>All well</p>", "silent": false,
			"files": [{"name": "night.png", "data": "iVA="}]}`, string(body))
		assert.Equal(t, "Bearer abc", headers.Get("Authorization"))
		assert.Equal(t, "k-17", headers.Get("Idempotency-Key"))
		sent, err := strconv.ParseInt(headers.Get("Webhook-Timestamp"), 10, 64)
		require.NoError(t, err)
		assert.WithinDuration(t, time.Now(), time.Unix(sent, 0), 5*time.Minute, "the time is that of the try")
		expected := hmac.New(sha256.New, []byte(key))
		expected.Write([]byte(headers.Get("Webhook-Id") + "." + headers.Get("Webhook-Timestamp") + "." + string(body)))
		assert.Equal(t, "v1,"+base64.StdEncoding.EncodeToString(expected.Sum(nil)), headers.Get("Webhook-Signature"))
	}
}

func TestErrorsSayWhetherARetryCanHelpAndHoldNoSecret(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Query().Get("status"))
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "7")
		}
		w.Header().Set("Location", "/?status=200")
		http.Error(w, r.URL.String(), status)
	}))
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	notify := func(address string) string {
		err := New().Notify(t.Context(), fmt.Appendf(nil, `{"url": "%s&token=hush-hush"}`, address), bulletin)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hush")
		return deliverytest.Advice(err)
	}
	for status, advice := range map[int]string{
		500: "retry", 408: "retry", 429: "retry after 7s", 400: "rejected", 413: "rejected",
		401: "misconfigured", 404: "misconfigured", 302: "misconfigured",
	} {
		assert.Equal(t, advice, notify(fmt.Sprint(server.URL, "/?status=", status)), status)
	}
	server.Close()
	assert.Equal(t, "retry", notify(server.URL+"/?"))
	assert.Equal(t, "misconfigured", notify(untrusted.URL+"/?"))
}

func TestWrongKeysAreNamedWithoutTheirValues(t *testing.T) {
	deliverytest.AssertProblems(t, New(), map[string]string{
		`{}`:                               "url: give the address",
		`{"url": "hush.example/hook"}`:     "url: give the address",
		`{"uri": "http://127.0.0.1/hush"}`: `unknown key "uri": this plugin's keys are headers, secret, url`,
		`{"url": "http://127.0.0.1", "secret": "whsec_hush!"}`:            "secret: what follows",
		`{"url": "http://127.0.0.1", "headers": {"A": "hush\r\nB: 1"}}`:   "the value of A must be one line",
		`{"url": "http://127.0.0.1", "headers": {"A: hush": ""}}`:         "headers: a name",
		`{"url": "http://127.0.0.1", "headers": ["Authorization: hush"]}`: "headers: expected keys and values",
	})
}
