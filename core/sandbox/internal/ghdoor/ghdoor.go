// Package ghdoor lets gh use the owner's login without having it.
//
// Each gh that was allowed runs in a box of its own, which sees the sandbox's files and has none of its settings. That
// gh has a made-up token, and sends its requests to a socket that only its box sees. A Login answers there, and puts
// the real token in. So whatever gh can be made to read or print, the token is not among it.
package ghdoor

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpproxy"

	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/proxy"
)

const (
	standInToken = "kept-outside-the-sandbox"
	defaultHost  = "github.com"
	// plainHost is the one that gh reaches without TLS.
	plainHost = "github.localhost"
)

// account is what gh keeps about a host.
type account struct {
	User  string `yaml:"user,omitempty"`
	Token string `yaml:"oauth_token,omitempty"`
}

// settings are those of gh's that the door reads or writes.
type settings struct {
	Version string `yaml:"version"`
	Socket  string `yaml:"http_unix_socket"`
}

// Login sends the requests of one gh to the hosts at which the owner has an account.
type Login struct {
	accounts map[string]account
	// tokens have a function for each of the accounts.
	tokens    map[string]func() (string, error)
	transport *http.Transport
	isUsed    atomic.Bool
}

// NewLogin reads the owner's settings, which env leads to. tokenOf is called once a host's token is needed.
func NewLogin(env environ.List, tokenOf func(host string) (string, error)) (*Login, error) {
	folder := cmp.Or(env.Get("GH_CONFIG_DIR"),
		filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Get("HOME"), ".config")), "gh"))
	var accounts map[string]account
	var owners settings
	if err := errors.Join(read(folder, "hosts.yml", &accounts), read(folder, "config.yml", &owners)); err != nil {
		return nil, err
	}
	l := &Login{accounts: map[string]account{}, tokens: map[string]func() (string, error){}}
	hosts := slices.Collect(maps.Keys(accounts))
	// Gh takes an owner's only host for the default one, so no other is added without a reason.
	if named := env.Get("GH_HOST"); named != "" {
		hosts = append(hosts, named)
	}
	if len(hosts) == 0 || env.Get("GH_TOKEN")+env.Get("GITHUB_TOKEN") != "" {
		hosts = append(hosts, defaultHost)
	}
	for _, host := range hosts {
		l.accounts[strings.ToLower(host)] = account{User: accounts[host].User, Token: standInToken}
		l.tokens[strings.ToLower(host)] = sync.OnceValues(func() (string, error) { return tokenOf(host) })
	}
	l.transport = newTransport(env, owners.Socket)
	return l, nil
}

func read[T any](folder, name string, into *T) error {
	text, err := os.ReadFile(filepath.Join(folder, name))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil || yaml.Unmarshal(text, into) != nil {
		// The parser's error could quote the file, which holds tokens.
		return fmt.Errorf("the owner's %s for gh cannot be read", name)
	}
	return nil
}

func newTransport(env environ.List, socket string) *http.Transport {
	if socket != "" {
		dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}
		return &http.Transport{DialContext: dial, DialTLSContext: dial}
	}
	either := func(name string) string { return cmp.Or(env.Get(name), env.Get(strings.ToLower(name))) }
	proxies := httpproxy.Config{
		HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY"),
	}
	return &http.Transport{
		Proxy:           func(request *http.Request) (*url.URL, error) { return proxies.ProxyFunc()(request.URL) },
		TLSClientConfig: &tls.Config{RootCAs: proxy.TrustedRoots(env)},
	}
}

// WriteSettings fills a folder for GH_CONFIG_DIR, which leads gh to the socket at which the login is served.
func (l *Login) WriteSettings(folder, socket string) error {
	hosts, hostsErr := yaml.Marshal(l.accounts)
	// Without the version, gh would first migrate the files.
	config, configErr := yaml.Marshal(settings{Version: "1", Socket: socket})
	return errors.Join(hostsErr, configErr, os.WriteFile(filepath.Join(folder, "hosts.yml"), hosts, 0o600),
		os.WriteFile(filepath.Join(folder, "config.yml"), config, 0o600))
}

// Serve answers on a listener until stop is called.
func (l *Login) Serve(listener net.Listener) (stop func()) {
	server := &http.Server{Handler: &httputil.ReverseProxy{
		Rewrite:   func(request *httputil.ProxyRequest) { request.Out.RequestURI = "" },
		Transport: l,
		ErrorHandler: func(reply http.ResponseWriter, _ *http.Request, err error) {
			// Gh prints the message of an error that has this form.
			reply.Header().Set("Content-Type", "application/json")
			reply.WriteHeader(http.StatusBadGateway)
			_ = json.NewEncoder(reply).Encode(map[string]string{"message": "veglia: " + err.Error()})
		},
	}}
	go server.Serve(listener) //nolint:errcheck // It ends only when it is closed.
	return func() {
		server.Close()
		l.transport.CloseIdleConnections()
	}
}

// IsUsed reports whether a request was sent with the owner's login.
func (l *Login) IsUsed() bool { return l.isUsed.Load() }

// RoundTrip implements http.RoundTripper. It follows redirects itself, since downloads lead to hosts that gh may not
// name. The token does not go with them.
func (l *Login) RoundTrip(request *http.Request) (*http.Response, error) {
	host := l.hostOf(strings.ToLower(request.Host))
	if host == "" {
		return nil, fmt.Errorf("in the sandbox, gh reaches only the hosts at which the owner is logged in, and %s "+
			"is none", request.Host)
	}
	if request.Method == http.MethodTrace {
		return nil, errors.New("the answer to TRACE would hold the owner's login")
	}
	token, err := l.tokens[host]()
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host = "https", request.Host
	if host == plainHost {
		request.URL.Scheme = "http"
	}
	request.Host = ""
	request.Header.Set("Authorization", "token "+token)
	l.isUsed.Store(true)
	client := http.Client{Transport: l.transport}
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if next.URL.Host != request.URL.Host || next.URL.Scheme != request.URL.Scheme {
			next.Header.Del("Authorization")
		}
		if len(earlier) >= 10 {
			return errors.New("too many redirects")
		}
		return nil
	}
	return client.Do(request)
}

// hostOf gives the account's host whose API is at an address, or "".
func (l *Login) hostOf(address string) string {
	for _, prefix := range []string{"", "api.", "uploads."} {
		if host, ok := strings.CutPrefix(address, prefix); ok && l.tokens[host] != nil {
			return host
		}
	}
	return ""
}

// Check refuses the commands that are about the login or about gh's own settings, which a sandbox does not have.
func Check(args []string) error {
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	words = append(words, "", "")
	switch {
	case slices.Contains(args, "--help"):
	case words[0] == "auth" && words[1] != "status":
		return errors.New("the owner's login stays outside the sandbox. Other gh commands, git fetch and git push " +
			"use it without seeing it")
	case slices.Contains([]string{"alias", "extension", "extensions", "ext"}, words[0]),
		words[0] == "config" && words[1] == "set":
		return errors.New("in the sandbox, gh has only its built-in commands and its default settings")
	}
	return nil
}
