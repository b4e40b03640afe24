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

// smtpServer is an SMTP server on loopback.
type smtpServer struct {
	// refusals has the error code with which it answers MAIL, RCPT or DATA. It accepts a command that is not
	// listed.
	refusals map[string]int

	port   int
	caFile string
	mails  chan received
}

func (s *smtpServer) open(t *testing.T, mode string) *smtpServer {
	t.Helper()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	s.mails, s.caFile = make(chan received, 4), filepath.Join(t.TempDir(), "ca.pem")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw})
	require.NoError(t, os.WriteFile(s.caFile, authority, 0o600))

	inner := smtp.NewServer(smtp.BackendFunc(func(connection *smtp.Conn) (smtp.Session, error) {
		return &session{server: s, connection: connection}, nil
	}))
	inner.ErrorLog, inner.AllowInsecureAuth = log.New(io.Discard, "", 0), mode == noTLS
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s.port = listener.Addr().(*net.TCPAddr).Port
	switch certificate := (&tls.Config{Certificates: certified.TLS.Certificates}); mode {
	case startTLS:
		inner.TLSConfig = certificate
	case implicitTLS:
		listener = tls.NewListener(listener, certificate)
	}
	go func() { _ = inner.Serve(listener) }()
	t.Cleanup(func() { inner.Close() })
	return s
}

func (s *smtpServer) keys(more string) sdk.Settings {
	return fmt.Appendf(nil, `{"host": "127.0.0.1", "port": %d, "to": "me@example.org" %s}`, s.port, more)
}

type session struct {
	server     *smtpServer
	connection *smtp.Conn
	mail       received
}

func (s *session) answer(command string) error {
	if code := s.server.refusals[command]; code != 0 {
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
	s.server.mails <- s.mail
	return nil
}

// Reset follows a mail. With a refusal for QUIT, the server closes the connection then.
func (s *session) Reset() {
	if s.mail.data != nil && s.answer("QUIT") != nil {
		s.connection.Conn().Close()
	}
}

func (*session) Logout() error { return nil }
