package email

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

const password = "hush-hush"

// received is a mail as the server got it.
type received struct {
	user, from string
	to         []string
	encrypted  bool
	data       []byte
}

// postOffice is an SMTP server on loopback.
type postOffice struct {
	// refusals holds its answer to MAIL, RCPT or DATA, where that is not yes.
	refusals map[string]int

	port   int
	caFile string
	mails  chan received
}

func (p *postOffice) open(t *testing.T, mode string) *postOffice {
	t.Helper()
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	p.mails, p.caFile = make(chan received, 4), filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(p.caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))

	server := smtp.NewServer(smtp.BackendFunc(func(connection *smtp.Conn) (smtp.Session, error) {
		return &session{office: p, connection: connection}, nil
	}))
	server.ErrorLog, server.AllowInsecureAuth = log.New(io.Discard, "", 0), mode == noTLS
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p.port = listener.Addr().(*net.TCPAddr).Port
	switch certificate := (&tls.Config{Certificates: donor.TLS.Certificates}); mode {
	case startTLS:
		server.TLSConfig = certificate
	case implicitTLS:
		listener = tls.NewListener(listener, certificate)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return p
}

func (p *postOffice) keys(more string) sdk.Settings {
	return fmt.Appendf(nil, `{"host": "127.0.0.1", "port": %d, "to": "me@example.org" %s}`, p.port, more)
}

type session struct {
	office     *postOffice
	connection *smtp.Conn
	mail       received
}

func (s *session) answer(command string) error {
	if code := s.office.refusals[command]; code != 0 {
		return &smtp.SMTPError{Code: code, Message: "not now"}
	}
	return nil
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, given string) error {
		if given != password {
			return &smtp.SMTPError{Code: 535, Message: given + " is wrong"}
		}
		s.mail.user = user
		return nil
	}), nil
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	s.mail.from = from
	return s.answer("MAIL")
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.mail.to = append(s.mail.to, to)
	return s.answer("RCPT")
}

func (s *session) Data(data io.Reader) (err error) {
	if s.mail.data, err = io.ReadAll(data); err != nil {
		return err
	}
	if err := s.answer("DATA"); err != nil {
		return err
	}
	_, s.mail.encrypted = s.connection.TLSConnectionState()
	s.office.mails <- s.mail
	return nil
}

// Reset follows a mail. With a refusal for QUIT, the server hangs up then.
func (s *session) Reset() {
	if s.mail.data != nil && s.answer("QUIT") != nil {
		s.connection.Conn().Close()
	}
}

func (*session) Logout() error { return nil }
