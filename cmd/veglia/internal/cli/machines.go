package cli

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/daemon"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/nats"
)

func (a *app) workerCommand() *cobra.Command {
	var name string
	command := &cobra.Command{
		Use: "worker", Short: "Run jobs and pass mail for a daemon on another machine", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.loadToServe(); err != nil {
				return err
			}
			ctx, stop := untilInterrupted(command.Context())
			defer stop()
			return daemon.Work(ctx, a.config, strings.ToLower(name))
		},
	}
	command.Flags().StringVar(&name, "name", "",
		"the `NAME` that jobs give as their host (default: the join file's, else this machine's)")
	return command
}

func (a *app) natsCommand() *cobra.Command {
	var server nats.Server
	command := &cobra.Command{
		Use:   "nats [--address HOST[:PORT]] [WORKER...]",
		Short: "Write a NATS server's config, with TLS, and a join file for each machine",
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if server.Dir == "" {
				if a.config, err = config.LoadOutline(config.Locate(a.configFlag)); err != nil {
					return err
				}
				// The files hold credentials, so they go in the data folder, which no agent may read.
				server.Dir = filepath.Join(a.config.DataDir, "nats")
			}
			server.Add, server.Remove = toLower(args), toLower(server.Remove)
			written, err := server.Write()
			if err != nil {
				return err
			}
			return a.show(written, func() { a.explainServer(server, written) })
		},
	}
	command.Flags().StringVar(&server.Address, "address", "",
		"the `HOST[:PORT]` at which every machine reaches the server; needed the first time")
	command.Flags().StringVar(&server.Dir, "dir", "",
		"the `FOLDER` for the server's files (default: nats in the data folder)")
	command.Flags().StringSliceVar(&server.Remove, "remove", nil, "take away the credentials of a `WORKER`")
	return command
}

func (a *app) explainServer(server nats.Server, written nats.Written) {
	a.say(core.Say("nats.start_server").With("Config", written.Config))
	a.say(core.Say("nats.join_daemon").With("File", written.Daemon))
	for _, name := range slices.Sorted(maps.Keys(written.Workers)) {
		a.say(core.Say("nats.join_worker").With("Name", name).With("File", written.Workers[name]))
	}
	for _, name := range server.Add {
		if written.Workers[name] == "" {
			a.say(core.Say("nats.already_member").With("Name", name))
		}
	}
}

func toLower(names []string) (lower []string) {
	for _, name := range names {
		lower = append(lower, strings.ToLower(name))
	}
	return lower
}
