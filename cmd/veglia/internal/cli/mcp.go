package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/control"
	"github.com/veglia-bot/veglia/transports/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	var forRun bool
	var socket string
	command := &cobra.Command{
		Use: "mcp", Short: "Serve your assistant's tools over standard input and output", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := untilInterrupted(command.Context())
			defer stop()
			// A run is given the socket, since it may not read the config.
			if forRun {
				return mcp.ServeRun(ctx, control.NewClient(socket), os.Getenv(core.CredentialVariable), a.in, a.out.to)
			}
			if err := a.connect(); err != nil {
				return err
			}
			return mcp.ServeOwner(ctx, control.NewAssistantClient(a.config.SocketPath()), a.in, a.out.to)
		},
	}
	command.Flags().BoolVar(&forRun, "run", false, "serve a run's own tools")
	command.Flags().StringVar(&socket, "socket", "", "the control socket")
	command.Flags().Lookup("run").Hidden, command.Flags().Lookup("socket").Hidden = true, true
	return command
}
