package proxy_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

const (
	password = "dummy-secret-4711"
	office   = "owner:" + password + "@10.0.0.1:3128"
)

// officeProxy wants a login, and quotes a wrong one. It answers in place of every host, with the request's target.
var officeProxy = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	login := r.Header.Get("Proxy-Authorization")
	if login != "Basic "+base64.StdEncoding.EncodeToString([]byte("owner:"+password)) {
		http.Error(w, login, http.StatusProxyAuthRequired)
		return
	}
	if r.Method != http.MethodConnect {
		fmt.Fprint(w, "relayed ", r.RequestURI)
	} else if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
		fmt.Fprint(connection, "HTTP/1.1 200 OK\r\n\r\ntunnel to ", r.RequestURI)
		connection.Close()
	}
})

// throughTunnel gives all that comes out of a tunnel.
func (r *rig) throughTunnel(host string) string {
	connection := r.open()
	defer connection.Close()
	_, err := io.WriteString(connection, connectRequest(host))
	require.NoError(r.t, err)
	all, err := io.ReadAll(connection)
	require.NoError(r.t, err)
	return strings.TrimPrefix(string(all), "HTTP/1.1 "+established+"\r\n\r\n")
}

func TestTheOwnersProxyIsUsedExceptWhereNoProxySays(t *testing.T) {
	for _, env := range [][]string{
		{"HTTP_PROXY=http://" + office, "HTTPS_PROXY=http://" + office, "NO_PROXY=.near.test"},
		{"http_proxy=" + office, "https_proxy=" + office, "no_proxy=near.test"},
		{"ALL_PROXY=http://" + office, "NO_PROXY=www.near.test"},
	} {
		r := newRig(t, "*", "localhost:3000")
		r.Env = env
		r.start().serve(officeProxy, "10.0.0.1:3128")
		r.machine.name("www.near.test", "192.0.2.1")
		r.serve(echoRequest, "192.0.2.1:80", "127.0.0.1:3000")

		assert.Equal(t, "relayed http://far.test/a?b", r.get("http://far.test/a?b").body)
		assert.Equal(t, "tunnel to far.test:443", r.throughTunnel("Far.test:443"))
		assert.Equal(t, "GET www.near.test / map[] ", r.get("http://www.near.test/").body)
		assert.Equal(t, "GET localhost:3000 / map[] ", r.get("http://localhost:3000/").body)
		assert.Equal(t, []core.Crossing{reached("far.test"), reached("www.near.test"), reached("localhost:3000")},
			r.doors.Crossings())
	}
}

func TestTheOwnersProxyMaySpeakTLS(t *testing.T) {
	server := httptest.NewTLSServer(officeProxy)
	defer server.Close()
	r := newRig(t, "*")
	r.Env = []string{"ALL_PROXY=https://owner:" + password + "@example.com", "SSL_CERT_FILE=" + authorityOf(t, server)}
	r.start().place(server.Listener, "example.com:443")
	assert.Equal(t, "relayed http://far.test/", r.get("http://far.test/").body)
	assert.Equal(t, "tunnel to far.test:443", r.throughTunnel("far.test:443"))
}

func TestTheOwnersProxyMaySpeakSOCKS(t *testing.T) {
	r := newRig(t, "*")
	r.Env = []string{"ALL_PROXY=socks5h://10.0.0.1"}
	r.start().serveTCP("10.0.0.1:1080", func(connection net.Conn) {
		const wanted = "\x05\x01\x00" + "\x05\x01\x00\x03\x08far.test\x01\xbb"
		got := make([]byte, len(wanted))
		fmt.Fprint(connection, "\x05\x00")
		if _, err := io.ReadFull(connection, got); assert.NoError(t, err) && assert.Equal(t, wanted, string(got)) {
			fmt.Fprint(connection, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
			all, _ := io.ReadAll(connection)
			fmt.Fprintf(connection, "got %s", all)
		}
	})
	connection := r.tunnel("far.test:443")
	defer connection.Close()
	fmt.Fprint(connection, "all")
	require.NoError(t, connection.CloseWrite())
	all, err := io.ReadAll(connection)
	require.NoError(t, err)
	assert.Equal(t, "got all", string(all))
}

func TestTheOwnersProxyIsNoWayToALocalAddress(t *testing.T) {
	r := newRig(t, "*")
	r.Env = []string{"ALL_PROXY=" + office}
	r.start().serve(officeProxy, "10.0.0.1:3128")
	r.machine.name("a.test", "192.0.2.1", "10.0.0.5")
	for _, host := range []string{"a.test", "10.0.0.5", "10.0.0.1:3128"} {
		assert.Regexp(t, "^403 ", r.get("http://"+host).status)
		assert.Regexp(t, "^403 ", r.connect(host))
	}
	_, dialed := r.machine.activity()
	assert.Empty(t, dialed)
}

func TestAFaultyProxySettingReachesTheOwnerAndItsLoginNobody(t *testing.T) {
	const wrong = "wrong-4711"
	for address, trouble := range map[string]string{
		"http://owner:" + wrong + "@10.0.0.1:3128":    "network.upstream_login",
		"http://owner:" + wrong + "%zz@10.0.0.1:3128": "network.bad_upstream",
		"gopher://owner:" + wrong + "@10.0.0.1":       "network.bad_upstream",
	} {
		r := newRig(t, "*")
		r.Env = []string{"ALL_PROXY=" + address}
		r.start().serve(officeProxy, "10.0.0.1:3128")
		r.machine.name("a.test", "192.0.2.1")
		told := fmt.Sprint(r.get("http://a.test/"), r.send(connectRequest("a.test:443")), r.Hints.Take(),
			r.doors.Troubles())
		assert.NotContains(t, told, wrong)
		assert.NotContains(t, told, "Basic")
		assert.Equal(t, []string{trouble}, r.troubles())
		_, dialed := r.machine.activity()
		assert.NotContains(t, strings.Join(dialed, " "), "192.0.2.1", "the proxy is never gone around")
	}
}

func TestNoRequestMakesTheOwnersProxyEchoItsLogin(t *testing.T) {
	r := newRig(t, "a.test")
	r.Env = []string{"HTTP_PROXY=" + office}
	r.start().serve(echoRequest, "10.0.0.1:3128")
	got := r.send("TRACE http://a.test/ HTTP/1.1\r\nHost: a.test\r\nMax-Forwards: 0\r\n\r\n")
	assert.Regexp(t, "^400 ", got.status)
	assert.NotContains(t, got.body, "Proxy-Authorization")
}

func TestNoErrorPageOfTheOwnersProxyShowsItsLogin(t *testing.T) {
	quoting := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "blocked: "+r.Header.Get("Proxy-Authorization"), http.StatusServiceUnavailable)
	})
	for address, want := range map[string]string{office: "Veglia withheld", "10.0.0.1:3128": "blocked: "} {
		r := newRig(t, "a.test")
		r.Env = []string{"HTTP_PROXY=" + address}
		r.start().serve(quoting, "10.0.0.1:3128")
		got := r.get("http://a.test/")
		assert.Regexp(t, "^503 ", got.status)
		assert.Contains(t, got.body, want)
		assert.NotContains(t, got.body, "Basic")
	}
}
