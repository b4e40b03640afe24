package host

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// start starts a plugin and connects to it. Ending ctx gives up, but does not end a started plugin.
func (h *Host) start(ctx context.Context, spec core.LaunchSpec, env []string) (*instance, error) {
	entry := spec.Profile.Plugin
	command, err := h.command(entry)
	if err != nil {
		return nil, err
	}
	started := &instance{host: h, entry: entry}
	sockets := ""
	// The socket's file is removed once the host has connected. Nobody else can then connect, and no crash can
	// leave it behind.
	defer func() { _ = os.RemoveAll(sockets) }()
	stopWatching := func() bool { return false }

	client := plugin.NewClient(h.clientConfig(started, socketParent(spec),
		func(_ hclog.Logger, handshake *exec.Cmd, socketDir string) (runner.Runner, error) {
			sockets, command.Env = socketDir, slices.Concat(env, handshake.Env)
			child, err := launch(command, func(command core.Program) (core.Process, error) {
				return h.startProcess(spec, command)
			})
			if err != nil {
				return nil, err
			}
			started.process = child
			stopWatching = context.AfterFunc(ctx, func() { _ = child.tree.Stop() })
			return child, nil
		}))
	connected, err := client.Client()
	stopWatching()
	if err == nil {
		started.connection = connected.(*plugin.GRPCClient).Conn
	}
	if err != nil || ctx.Err() != nil {
		return nil, started.failedToStart(errors.Join(ctx.Err(), err))
	}
	return started, nil
}

type runnerFunc = func(hclog.Logger, *exec.Cmd, string) (runner.Runner, error)

func (h *Host) clientConfig(started *instance, sockets string, run runnerFunc) *plugin.ClientConfig {
	return &plugin.ClientConfig{
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion:  protocol.Version,
			MagicCookieKey:   protocol.CookieName,
			MagicCookieValue: protocol.CookieValue,
		},
		Plugins:          plugin.PluginSet{},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		RunnerFunc:       run,
		SkipHostEnv:      true,
		StartTimeout:     h.limits.start,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: sockets},
		// On Windows a plugin listens on a loopback port, which every user can reach.
		AutoMTLS: runtime.GOOS == "windows",

		Logger:              hclog.NewNullLogger(),
		Stderr:              &started.stderr,
		SyncStderr:          &started.stderr,
		PluginLogBufferSize: maxStderr,
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(
				grpc.MaxCallRecvMsgSize(protocol.MaxFromPlugin), grpc.MaxCallSendMsgSize(protocol.MaxToPlugin)),
			// Small buffers and fixed windows bound what each plugin costs the daemon.
			grpc.WithReadBufferSize(4 << 10), grpc.WithWriteBufferSize(4 << 10),
			grpc.WithStaticStreamWindowSize(64 << 10), grpc.WithStaticConnWindowSize(128 << 10),
			// The connection cannot be made again, so it is never dropped for being idle.
			grpc.WithIdleTimeout(0),
		},
	}
}

// socketParent is a temporary folder short enough for a socket's path, which holds 104 bytes.
func socketParent(spec core.LaunchSpec) string {
	if spec.Sandbox != nil {
		return spec.Sandbox.AgentTemp()
	}
	const longest = 104 - len("/plugin-dir4294967295/plugin4294967295\x00")
	if folder := os.TempDir(); len(folder) <= longest || runtime.GOOS == "windows" {
		return folder
	}
	return "/tmp"
}

// command says how to start a plugin, once its file has passed the checks.
func (h *Host) command(entry core.Plugin) (core.Program, error) {
	var command core.Program
	folder := filepath.Dir(h.live.Current().Path)
	if _, err := os.Stat(folder); err == nil {
		command.Dir = folder
	}
	if entry.Path == "" {
		command.Args = []string{builtinFlag, entry.Type}
		return command, nil
	}

	path, err := exec.LookPath(entry.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound):
		return command, pluginError(entry, core.Say("plugin.missing").With("Path", entry.Path))
	case err != nil:
		return command, pluginError(entry, core.Say("plugin.not_executable").With("Path", entry.Path))
	}
	command.Path = path
	return command, verify(entry, path)
}

func verify(entry core.Plugin, path string) error {
	if entry.SHA256 == "" {
		return nil
	}
	sum, err := checksum(path)
	if err != nil {
		return pluginError(entry, core.Say("plugin.no_start").With("Detail", err.Error()))
	}
	if !strings.EqualFold(sum, entry.SHA256) {
		return pluginError(entry, core.Say("plugin.checksum").With("Path", path).With("Sum", sum))
	}
	return nil
}

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// failedToStart ends what was started, and explains the failure from what the program printed.
func (i *instance) failedToStart(cause error) error {
	if i.process == nil {
		return pluginError(i.entry, core.Say("plugin.no_start").With("Detail", cause.Error()))
	}
	_ = i.stop()
	handshake := i.process.handshake()
	// The handshake line is CORE|VERSION|NETWORK|ADDRESS|grpc.
	parts := strings.Split(handshake, "|")
	version := strconv.Itoa(protocol.Version)
	switch {
	case errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded):
		return cause
	case handshake == "" && strings.Contains(cause.Error(), "timeout"):
		return pluginError(i.entry, core.Say("plugin.silent").WithDuration("Wait", i.host.limits.start))
	case handshake == "":
		return pluginError(i.entry, core.Say("plugin.no_start").With("Detail", i.describeExit()))
	case len(parts) < 5 || parts[4] != string(plugin.ProtocolGRPC):
		return pluginError(i.entry, core.Say("plugin.not_a_plugin").With("Line", i.sanitize(handshake)))
	case parts[1] != version:
		mismatch := core.Say("plugin.version").With("Theirs", i.sanitize(parts[1])).With("Ours", version)
		return pluginError(i.entry, mismatch)
	}
	return pluginError(i.entry, core.Say("plugin.no_start").With("Detail", i.sanitize(cause.Error())))
}
