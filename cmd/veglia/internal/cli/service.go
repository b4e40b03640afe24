package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/setup"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/service"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) serviceCommand() *cobra.Command {
	var (
		worker    string
		onlyPrint bool
	)
	install := &cobra.Command{
		Use: "install", Short: "Install and start the service, or bring it up to date", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.load(config.Options{NeedSecrets: !onlyPrint}); err != nil {
				return err
			}
			if onlyPrint {
				return a.printService(worker)
			}
			return a.installService(command.Context(), worker)
		},
	}
	install.Flags().BoolVar(&onlyPrint, "print", false, "only print the unit, agent or task")
	// These two work with any config, even one that is broken or gone.
	withService := func(use, short string, body func(context.Context, service.Service) error) *cobra.Command {
		runE := func(command *cobra.Command, _ []string) error {
			if a.connect() != nil {
				a.config = &config.Config{}
			}
			found, err := setup.ServiceOf(a.config, worker)
			if err != nil {
				return err
			}
			return body(command.Context(), found)
		}
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: runE}
	}
	command := parent("service", "Have the system keep the daemon or a worker running", install,
		withService("uninstall", "Stop and remove the service; the config and the data stay", a.uninstallService),
		withService("status", "Show how the service stands; fails unless it runs", a.showService))
	command.PersistentFlags().StringVar(&worker, "worker", "", "the worker of this `NAME`, in place of the daemon")
	return command
}

func (a *app) printService(worker string) error {
	found, err := setup.ServiceOf(a.config, worker)
	if err != nil {
		return err
	}
	text, err := found.Definition()
	fmt.Fprint(a.out, text)
	return err
}

func (a *app) installService(ctx context.Context, worker string) error {
	found, err := setup.ServiceOf(a.config, worker)
	if err != nil {
		return err
	}
	if err := a.checkServiceCanRun(ctx, found, worker); err != nil {
		return err
	}
	saved, kept, err := setup.SaveEnvironment(a.config)
	if err != nil {
		return err
	}
	if len(saved) > 0 {
		a.note(core.Say("service.saved").With("Names", strings.Join(saved, ", ")).With("Path", a.config.SecretsFile()))
	}
	if kept != "" {
		a.note(core.Say("setup.token_kept").With("Path", kept))
	}
	if names := setup.MissingInService(a.config); len(names) > 0 {
		a.note(core.Say("service.left_behind").With("Names", strings.Join(names, ", ")))
	}
	if worker == "" && len(a.config.Chats) == 0 {
		a.note(core.Say("service.no_chat"))
	}
	if err := found.Install(ctx); err != nil {
		return err
	}
	// The service manager takes a moment to start the program, and calls it running even if it is about to
	// fail. So this also waits until the daemon answers.
	const startTime = 10 * time.Second
	deadline := time.Now().Add(startTime)
	for time.Now().Before(deadline) && ctx.Err() == nil {
		if found.State(ctx).Running && (worker != "" || a.daemonAnswers(ctx)) {
			break
		}
		time.Sleep(200 * time.Millisecond)
	}
	return a.showService(ctx, found)
}

func (a *app) checkServiceCanRun(ctx context.Context, found service.Service, worker string) error {
	if _, err := os.Stat(a.config.Path); err != nil {
		return core.Say("service.no_config").With("Path", a.config.Path)
	}
	switch {
	case worker != "" && a.config.NATS == nil:
		return core.Say("nats.not_set_up")
	case worker != "" && a.config.NATS.Name != "" && a.config.NATS.Name != worker:
		return core.Say("nats.other_name").With("Name", a.config.NATS.Name)
	case worker == "" && a.daemonAnswers(ctx) && !found.State(ctx).Running:
		return core.Say("service.daemon_runs")
	}
	return setup.CheckNotTemporary()
}

func (a *app) daemonAnswers(ctx context.Context) bool {
	_, err := control.Call(ctx, control.NewClient(a.config.SocketPath()), api.GetStatus, api.None{})
	return err == nil
}

func (a *app) uninstallService(ctx context.Context, found service.Service) error {
	if state := found.State(ctx); !state.Installed {
		return a.confirm(state, core.Say("service.absent"))
	}
	if err := found.Uninstall(ctx); err != nil {
		return err
	}
	return a.confirm(found.State(ctx), core.Say("service.removed"))
}

func (a *app) showService(ctx context.Context, found service.Service) error {
	state := found.State(ctx)
	record := struct {
		service.State
		Warning string `json:"warning,omitempty"`
	}{state, a.words(state.Caveat)}
	err := a.show(record, func() {
		a.say(setup.DescribeService(state))
		if state.Installed && state.Logs != "" {
			a.say(core.Say("service.logs").With("Command", state.Logs))
		}
		if record.Warning != "" {
			a.say(core.Say("cli.warning").With("Text", record.Warning))
		}
	})
	if err == nil && !state.Running {
		return errReported
	}
	return err
}
