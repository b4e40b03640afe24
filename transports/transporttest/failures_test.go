package transporttest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/remote"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// sendTo sends a message through a transport whose api_url is url.
func (f *fixture) sendTo(url string) error {
	chat := f.fake.Config()
	chat.APIURL = url
	to := core.Address{Service: f.home.Service, Chat: "1"}
	_, err := f.open(chat).Send(f.TB.Context(), core.Envelope{To: to, Message: transporttest.Text("hello")})
	return err
}

func TestASendThatGetsNoConnectionSaysSo(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		closed := httptest.NewServer(http.NotFoundHandler())
		closed.Close()
		err := f.sendTo(closed.URL)
		assert.True(t, transporttest.SendErrorOf(t, err).Offline)
		assert.NotContains(t, err.Error(), "secret")
	})
}

func TestAnAnswerThatNamesNoMessageIsNoDelivery(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_, _ = io.WriteString(w, `{"ok": true, "result": {}}`)
		}))
		defer proxy.Close()
		assert.ErrorIs(t, f.sendTo(proxy.URL), remote.ErrNoMessageID)
	})
}
