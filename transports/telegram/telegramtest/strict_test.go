package telegramtest

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/transports/transporttest"
)

func post(t *testing.T, s *Server, method string, form url.Values) string {
	response, err := http.PostForm(s.URL+"/bot"+Token+"/"+method, form)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

func htmlMessage(text string) url.Values {
	return url.Values{"chat_id": {"1001"}, "parse_mode": {"HTML"}, "text": {text}}
}

func TestItRefusesWhatTelegramWould(t *testing.T) {
	s := New(t)
	for text, want := range map[string]string{
		"a < b": "can't parse", "a & b": "can't parse", "<b>open": "can't parse", "<b><i>x</b></i>": "can't parse",
		"<div>x</div>": "can't parse", "<b> </b>": "is empty", strings.Repeat("😀", 2049): "too long",
	} {
		assert.Contains(t, post(t, s, "sendMessage", htmlMessage(text)), want)
	}
	upperCase := url.Values{"commands": {`[{"command":"stopAll","description":"x"}]`}}
	assert.Contains(t, post(t, s, "setMyCommands", upperCase), "BOT_COMMAND_INVALID")
	assert.Empty(t, s.Messages())
}

func TestItShowsWhatCarelessTextWouldDo(t *testing.T) {
	s := New(t)
	message := htmlMessage("/stopall and @ada at https://e.example <code>/not</code>")
	post(t, s, "sendMessage", message)
	sent := s.Next()
	assert.Equal(t, []string{"/stopall", "@ada", "https://e.example"}, sent.Live)

	message.Set("message_id", sent.ID)
	assert.Contains(t, post(t, s, "editMessageText", message), "not modified")
}

func TestTheDescriptionCatchesWhatItShould(t *testing.T) {
	if os.Getenv(transporttest.SpecsVariable) == "" {
		t.Skip(transporttest.SpecsVariable + " is not set")
	}
	for field, value := range map[string]string{
		"colour": "red", "disable_notification": "yes", "message_thread_id": "1.5",
		"reply_markup": `{"inline_keyboard":[[{"callback_data":"no text"}]]}`,
	} {
		form := htmlMessage("hello")
		require.NoError(t, checkSpec("sendMessage", request{Values: form}))
		form.Set(field, value)
		assert.ErrorContains(t, checkSpec("sendMessage", request{Values: form}), field)
	}
	assert.ErrorContains(t, checkSpec("sendMessage", request{}), "missing")
}
