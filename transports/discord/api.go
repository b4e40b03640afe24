package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/internal/remote"
)

// apiVersion is that of the REST API and of the gateway. The library's own is older, and no call depends on it.
const apiVersion = "10"

// apiClient calls Discord's REST API. It sends each request once and never waits for a rate limit, because
// retrying is the caller's job.
type apiClient struct {
	session *discordgo.Session
	client  *http.Client
	base    string
	token   string
}

func newAPIClient(chat config.Chat) *apiClient {
	r := &apiClient{
		client: remote.NewClient(),
		base:   strings.TrimRight(cmp.Or(chat.APIURL, defaultAPIURL), "/") + "/api/v" + apiVersion + "/",
		token:  strings.TrimPrefix(strings.TrimSpace(chat.Tokens[tokenKey]), "Bot "),
	}
	// New never fails.
	r.session, _ = discordgo.New("Bot " + r.token)
	r.session.Client = &http.Client{Transport: errorReader{r.client.Transport}}
	return r
}

// call is one request.
type call struct {
	method, path string
	// route names the rate limit to keep track of, if any.
	route string
	// secret is a token in the path.
	secret string
	body   any
	file   *discordgo.File
	into   any
}

func (r *apiClient) do(ctx context.Context, c call) error {
	contentType, body, err := c.encode()
	if err != nil {
		return err
	}
	timeout := remote.CallTimeout
	if c.file != nil {
		timeout = remote.FileTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	limits := r.session.Ratelimiter
	if c.route == "" {
		// A limiter for this call alone is used, since the session's would keep a bucket for each
		// interaction for ever.
		limits = discordgo.NewRatelimiter()
	}
	bucket := limits.GetBucket(c.route)
	bucket.Lock()
	if wait := limits.GetWaitTime(bucket, 1); wait > 0 {
		bucket.Unlock()
		return &apiError{Status: http.StatusTooManyRequests, RetryAfter: wait.Seconds()}
	}
	answer, err := r.session.RequestWithLockedBucket(
		c.method, r.base+c.path, contentType, body, bucket, 0, discordgo.WithContext(ctx))
	if refused, ok := errors.AsType[*apiError](err); ok {
		refused.Message = remote.Mask(remote.Mask(refused.Message, r.token), c.secret)
		return refused
	}
	if err != nil {
		scrubbed := remote.Scrub(remote.Scrub(err, c.secret), r.token)
		if remote.IsOffline(err) {
			return &core.SendError{Err: scrubbed, Offline: true}
		}
		return scrubbed
	}
	if c.into == nil {
		return nil
	}
	return json.Unmarshal(answer, c.into)
}

func (c call) encode() (contentType string, body []byte, err error) {
	switch {
	case c.file != nil:
		return discordgo.MultipartBodyWithJSON(c.body, []*discordgo.File{c.file})
	case c.body != nil:
		body, err = json.Marshal(c.body)
	}
	return "application/json", body, err
}

func (r *apiClient) gatewayURL(ctx context.Context) (string, error) {
	var gateway struct {
		URL string `json:"url"`
	}
	err := r.do(ctx, call{method: http.MethodGet, path: "gateway", into: &gateway})
	return gateway.URL, err
}

// apiError is a response with a status of 400 or above.
type apiError struct {
	Status     int     `json:"-"`
	Code       int     `json:"code"`
	Message    string  `json:"message"`
	RetryAfter float64 `json:"retry_after"`
}

func (r *apiError) Error() string {
	return fmt.Sprintf("HTTP %d %s", r.Status, cmp.Or(r.Message, http.StatusText(r.Status)))
}

func (r *apiError) retryAfter() time.Duration {
	return cmp.Or(time.Duration(r.RetryAfter*float64(time.Second)), time.Second)
}

// errorReader turns error responses into apiError before the library sees them, because the library sends
// again after a 502, sleeps through a 429, and quotes error pages, which can hold a token.
type errorReader struct{ next http.RoundTripper }

func (r errorReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	refused := &apiError{Status: response.StatusCode}
	// A proxy's page is not JSON, and then the status and this header say it all.
	refused.RetryAfter, _ = strconv.ParseFloat(response.Header.Get("Retry-After"), 64)
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	_ = json.Unmarshal(body, refused)
	return nil, refused
}
