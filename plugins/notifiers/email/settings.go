package email

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"os"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// The values of the tls key.
const (
	startTLS    = "starttls"
	implicitTLS = "implicit"
	noTLS       = "none"
)

const (
	submissionPort = 587
	implicitPort   = 465
)

type settings struct {
	Host     string   `json:"host"`
	Port     int      `json:"port"`
	TLS      string   `json:"tls"`
	CAFile   string   `json:"ca_file"`
	Username string   `json:"username"`
	Password string   `json:"password"`
	From     string   `json:"from"`
	To       sdk.List `json:"to"`

	sender     *mail.Address
	recipients []*mail.Address
	tlsConfig  *tls.Config
}

// readSettings checks the keys and fills in every default.
func readSettings(keys sdk.Settings) (*settings, error) {
	read := &settings{}
	if err := keys.Decode(read); err != nil {
		return nil, err
	}
	for _, check := range []func() error{read.readServer, read.readTLS, read.readAddresses, read.readLogin} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return read, nil
}

func (s *settings) readServer() error {
	s.Host, s.TLS = strings.TrimSpace(s.Host), strings.ToLower(s.TLS)
	if s.Host == "" || strings.ContainsAny(s.Host, "/@ \t\r\n") {
		return errors.New("host: give the SMTP server's name alone, such as smtp.example.org")
	}
	if host, port, err := net.SplitHostPort(s.Host); err == nil {
		number, err := strconv.Atoi(port)
		if err != nil || s.Port != 0 && s.Port != number {
			return errors.New("host: give the port once, as a number")
		}
		s.Host, s.Port = host, number
	}
	if s.Port == 0 && s.TLS == implicitTLS {
		s.Port = implicitPort
	}
	s.Port = cmp.Or(s.Port, submissionPort)
	if s.Port < 0 || s.Port > 65535 {
		return errors.New("port: give a number from 1 to 65535, usually 587 or 465")
	}
	return nil
}

func (s *settings) readTLS() error {
	switch {
	case s.TLS == startTLS || s.TLS == implicitTLS || s.TLS == noTLS:
	case s.TLS != "":
		return errors.New("tls: write starttls, implicit or none")
	case s.Port == implicitPort:
		s.TLS = implicitTLS
	case s.isLocal() && s.CAFile == "":
		s.TLS = noTLS
	default:
		s.TLS = startTLS
	}
	s.tlsConfig = &tls.Config{ServerName: s.Host, MinVersion: tls.VersionTLS12}
	if s.CAFile == "" {
		return nil
	}
	certificates, err := os.ReadFile(s.CAFile)
	if err != nil {
		return fmt.Errorf("ca_file: %w", err)
	}
	s.tlsConfig.RootCAs = x509.NewCertPool()
	if !s.tlsConfig.RootCAs.AppendCertsFromPEM(certificates) {
		return errors.New("ca_file: the file holds no certificate in PEM form")
	}
	return nil
}

func (s *settings) isLocal() bool { return s.Host == "localhost" || net.ParseIP(s.Host).IsLoopback() }

func (s *settings) readAddresses() (err error) {
	if s.recipients, err = mail.ParseAddressList(strings.Join(s.To, ", ")); err != nil || len(s.recipients) == 0 {
		return errors.New("to: give one address, such as me@example.org, or a list of them")
	}
	if s.From != "" {
		if s.sender, err = mail.ParseAddress(s.From); err != nil {
			return errors.New("from: give one address, such as veglia@example.org")
		}
	} else if s.sender, err = mail.ParseAddress(s.Username); err != nil {
		s.sender = &mail.Address{Address: s.recipients[0].Address}
	}
	s.sender.Name = cmp.Or(s.sender.Name, "Veglia")
	return nil
}

func (s *settings) readLogin() error {
	switch {
	case s.Password == "" && s.Username != "":
		return errors.New("password: give the one that goes with username, such as ${SMTP_PASSWORD}")
	case s.Password != "" && s.TLS == noTLS && !s.isLocal():
		return errors.New("tls: with none, the password would cross the network in the clear; " +
			"write starttls or implicit")
	case s.Password != "":
		s.Username = cmp.Or(s.Username, s.sender.Address)
	}
	return nil
}
