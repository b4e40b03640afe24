package sandbox_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

// No test here lets a name be allowed, since the machine's resolver would then be asked. Package proxy tests that.

// ownNetworkMachine is a machine whose sandboxes have a loopback of their own.
func ownNetworkMachine(t testing.TB, programs ...string) *sandboxtest.Machine {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux gives a sandbox its own network")
	}
	for _, program := range append(programs, "curl") {
		if _, err := os.Stat("/usr/bin/" + program); err != nil {
			t.Skip(err)
		}
	}
	return fullMachine(t)
}

var greeting = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })

func portOf(server *httptest.Server) uint16 {
	return uint16(server.Listener.Addr().(*net.TCPAddr).Port)
}

func startGreeter(t testing.TB) uint16 {
	server := httptest.NewServer(greeting)
	t.Cleanup(server.Close)
	return portOf(server)
}

func asAgent(s *sandboxtest.Sandbox, format string, values ...any) sandboxtest.Result {
	return s.RunAllowed(fmt.Sprintf(format, values...), core.Needs{})
}

func TestAPortOfTheMachineIsReachedOnlyIfTheConfigNamesIt(t *testing.T) {
	m := ownNetworkMachine(t)
	inPorts, byAddress, byName, granted, unnamed :=
		startGreeter(t), startGreeter(t), startGreeter(t), startGreeter(t), startGreeter(t)
	m.Doors.AllowHosts("*", fmt.Sprint("127.0.0.1:", byAddress), fmt.Sprint("localhost:", byName))
	s := m.Open(core.SandboxSpec{Settings: core.SandboxSettings{Ports: []uint16{inPorts}}})
	m.Doors.AllowHosts(fmt.Sprint("localhost:", granted))

	for _, port := range []uint16{inPorts, byAddress, byName, granted} {
		assert.Equal(t, "hellohellohello", succeeds(t, asAgent(s,
			"curl -sS 127.0.0.1:%d localhost:%[1]d && curl -sS --noproxy '' localhost:%[1]d", port)))
		assert.Contains(t, m.Doors.Crossings(),
			core.Crossing{Kind: core.CrossedToHost, Text: fmt.Sprint("localhost:", port)})
	}
	fails(t, asAgent(s, "curl -sS 127.0.0.1:%d", unnamed))
	assert.Empty(t, m.Doors.Asked(), "the sandbox's own loopback needs nobody")
	fails(t, asAgent(s, "curl -fsS --noproxy '' 127.0.0.1:%d", unnamed))
	assert.Len(t, m.Doors.Asked(), 1, "Network(*) does not cover the machine")
	assert.Empty(t, m.Doors.Troubles())
}

func TestARuleForAllOfLocalhostForwardsThePortsInUse(t *testing.T) {
	m := ownNetworkMachine(t)
	port := startGreeter(t)
	m.Doors.AllowHosts("localhost")
	assert.Equal(t, "hello", succeeds(t, asAgent(m.Open(core.SandboxSpec{}), "curl -sS 127.0.0.1:%d", port)))
}

func TestACommandReachesItsOwnServerWithoutTheProxy(t *testing.T) {
	m := ownNetworkMachine(t, "node")
	s := m.Open(core.SandboxSpec{})
	succeeds(t, s.Run(`node -e 'http.createServer((_, w) => w.end("own"))
		.listen(3000, () => fs.writeFileSync("up", ""))' &
		until [ -e up ]; do sleep 0.02; done`))
	assert.Equal(t, "ownownownown",
		succeeds(t, asAgent(s, "curl -sS localhost:3000 127.0.0.1:3000 0.0.0.0:3000 app.localhost:3000")))
	assert.Empty(t, m.Doors.Asked())
	assert.Empty(t, m.Doors.Crossings())
}

func TestTheAgentIsToldThatAHostWasAskedAboutAndLaterTheAnswer(t *testing.T) {
	m := ownNetworkMachine(t)
	port, answer := startGreeter(t), make(chan core.Permission)
	m.Doors.Decide = func(ctx context.Context, _ core.Action) (permission core.Permission) {
		if err := os.WriteFile(m.Project+"/asked", nil, 0o600); err != nil {
			return permission
		}
		select {
		case permission = <-answer:
		case <-ctx.Done():
		}
		return permission
	}
	s, host := m.Open(core.SandboxSpec{}), fmt.Sprint("127.0.0.1:", port)
	command := fmt.Sprintf("curl -s --noproxy '' %s 2>/dev/null & until [ -e asked ]; do sleep 0.02; done; exit 7",
		host)

	gaveUp := s.RunAllowed(command, core.Needs{})
	assert.Equal(t, 7, gaveUp.Status)
	assert.Contains(t, gaveUp.Output, "veglia: The sandbox did not connect to "+host+", because that needs approval")
	assert.Equal(t, []core.Action{core.Connection{To: host, WantedBy: command}.Action()}, m.Doors.Asked())

	answer <- core.Permission{Allowed: true}
	assert.Equal(t, "hello", succeeds(t, s.Run("curl -sS --noproxy '' "+host)), "this shell is not the model's")
	assert.Equal(t, "veglia: "+host+" has now been allowed. Repeat what failed for lack of it.\nnext\n",
		succeeds(t, asAgent(s, "echo next")))
	assert.Equal(t, "next\n", succeeds(t, asAgent(s, "echo next")))
	assert.Len(t, m.Doors.Asked(), 1)
}

func TestARequestNamesAProcessThatAnEarlierCommandLeftBehind(t *testing.T) {
	m := ownNetworkMachine(t)
	s := m.Open(core.SandboxSpec{})
	succeeds(t, asAgent(s, "(until [ -e go ]; do sleep 0.02; done; curl -s http://late.test; touch done) >/dev/null &"))
	succeeds(t, asAgent(s, "touch go; until [ -e done ]; do sleep 0.02; done"))
	require.Len(t, m.Doors.Asked(), 1)
	assert.Equal(t, "curl -s http://late.test", m.Doors.Asked()[0].Connection.WantedBy)
}

func TestAProgramThatIgnoresTheProxyStillMakesARequest(t *testing.T) {
	m := ownNetworkMachine(t, "node")
	s := m.Open(core.SandboxSpec{})
	result := asAgent(s, `node -e 'fetch("https://Secure.test/")'`)
	fails(t, result)
	assert.Contains(t, result.Output, "veglia: The sandbox does not connect to secure.test. Refused by the test.")
	result = asAgent(s, `node -e 'fetch("http://plain.test/").then(r => console.log(r.statusText))'`)
	assert.Contains(t, succeeds(t, result), "Veglia: plain.test was not allowed")
	assert.Equal(t, []core.Crossing{
		{Kind: core.CrossedToHost, Text: "secure.test", Refused: true},
		{Kind: core.CrossedToHost, Text: "plain.test", Refused: true},
	}, m.Doors.Crossings())

	result = asAgent(s, `node -e 'fetch("http://odd.test:8080/")'`)
	fails(t, result)
	assert.Contains(t, result.Output, "a rule such as Network(odd.test:PORT)")
	assert.Len(t, m.Doors.Asked(), 2)
}

func TestCommandsGetTheOwnersAuthoritiesAndNotTheLoginOfTheirProxy(t *testing.T) {
	m := ownNetworkMachine(t)
	server := httptest.NewTLSServer(greeting)
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	upstream := fmt.Sprintf("http://owner:%s@127.0.0.1:%d", dummy, startGreeter(t))
	m.Environ = append(m.Environ, "CURL_CA_BUNDLE="+m.Write("certs/office.crt", string(authority)),
		"https_proxy="+upstream)
	m.Doors.AllowHosts(server.Listener.Addr().String())
	s := m.Open(core.SandboxSpec{Profile: core.Profile{Env: []string{"ALL_PROXY=" + upstream,
		"Http_Proxy=" + upstream}}})

	assert.Equal(t, "hello", succeeds(t, asAgent(s, "curl -sS --noproxy '' %s", server.URL)))
	assert.NotContains(t, succeeds(t, s.Run("cat /proc/*/environ 2>/dev/null; env")), dummy)
}

func TestTheHintsLeaveAShellsBehaviourAlone(t *testing.T) {
	s := ownNetworkMachine(t).Open(core.SandboxSpec{})
	assert.Equal(t, sandboxtest.Result{Output: "+ false\n", Status: 1}, asAgent(s, "set -eux; false"))
	assert.Equal(t, "own\n", succeeds(t, asAgent(s, "trap 'echo own' EXIT")))
	assert.Empty(t, succeeds(t, asAgent(s, "bash -c 'trap -p'; (bash -c 'trap -p')")),
		"only the outermost shell has a trap")
}

func TestAtTheFilesLevelTheProxyOnlyKeepsTheOwnersLoginOutside(t *testing.T) {
	m := sandboxtest.New(t)
	m.NeedLevel(core.LevelFiles)
	assert.NotContains(t, strings.ToUpper(succeeds(t, m.Open(core.SandboxSpec{}).Run("env"))), "HTTP_PROXY")

	upstream := fmt.Sprintf("HTTP_PROXY=http://owner:%s@127.0.0.1:%d", dummy, startGreeter(t))
	s := m.Open(core.SandboxSpec{Profile: core.Profile{Env: []string{upstream}}})
	assert.NotContains(t, succeeds(t, s.Run("env")), dummy)
	fetch := fmt.Sprintf("curl -fsS --noproxy '' 127.0.0.1:%d", startGreeter(t))
	assert.Equal(t, "hello", succeeds(t, s.Run(fetch)))
	assert.Contains(t, s.Run(fetch+` --proxy "${http_proxy#*@}"`).Output, "407")
	assert.Empty(t, m.Doors.Asked())
}
