package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) settingsCommands() []*cobra.Command {
	return []*cobra.Command{a.settingsCommand()}
}

func (a *app) settingsCommand() *cobra.Command {
	var change api.SettingsChange
	command := &cobra.Command{
		Use: "settings", Short: "Show the settings in force, or override the file's; the value reset undoes that",
		Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, _ []string) error {
			if err := change.Check(); err != nil {
				return usageError{err}
			}
			settings, err := control.Call(ctx, a.client, api.ChangeSettings, change)
			if err != nil {
				return err
			}
			return a.confirm(settings, core.Say("cli.settings").
				With("Language", settings.Language).With("Zone", settings.Timezone).
				With("Quiet", cmp.Or(settings.QuietHours, "off")).With("ReportAt", settings.ReportAt))
		}),
	}
	command.Flags().StringVar(&change.Language, "language", "", "en, it or fr")
	command.Flags().StringVar(&change.QuietHours, "quiet", "", "quiet `HOURS`, such as 22:00-07:00, or off")
	command.Flags().StringVar(&change.ReportAt, "report-at", "", "the `TIME` of the morning report")
	return command
}
