package nats

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core/system/safefile"
)

// serverConfig is the NATS server's config, which may be JSON.
type serverConfig struct {
	Listen    string `json:"listen"`
	JetStream struct {
		StoreDir     string `json:"store_dir"`
		SyncInterval string `json:"sync_interval"`
	} `json:"jetstream"`
	TLS struct {
		Certificate string `json:"cert_file"`
		Key         string `json:"key_file"`
	} `json:"tls"`
	Authorization struct {
		Users []serverUser `json:"users"`
	} `json:"authorization"`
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
	// A sender forgets what the server has confirmed, so that must be on disk.
	c.JetStream.StoreDir, c.JetStream.SyncInterval = s.Dir, "always"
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
