// Package webhook is the notifier that posts each notice as JSON, signed as the Standard Webhooks
// specification says.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/veglia-bot/veglia/plugins/notifiers/internal/delivery"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// New gives the webhook notifier.
func New() sdk.Notifier {
	return notifier{client: &http.Client{
		Timeout: delivery.Timeout,
		// Following a redirect would turn the POST into a GET, or hand the headers to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

type notifier struct{ client *http.Client }

type payload struct {
	Key    string    `json:"key"`
	Kind   string    `json:"kind"`
	At     time.Time `json:"at"`
	Job    string    `json:"job,omitempty"`
	Title  string    `json:"title"`
	Text   string    `json:"text"`
	HTML   string    `json:"html,omitempty"`
	Silent bool      `json:"silent"`
	Files  []file    `json:"files,omitempty"`
}

type file struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

func (notifier) Check(keys sdk.Settings) error {
	_, err := readSettings(keys)
	return err
}

func (n notifier) Notify(ctx context.Context, keys sdk.Settings, bulletin sdk.Bulletin) error {
	hook, err := readSettings(keys)
	if err != nil {
		return sdk.Misconfigured(err)
	}
	request, err := hook.request(ctx, bulletin, time.Now())
	if err != nil {
		return sdk.Rejected(delivery.Hide(err))
	}
	answer, err := n.client.Do(request)
	switch {
	case delivery.IsUntrusted(err):
		return sdk.Misconfigured(delivery.Hide(err))
	case err != nil:
		return delivery.Hide(err)
	}
	defer answer.Body.Close()
	if answer.StatusCode/100 == 2 {
		return nil
	}
	// The body is left out, since it may quote the request's secrets.
	refused := fmt.Errorf("the server answered %d %s", answer.StatusCode, http.StatusText(answer.StatusCode))
	return delivery.ByStatus(answer, refused)
}

func (s settings) request(ctx context.Context, bulletin sdk.Bulletin, now time.Time) (*http.Request, error) {
	content := payload{
		Key: bulletin.Key, Kind: bulletin.Kind, At: bulletin.At, Job: bulletin.Job,
		Title: bulletin.Title, Text: bulletin.Text, HTML: bulletin.HTML, Silent: bulletin.Silent,
	}
	for _, attached := range bulletin.Files {
		content.Files = append(content.Files, file(attached))
	}
	body, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}

	id, timestamp := delivery.OneLine(bulletin.Key), strconv.FormatInt(now.Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Veglia")
	for name, value := range s.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Idempotency-Key", id)
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	if len(s.signingKey) > 0 {
		signature := hmac.New(sha256.New, s.signingKey)
		fmt.Fprintf(signature, "%s.%s.%s", id, timestamp, body)
		request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(signature.Sum(nil)))
	}
	return request, nil
}
