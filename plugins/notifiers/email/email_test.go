package email

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net"
	"net/mail"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/notifiers/internal/deliverytest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

var report = sdk.Bulletin{
	Key: "k-17", Kind: "report", At: time.Date(2027, 3, 1, 6, 30, 0, 0, time.UTC),
	Title: "Tutto è a posto", Text: "Tutto è a posto\n.\n" + strings.Repeat("long ", 900) + "end",
	HTML:  "<p>Tutto è a posto</p>",
	Files: []sdk.File{{Name: "night.png", Data: []byte("\x89PNG\x00")}},
}

// parse gives a mail's headers, and its parts by their type and file name.
func parse(t *testing.T, data []byte) (mail.Header, map[string]string) {
	t.Helper()
	message, err := mail.ReadMessage(bytes.NewReader(data))
	require.NoError(t, err)
	parts := map[string]string{}
	collect(t, message.Header.Get("Content-Type"), message.Body, parts)
	return message.Header, parts
}

func collect(t *testing.T, contentType string, body io.Reader, parts map[string]string) {
	t.Helper()
	_, parameters, err := mime.ParseMediaType(contentType)
	require.NoError(t, err)
	reader := multipart.NewReader(body, parameters["boundary"])
	for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
		kind, _, _ := strings.Cut(part.Header.Get("Content-Type"), ";")
		if strings.HasPrefix(kind, "multipart/") {
			collect(t, part.Header.Get("Content-Type"), part, parts)
			continue
		}
		assert.Empty(t, part.Header.Get("Bcc"))
		var content io.Reader = part
		if part.Header.Get("Content-Transfer-Encoding") == "base64" {
			content = base64.NewDecoder(base64.StdEncoding, part)
		}
		data, err := io.ReadAll(content)
		require.NoError(t, err)
		parts[strings.TrimSpace(kind+" "+part.FileName())] = strings.ReplaceAll(string(data), "\r\n", "\n")
	}
}

func subjectOf(t *testing.T, header mail.Header) string {
	t.Helper()
	subject, err := new(mime.WordDecoder).DecodeHeader(header.Get("Subject"))
	require.NoError(t, err)
	return subject
}

func TestTheReportArrivesAsTextAndHTML(t *testing.T) {
	for _, mode := range []string{startTLS, implicitTLS, noTLS} {
		server := new(smtpServer).open(t, mode)
		keys := server.keys(fmt.Sprintf(`, "tls": %q, "ca_file": %q, "username": "bot@example.org", "password": %q`,
			mode, server.caFile, password))
		require.NoError(t, New().Notify(t.Context(), keys, report), mode)

		got := <-server.mails
		assert.Equal(t, received{
			user: "bot@example.org", from: "bot@example.org", to: []string{"me@example.org"},
			encrypted: mode != noTLS, data: got.data,
		}, got)
		header, parts := parse(t, got.data)
		assert.Equal(t, report.Title, subjectOf(t, header))
		assert.Equal(t, `"Veglia" <bot@example.org>`, header.Get("From"))
		assert.Equal(t, map[string]string{
			"text/plain": report.Text, "text/html": report.HTML, "image/png night.png": "\x89PNG\x00",
		}, parts)
	}
}

func TestARetryHasTheSameMessageID(t *testing.T) {
	server, other := new(smtpServer).open(t, noTLS), report
	other.Key = "k-18"
	var ids []string
	for _, bulletin := range []sdk.Bulletin{report, report, other} {
		require.NoError(t, New().Notify(t.Context(), server.keys(""), bulletin))
		header, _ := parse(t, (<-server.mails).data)
		ids = append(ids, header.Get("Message-Id"))
	}
	assert.Equal(t, ids[0], ids[1])
	assert.NotEqual(t, ids[0], ids[2])
}

func TestAnAgentsTextAddsNoHeaderOrRecipient(t *testing.T) {
	server, bulletin := new(smtpServer).open(t, noTLS), report
	bulletin.Title = "Hi\r\nBcc: other@example.org\r\n\r\n=?utf-8?q?hidden?="
	bulletin.Text = "text\r\n.\r\nMAIL FROM:<other@example.org>\r\n"
	bulletin.Files = []sdk.File{{Name: "a\"\r\nBcc: other@example.org\r\n.png", Data: []byte("x")}}
	require.NoError(t, New().Notify(t.Context(), server.keys(""), bulletin))

	got := <-server.mails
	header, parts := parse(t, got.data)
	assert.Equal(t, []string{"me@example.org"}, got.to)
	want := []string{
		"Date", "From", "To", "Subject", "Message-Id", "Mime-Version", "Content-Type", "Auto-Submitted",
	}
	assert.ElementsMatch(t, want, slices.Collect(maps.Keys(header)))
	assert.Equal(t, "Hi Bcc: other@example.org =\u200b?utf-8?q?hidden?=", subjectOf(t, header))
	assert.Equal(t, "text\n.\nMAIL FROM:<other@example.org>\n", parts["text/plain"])
	assert.Len(t, parts, 3)
}

func TestErrorsSayWhetherARetryCanHelp(t *testing.T) {
	for _, each := range []struct {
		name, mode, keys string
		refusals         map[string]int
		advice           string
	}{
		{name: "greylisted", mode: noTLS, refusals: map[string]int{"RCPT": 451}, advice: "retry"},
		{name: "busy", mode: noTLS, refusals: map[string]int{"DATA": 452}, advice: "retry"},
		{name: "no such mailbox", mode: noTLS, refusals: map[string]int{"RCPT": 550}, advice: "misconfigured"},
		{name: "login needed", mode: noTLS, refusals: map[string]int{"MAIL": 530}, advice: "misconfigured"},
		{name: "too large", mode: noTLS, refusals: map[string]int{"DATA": 552}, advice: "rejected"},
		{name: "no goodbye", mode: noTLS, refusals: map[string]int{"QUIT": 421}, advice: "sent"},
		{name: "wrong password", mode: noTLS, keys: `, "password": "hush-wrong"`, advice: "misconfigured"},
		{name: "no STARTTLS", mode: noTLS, keys: `, "tls": "starttls"`, advice: "misconfigured"},
		{name: "no TLS on the port", mode: startTLS, keys: `, "tls": "implicit"`, advice: "misconfigured"},
		{name: "unknown authority", mode: startTLS, keys: `, "tls": "starttls"`, advice: "misconfigured"},
	} {
		server := (&smtpServer{refusals: each.refusals}).open(t, each.mode)
		err := New().Notify(t.Context(), server.keys(each.keys), report)
		assert.Equal(t, each.advice, deliverytest.Advice(err), "%s: %v", each.name, err)
		assert.Equal(t, err == nil, len(server.mails) == 1, each.name)
		assert.NotContains(t, fmt.Sprint(err), "hush", each.name)
	}

	closed, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	keys := fmt.Appendf(nil, `{"host": %q, "to": "me@example.org"}`, closed.Addr())
	assert.Equal(t, "retry", deliverytest.Advice(New().Notify(t.Context(), keys, report)))
}

func TestDefaults(t *testing.T) {
	for keys, expected := range map[string]string{
		`"host": "smtp.example.org"`:                    "smtp.example.org 587 starttls  me@example.org",
		`"host": "smtp.example.org:465"`:                "smtp.example.org 465 implicit  me@example.org",
		`"host": "smtp.example.org", "tls": "Implicit"`: "smtp.example.org 465 implicit  me@example.org",
		`"host": "localhost", "port": "25"`:             "localhost 25 none  me@example.org",
		`"host": "h", "password": "p"`:                  "h 587 starttls me@example.org me@example.org",

		`"host": "h", "username": 12, "password": "p", "from": "Bot <b@example.org>"`: "h 587 starttls 12 " +
			"b@example.org",
	} {
		all := `{"to": ["Me <me@example.org>, two@example.org", "three@example.org"], ` + keys + `}`
		read, err := readSettings(sdk.Settings(all))
		require.NoError(t, err, keys)
		got := fmt.Sprintf("%s %d %s %s %s", read.Host, read.Port, read.TLS, read.Username, read.sender.Address)
		assert.Equal(t, expected, got)
		assert.Len(t, read.recipients, 3)
	}
}

func TestWrongKeysAreNamedWithoutTheirValues(t *testing.T) {
	const usual = `{"host": "127.0.0.1", "to": "me@example.org", `
	deliverytest.AssertProblems(t, New(), map[string]string{
		`{"to": "me@example.org"}`:                                            "host: give",
		`{"host": "smtp://me:hush@127.0.0.1"}`:                                "host: give",
		`{"host": "127.0.0.1"}`:                                               "to: give",
		`{"host": "127.0.0.1", "to": "me@example.org\r\nBcc: x@example.org"}`: "to: give",
		usual + `"from": "Veglia"}`:                                           "from: give",
		usual + `"port": "hush"}`:                                             "port: expected a number",
		usual + `"port": 70000}`:                                              "port: give",
		usual + `"tls": true}`:                                                "tls: write starttls, implicit or none",
		usual + `"username": "me"}`:                                           "password: give",
		usual + `"pasword": "hush"}`:                                          `unknown key "pasword"`,
		usual + `"ca_file": "email.go"}`:                                      "ca_file: the file holds no certificate",
	})
	unencrypted := `{"host": "smtp.example.org", "to": "me@example.org", "tls": "none", "password": "hush"}`
	err := New().Check(sdk.Settings(unencrypted))
	assert.ErrorContains(t, err, "in the clear")
}
