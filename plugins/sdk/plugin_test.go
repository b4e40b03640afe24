package sdk_test

import (
	"bufio"
	"bytes"
	"context"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// serveVariable makes the test binary a plugin. The tests start it as the manual's protocol says, and take
// Veglia's place at the other end of gRPC.
const serveVariable = "SDK_TEST_SERVE"

func TestMain(m *testing.M) {
	switch os.Getenv(serveVariable) {
	case "agent":
		sdk.ServeAgent(fakeAgent{})
	case "notifier":
		sdk.ServeNotifier(fakeNotifier{})
	default:
		m.Run()
	}
}

// plugin is a running plugin process, and the connection to it.
type plugin struct {
	*grpc.ClientConn
	// ctx ends with the test, or after a minute so that a fault cannot hang it.
	ctx    context.Context
	cmd    *exec.Cmd
	stderr bytes.Buffer
}

func pluginCommand(ctx context.Context, t *testing.T, kind string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = []string{serveVariable + "=" + kind, "GOCOVERDIR=" + t.TempDir()}
	return cmd
}

func startPlugin(t *testing.T, kind string) *plugin {
	t.Helper()
	// The path of a test's own folder can be too long for a socket.
	sockets, err := os.MkdirTemp("", "sdk")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	p := &plugin{ctx: ctx, cmd: pluginCommand(ctx, t, kind)}
	t.Cleanup(func() {
		cancel()
		_ = p.cmd.Wait() // It was killed, or has been waited for already.
		assert.NoError(t, os.RemoveAll(sockets))
	})
	p.cmd.Env = append(p.cmd.Env,
		protocol.CookieName+"="+protocol.CookieValue, "PLUGIN_PROTOCOL_VERSIONS=1", "PLUGIN_UNIX_SOCKET_DIR="+sockets)
	p.cmd.Stderr = &p.stderr
	stdout, err := p.cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, p.cmd.Start())

	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	handshake := strings.Split(strings.TrimSpace(line), "|")
	require.GreaterOrEqual(t, len(handshake), 5, line)
	require.Equal(t, strconv.Itoa(protocol.Version), handshake[1])
	require.Equal(t, "grpc", handshake[4])

	p.ClientConn, err = grpc.NewClient("passthrough:///plugin",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(protocol.MaxFromPlugin)),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, handshake[2], handshake[3])
		}))
	require.NoError(t, err)
	t.Cleanup(func() { p.Close() })
	return p
}

// requireCrash waits for the process to fail, and gives its standard error.
func (p *plugin) requireCrash(t *testing.T) string {
	t.Helper()
	require.Error(t, p.cmd.Wait())
	require.NoError(t, p.ctx.Err(), "it ended by itself")
	return p.stderr.String()
}

func TestAPluginThatIsStartedByHandSaysSoAndExits(t *testing.T) {
	output, err := pluginCommand(t.Context(), t, "agent").CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(output), "This binary is a plugin")
}
