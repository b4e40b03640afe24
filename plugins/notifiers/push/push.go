// Package push is the notifier that sends through shoutrrr: ntfy, Slack, Matrix, Pushover and more.
package push

import (
	"context"
	"net/http"

	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/matrix"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"

	"github.com/veglia-bot/veglia/plugins/notifiers/internal/delivery"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// New gives the push notifier.
func New() sdk.Notifier { return notifier{} }

type notifier struct{}

func (notifier) Check(keys sdk.Settings) error {
	to, err := readTarget(keys)
	if err != nil {
		return err
	}
	if to.service == matrix.Scheme {
		// Opening this service would log in.
		err = (&matrix.Config{}).SetURL(to.url)
	} else {
		_, err = open(to, &recordingClient{})
	}
	return to.badURL(err)
}

func (notifier) Notify(ctx context.Context, keys sdk.Settings, bulletin sdk.Bulletin) error {
	to, err := readTarget(keys)
	if err != nil {
		return sdk.Misconfigured(err)
	}
	recorder := &recordingClient{client: to.client()}
	service, err := open(to, recorder)
	if err != nil && !recorder.called {
		return sdk.Misconfigured(to.badURL(err))
	}
	if err == nil {
		err = send(ctx, service, to, bulletin)
	}
	switch {
	case err == nil:
		return nil
	case delivery.IsUntrusted(err):
		return sdk.Misconfigured(to.hide(err))
	case recorder.last != nil:
		return delivery.ByStatus(recorder.last, to.hide(err))
	}
	return to.hide(err)
}

func open(to target, client types.HTTPClient) (types.Service, error) {
	routes, err := router.NewWithOptions(nil, types.SenderOptions{HTTPClient: client})
	if err != nil {
		return nil, err
	}
	if to.service != matrix.Scheme {
		return routes.Locate(to.url.String())
	}
	// The router gives a service its HTTP client only after opening it, and Matrix logs in while it is opened.
	// So it is opened here.
	service := &matrix.Service{}
	service.SetHTTPClient(client)
	return service, service.Initialize(to.url, nil)
}

func send(ctx context.Context, service types.Service, to target, bulletin sdk.Bulletin) error {
	parts, params := layOut(to, bulletin)
	for _, part := range parts {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := service.Send(part, &params); err != nil {
			return err
		}
	}
	return nil
}

// recordingClient is an HTTP client that remembers the last response, since shoutrrr's errors hold no status.
type recordingClient struct {
	client *http.Client
	called bool
	last   *http.Response
}

func (w *recordingClient) Do(request *http.Request) (*http.Response, error) {
	answer, err := w.client.Do(request)
	w.called, w.last = true, answer
	return answer, err
}
