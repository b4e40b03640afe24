package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

func (a *app) settingsCommand() *cobra.Command {
	var language, quiet, reportAt string
	command := &cobra.Command{
		Use: "settings", Short: "Show the settings in force, or override the file's as /settings does", Args: cobra.NoArgs,
		RunE: a.calling(func(ctx context.Context, _ []string) error {
			var changes core.Overrides
			if language != "" {
				changes.Language = &language
			}
			if err := override(&changes.Quiet, quiet, config.ParseHours); err != nil {
				return usageError{err}
			}
			if err := override(&changes.ReportAt, reportAt, config.ParseTimeOfDay); err != nil {
				return usageError{err}
			}
			settings, err := a.client.Settings(ctx, changes)
			if err != nil {
				return err
			}
			return a.confirm(settings, core.Say("cli.settings").With("Language", settings.Language).With("Zone", settings.Timezone).
				With("Quiet", cmp.Or(settings.QuietHours, "off")).With("ReportAt", settings.ReportAt))
		}),
	}
	command.Flags().StringVar(&language, "language", "", "en, it or fr")
	command.Flags().StringVar(&quiet, "quiet", "", "quiet `HOURS`, such as 22:00-07:00, or off")
	command.Flags().StringVar(&reportAt, "report-at", "", "the `TIME` of the morning report")
	return command
}

// override sets a setting from a flag, if that was given.
func override[T any](setting **T, flag string, parse func(string) (T, error)) error {
	if flag == "" {
		return nil
	}
	value, err := parse(flag)
	*setting = &value
	return err
}
