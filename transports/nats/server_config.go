package nats

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core/system/safefile"
)

// jetStreamSection takes the quoted folder of the store. A sender forgets what the server has confirmed, so that
// must be on disk. A server before 2.10 has no setting for it, and refuses an unknown key unless the file uses that
// key as a variable.
const jetStreamSection = `jetstream {
  sync_interval: "always"
  # The next line lets nats-server 2.9 start, which has no sync_interval. The one after it replaces its value.
  store_dir: $sync_interval
  store_dir: %s
}
`

// serverConfig is the rest of the NATS server's config.
type serverConfig struct {
	Listen string
	TLS    struct {
		Certificate string `json:"cert_file"`
		Key         string `json:"key_file"`
	}
	Authorization struct {
		Users []serverUser `json:"users"`
	}
}

type serverUser struct {
	User        string      `json:"user"`
	Password    string      `json:"password"`
	Permissions permissions `json:"permissions,omitzero"`
}

type permissions struct {
	Publish   []string `json:"publish"`
	Subscribe []string `json:"subscribe"`
}

func (s Server) config(current members) (c serverConfig) {
	host, port, _ := net.SplitHostPort(current.Address)
	if host != "localhost" && !net.ParseIP(host).IsLoopback() {
		host = "0.0.0.0"
	}
	c.Listen = net.JoinHostPort(host, port)
	c.TLS.Certificate, c.TLS.Key = s.path(certificateFile), s.path(keyFile)
	for _, name := range slices.Sorted(maps.Keys(current.Passwords)) {
		user := serverUser{User: name, Password: current.Passwords[name]}
		if name != DaemonName {
			user.Permissions = workerPermissions(name)
		}
		c.Authorization.Users = append(c.Authorization.Users, user)
	}
	return c
}

// writeConfig writes the server's config, in whose format a value may be JSON.
func (s Server) writeConfig(current members) error {
	c := s.config(current)
	dir, dirErr := jsonOf(s.Dir)
	listen, listenErr := jsonOf(c.Listen)
	tls, tlsErr := jsonOf(c.TLS)
	users, usersErr := jsonOf(c.Authorization)
	if err := errors.Join(dirErr, listenErr, tlsErr, usersErr); err != nil {
		return err
	}
	const format = "listen: %s\n" + jetStreamSection + "tls: %s\nauthorization: %s\n"
	return safefile.WritePrivate(s.path(configFile), fmt.Sprintf(format, listen, dir, tls, users))
}

// workerPermissions let a worker speak only as itself, and take only its own orders.
func workerPermissions(host string) permissions {
	consumer := ordersStream + "." + host
	return permissions{
		Publish: []string{
			updatesSubject(host), callSubject(host, "*"),
			"$JS.API.CONSUMER.INFO." + consumer, "$JS.API.CONSUMER.MSG.NEXT." + consumer,
			// Servers have two forms of acknowledgement.
			"$JS.ACK." + consumer + ".>", "$JS.ACK.*.*." + consumer + ".>",
		},
		Subscribe: []string{rollCallSubject, replyPrefix(host) + ".>"},
	}
}

// certificate is made for a new server. It signs itself, and each join file trusts it alone.
func (s Server) certificate(current members) ([]byte, error) {
	if len(current.Passwords) > 0 {
		return os.ReadFile(s.path(certificateFile))
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	const years = 30
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Veglia's NATS server"},
		NotBefore: time.Now().AddDate(0, 0, -1), NotAfter: time.Now().AddDate(years, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		// Loopback serves a tunnel, and a daemon on the server's own machine.
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	host, _, _ := net.SplitHostPort(current.Address)
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = append(template.IPAddresses, ip)
	} else {
		template.DNSNames = append(template.DNSNames, host)
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	privateKey := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})
	return certificate, errors.Join(
		safefile.WritePrivate(s.path(keyFile), string(privateKey)),
		safefile.WritePrivate(s.path(certificateFile), string(certificate)))
}
