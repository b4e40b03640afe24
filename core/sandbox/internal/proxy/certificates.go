package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core/environ"
)

// certificateVariables name the authorities that the owner's tools trust. SSL_CERT_DIR is a list of folders.
var certificateVariables = []string{
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
}

// CertificatePaths lists the files and folders of the authorities that an environment names.
func CertificatePaths(env environ.List) (paths []string) {
	for _, name := range certificateVariables {
		paths = append(paths, filepath.SplitList(env.Get(name))...)
	}
	return paths
}

// TrustedRoots gives the system's authorities and the owner's. What cannot be read is not trusted.
func TrustedRoots(env environ.List) *x509.CertPool {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, path := range CertificatePaths(env) {
		files := []string{path}
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			files = append(files, filepath.Join(path, entry.Name()))
		}
		for _, file := range files {
			certificates, _ := os.ReadFile(file)
			roots.AppendCertsFromPEM(certificates)
		}
	}
	return roots
}

// secure starts TLS on a connection, and closes the connection if that fails. The proxy speaks TLS only to an upstream
// proxy that needs it, and for a client that sends it an https URL in place of asking for a tunnel.
func (p *Proxy) secure(ctx context.Context, connection net.Conn, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	settings := p.upstream.tls().Clone()
	settings.ServerName, _, _ = net.SplitHostPort(address)
	secured := tls.Client(connection, settings)
	if err := secured.HandshakeContext(ctx); err != nil {
		connection.Close()
		return nil, err
	}
	return secured, nil
}
