package forge

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	userAgent    = "veglia"
	maxRedirects = 5
	// maxAnswer bounds the body of a response. A page of pull requests has a few megabytes at most.
	maxAnswer = 32 << 20
)

// newWebClient gives the HTTP client for a forge's library. The library never sees the token, and both libraries fail
// with the same errors.
func newWebClient(api url.URL, token string) *http.Client {
	return &http.Client{
		Transport: ownHostOnly{api, token},
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			// A write that a redirect has turned into a GET would seem to succeed.
			if next.Method != earlier[0].Method || len(earlier) > maxRedirects {
				return redirected(api, next.URL)
			}
			return nil
		},
	}
}

// ownHostOnly adds the token to each request, and refuses one for any other scheme, host or port.
type ownHostOnly struct {
	api   url.URL
	token string
}

func (t ownHostOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if originOf(request.URL) != originOf(&t.api) {
		return nil, redirected(t.api, request.URL)
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+t.token)
	request.Header.Set("User-Agent", userAgent)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	defer response.Body.Close()
	return nil, refusalIn(response)
}

func originOf(address *url.URL) string {
	usualPort := map[string]string{"http": "80", "https": "443"}[address.Scheme]
	return address.Scheme + "://" + strings.ToLower(address.Hostname()) + ":" + cmp.Or(address.Port(), usualPort)
}

func redirected(api url.URL, to *url.URL) core.Phrase {
	return core.Say("forge.redirected").With("API", api.String()).With("To", to.Scheme+"://"+to.Host)
}

// refusal is a response with a status of 400 or more.
type refusal struct {
	status int
	// said is the forge's own explanation, or else the status in words.
	said          string
	isRateLimited bool
	// retryAt is zero unless the forge says when its rate limit ends.
	retryAt time.Time
}

func (r *refusal) Error() string { return r.said }

func hasStatus(err error, status int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.status == status
}

func refusalIn(response *http.Response) *refusal {
	refused := &refusal{status: response.StatusCode, said: cmp.Or(explanationIn(response.Body), response.Status)}
	header := response.Header
	isUsedUp := header.Get("X-RateLimit-Remaining") == "0"
	refused.isRateLimited = refused.status == http.StatusTooManyRequests || refused.status == http.StatusForbidden &&
		(isUsedUp || header.Get("Retry-After") != "" || strings.Contains(refused.said, "rate limit"))
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		refused.retryAt = time.Now().Add(time.Duration(seconds) * time.Second)
	} else if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil && isUsedUp {
		refused.retryAt = time.Unix(reset, 0)
	}
	return refused
}

// explanationIn reads the body of an error. GitHub's details are objects, and Gitea's are texts.
func explanationIn(body io.Reader) string {
	var answer struct {
		Message string
		Errors  []json.RawMessage
	}
	if json.NewDecoder(body).Decode(&answer) != nil {
		return ""
	}
	parts := []string{answer.Message}
	for _, raw := range answer.Errors {
		var detail struct{ Message, Field, Code string }
		if json.Unmarshal(raw, &detail.Message) == nil || json.Unmarshal(raw, &detail) == nil {
			parts = append(parts, cmp.Or(detail.Message, detail.Field+" "+detail.Code))
		}
	}
	return strings.Trim(strings.Join(parts, ": "), ": ")
}
