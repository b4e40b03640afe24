package proxy_test

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestAPlainRequestArrivesAsItWasSentAtTheHostOfItsURL(t *testing.T) {
	r := newRig(t, "a.test").start()
	r.machine.name("a.test", "192.0.2.1")
	r.serve(echoRequest, "192.0.2.1:80", "192.0.2.1:8080")

	got := r.send("PUT http://A.test./@scope%2fname?a=1;b=%zz HTTP/1.1\r\nHost: other.test\r\nContent-Length: 2\r\n" +
		"Authorization: own\r\nProxy-Authorization: x\r\nProxy-Connection: keep-alive\r\n\r\nhi")
	assert.Equal(t, "PUT a.test /@scope%2fname?a=1;b=%zz map[Authorization:[own] Content-Length:[2]] hi", got.body)
	assert.Contains(t, r.get("http://a.test:8080/").body, "GET a.test:8080 /")
	assert.Equal(t, []core.Crossing{reached("a.test"), reached("a.test:8080")}, r.doors.Crossings())
	assert.Empty(t, r.Hints.Take())
}

func TestEachRequestOnOneConnectionIsJudged(t *testing.T) {
	r := newRig(t, "a.test").start()
	r.machine.name("a.test", "192.0.2.1")
	r.machine.name("b.test", "192.0.2.1")
	r.serve(echoRequest, "192.0.2.1:80")
	connection := r.open()
	defer connection.Close()
	assert.Equal(t, "200 OK", r.sendOn(connection, "GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n").status)
	assert.Equal(t, "403 Veglia: b.test was not allowed",
		r.sendOn(connection, "GET http://b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n").status)
}

func TestATunnelCarriesEarlyBytesAndEachSidesEnd(t *testing.T) {
	r := newRig(t, "192.0.2.1").start()
	r.serveTCP("192.0.2.1:22", func(connection net.Conn) {
		all, _ := io.ReadAll(connection)
		_, _ = connection.Write(all)
	})
	connection, payload := r.open().(*net.TCPConn), strings.Repeat("0123456789", 100_000)
	defer connection.Close()
	_, err := io.WriteString(connection, connectRequest("192.0.2.1:22")+payload)
	require.NoError(t, errors.Join(err, connection.CloseWrite()))
	all, err := io.ReadAll(connection)
	require.NoError(t, err)
	assert.True(t, "HTTP/1.1 "+established+"\r\n\r\n"+payload == string(all), "%d bytes came back", len(all))
}

func TestAnHTTPSURLIsFetchedOnlyFromAServerThatTheOwnerTrusts(t *testing.T) {
	server := httptest.NewUnstartedServer(echoRequest)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	for variable, want := range map[string]string{"NODE_EXTRA_CA_CERTS": "200 OK", "OTHER": "502 Veglia"} {
		r := newRig(t, "example.com")
		r.Env = []string{variable + "=" + authorityOf(t, server)}
		r.start().machine.name("example.com", "192.0.2.1")
		r.place(server.Listener, "192.0.2.1:443")
		assert.Contains(t, r.get("https://example.com/").status, want)
	}
}

func authorityOf(t *testing.T, server *httptest.Server) string {
	path := filepath.Join(t.TempDir(), "authority.crt")
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func TestBadRequestsAskNobodyAndReachNothing(t *testing.T) {
	r := newRig(t, "*").start()
	for _, request := range []string{
		connectRequest("2130706433:80"), connectRequest("0x7f.1:80"), connectRequest("a.test:0"),
		connectRequest("a..test:80"),
		connectRequest("[fe80::1%25lo]:80"), connectRequest("/"), "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n",
		"GET ftp://a.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n", "GET http:a.test HTTP/1.1\r\nHost: a.test\r\n\r\n",
		"\x16\x03\x01\n",
	} {
		assert.Regexp(t, "^400 ", r.send(request).status, request)
	}
	assert.Regexp(t, "^431 ",
		r.send("GET http://a.test/ HTTP/1.1\r\nA: "+strings.Repeat("a", 32<<10)+"\r\n\r\n").status)
	assert.Regexp(t, "^431 ",
		r.send("GET http://a.test/ HTTP/1.1\r\nHost: x\r\n"+strings.Repeat("A:\r\n", 101)+"\r\n").status)
	lookedUp, dialed := r.machine.activity()
	assert.Empty(t, slices.Concat(lookedUp, dialed))
	assert.Empty(t, r.doors.Asked())
}

func TestAHostThatIsDownIsNotCalledRefused(t *testing.T) {
	r := newRig(t, "*").start()
	assert.Equal(t, "502 Veglia: a.test is allowed, but could not be reached", r.connect("a.test:443"))
	assert.Equal(t, []string{"a.test is allowed, but could not be reached: no such host."}, r.Hints.Take())
	assert.Equal(t, []core.Crossing{{Kind: core.CrossedToDownHost, Text: "a.test"}}, r.doors.Crossings())
}

func TestAnAddressThatNeverAnswersDoesNotHoldUpTheNext(t *testing.T) {
	r := newRig(t, "*")
	r.machine.silent = "[2001:db8::1]:443"
	r.start().machine.name("a.test", "2001:db8::1", "2001:db8::2", "192.0.2.1")
	r.serve(echoRequest, "192.0.2.1:443")
	began := time.Now()
	assert.Equal(t, established, r.connect("a.test:443"))
	assert.Less(t, time.Since(began), 20*time.Second)
	_, dialed := r.machine.activity()
	assert.Contains(t, dialed[:2], "192.0.2.1:443")
}

func TestOnASharedLoopbackOnlyThePasswordOpensTheProxy(t *testing.T) {
	r := newRig(t, "192.0.2.1")
	r.Password = "word"
	r.start().serve(echoRequest, "192.0.2.1:80")
	with := func(login, host string) answer {
		return r.send("GET http://" + host + "/ HTTP/1.1\r\nHost: x\r\nProxy-Authorization: Basic " +
			base64.StdEncoding.EncodeToString([]byte(login)) + "\r\n\r\n")
	}
	assert.Regexp(t, "^407 ", r.connect("192.0.2.1:80"))
	assert.Regexp(t, "^407 ", with("veglia:other", "a.test").status)
	assert.Empty(t, r.doors.Asked())
	assert.Equal(t, answer{"200 OK", "GET 192.0.2.1 / map[] "}, with("veglia:word", "192.0.2.1"))
}

func TestConnectionsBeyondTheBoundWaitForAPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t).startInFakeTime()
		var open []net.Conn
		for range 128 {
			open = append(open, r.open())
		}
		time.AfterFunc(10*time.Second, func() { open[0].Close() })
		began := time.Now()
		assert.Regexp(t, "^403 ", r.connect("a.test:443"))
		assert.Equal(t, 10*time.Second, time.Since(began))
		assert.Contains(t, r.Hints.Take()[0], "At most 128 connections")
	})
}

func TestClosingTheProxyEndsItsTunnels(t *testing.T) {
	r, ended := newRig(t, "192.0.2.1").start(), make(chan struct{})
	r.serveTCP("192.0.2.1:22", func(connection net.Conn) {
		_, _ = io.Copy(io.Discard, connection)
		close(ended)
	})
	connection := r.tunnel("192.0.2.1:22")
	defer connection.Close()
	r.proxy.Close()
	<-ended
	_, err := connection.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
}
