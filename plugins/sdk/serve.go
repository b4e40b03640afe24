// Package sdk is all that a Veglia plugin written in Go imports. A plugin is a program whose main
// function calls ServeAgent or ServeNotifier.
package sdk

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// ServeAgent serves an agent until Veglia has finished with it.
func ServeAgent(agent Agent) {
	serve(service{description: &protocol.Agent_ServiceDesc, server: agentServer{agent: agent}})
}

// ServeNotifier serves a notifier until Veglia has finished with it.
func ServeNotifier(notifier Notifier) {
	serve(service{description: &protocol.Notifier_ServiceDesc, server: notifierServer{notifier: notifier}})
}

func serve(served service) {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion:  protocol.Version,
			MagicCookieKey:   protocol.CookieName,
			MagicCookieValue: protocol.CookieValue,
		},
		Plugins: plugin.PluginSet{served.description.ServiceName: served},
		Logger:  hclog.New(&hclog.LoggerOptions{Level: hclog.Error, DisableTime: true}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(protocol.MaxToPlugin))...)
		},
	})
}

// service is a gRPC service in the shape that go-plugin wants.
type service struct {
	plugin.NetRPCUnsupportedPlugin
	description *grpc.ServiceDesc
	server      any
}

func (s service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(s.description, s.server)
	return unsetHandshakeVariables()
}

func (service) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.ErrUnsupported
}

// unsetHandshakeVariables keeps go-plugin's variables from the agent's tools, some of which, such as
// Terraform, start plugins of their own.
func unsetHandshakeVariables() (err error) {
	for _, name := range []string{
		protocol.CookieName, plugin.EnvUnixSocketDir,
		"PLUGIN_MIN_PORT", "PLUGIN_MAX_PORT", "PLUGIN_PROTOCOL_VERSIONS", "PLUGIN_CLIENT_CERT",
	} {
		err = errors.Join(err, os.Unsetenv(name))
	}
	return err
}

func checkReply(problem error) *protocol.CheckReply {
	if problem == nil {
		return &protocol.CheckReply{}
	}
	// An empty problem would read as success.
	return &protocol.CheckReply{Problem: cmp.Or(clip(problem.Error()), "the plugin gave no reason")}
}
