// Package email is the notifier that sends each notice as a mail, in text and HTML.
package email

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/veglia-bot/veglia/plugins/notifiers/internal/delivery"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// New gives the e-mail notifier.
func New() sdk.Notifier { return notifier{} }

type notifier struct{}

func (notifier) Check(keys sdk.Settings) error {
	_, err := readSettings(keys)
	return err
}

func (notifier) Notify(ctx context.Context, keys sdk.Settings, bulletin sdk.Bulletin) error {
	account, err := readSettings(keys)
	if err != nil {
		return sdk.Misconfigured(err)
	}
	client, err := mail.NewClient(account.Host, account.options()...)
	if err != nil {
		return sdk.Misconfigured(err)
	}
	message, err := account.compose(bulletin)
	if err != nil {
		return sdk.Rejected(err)
	}
	// An error after the server has accepted the mail, as at QUIT, is ignored: a retry would send the mail
	// twice.
	if err := client.DialAndSendWithContext(ctx, message); err != nil && !message.IsDelivered() {
		return classify(err, delivery.Hide(err, account.Password))
	}
	return nil
}

func (s *settings) options() []mail.Option {
	options := []mail.Option{mail.WithPort(s.Port), mail.WithTimeout(delivery.Timeout), mail.WithTLSConfig(s.tlsConfig)}
	switch s.TLS {
	case implicitTLS:
		options = append(options, mail.WithSSL())
	case noTLS:
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if s.Password != "" {
		options = append(options, mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin),
			mail.WithUsername(s.Username), mail.WithPassword(s.Password))
	}
	return options
}

func (s *settings) compose(bulletin sdk.Bulletin) (*mail.Msg, error) {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.FromMailAddress(s.sender)
	message.ToMailAddress(s.recipients...)
	message.Subject(cmp.Or(delivery.OneLine(bulletin.Title), "Veglia"))
	if !bulletin.At.IsZero() {
		message.SetDateWithValue(bulletin.At)
	}
	// The id is the same on every try, so that a mailbox can drop a repeat.
	id := sha256.Sum256(fmt.Append(nil, bulletin.Key, bulletin.At.UnixMilli()))
	domain := s.sender.Address[strings.LastIndex(s.sender.Address, "@")+1:]
	message.SetMessageIDWithValue(fmt.Sprintf("%x@%s", id[:16], domain))
	message.SetGenHeader("Auto-Submitted", "auto-generated")

	message.SetBodyString(mail.TypeTextPlain, bulletin.Text)
	if bulletin.HTML != "" {
		message.AddAlternativeString(mail.TypeTextHTML, bulletin.HTML)
	}
	for _, file := range bulletin.Files {
		if err := message.AttachReader(delivery.OneLine(file.Name), bytes.NewReader(file.Data)); err != nil {
			return nil, err
		}
	}
	return message, nil
}

// classify decides from cause whether trying again can help. It returns shown, which is the same error without
// secrets, marked accordingly.
func classify(cause, shown error) error {
	const firstLastingCode = 500
	if refusal, found := errors.AsType[*mail.SendError](cause); found {
		switch {
		case refusal.ErrorCode() < firstLastingCode:
			return shown
		case refusal.Reason == mail.ErrSMTPMailFrom || refusal.Reason == mail.ErrSMTPRcptTo:
			return sdk.Misconfigured(fmt.Errorf("%w; check from, to, username and password", shown))
		}
		return sdk.Rejected(shown)
	}
	reply, replied := errors.AsType[*textproto.Error](cause)
	_, cutOff := errors.AsType[net.Error](cause)
	switch {
	case delivery.IsUntrusted(cause):
		return sdk.Misconfigured(fmt.Errorf("%w; check host, or name the server's authority in ca_file", shown))
	case replied && reply.Code >= firstLastingCode:
		return sdk.Misconfigured(fmt.Errorf("%w; check username and password", shown))
	case replied, cutOff, errors.Is(cause, io.EOF), errors.Is(cause, io.ErrUnexpectedEOF):
		return shown
	}
	return sdk.Misconfigured(fmt.Errorf("%w; check port and tls", shown))
}
