package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/system/browser"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) webCommands() []*cobra.Command {
	return []*cobra.Command{a.openCommand(), a.loginsCommand()}
}

func (a *app) openCommand() *cobra.Command {
	var onlyPrint bool
	command := &cobra.Command{
		Use: "open", Short: "Open the web page, with a link that logs in once", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, _ []string) error {
			link, err := control.Call(ctx, a.client, api.OpenWeb, "")
			if err != nil {
				return err
			}
			return a.show(link, func() {
				a.print(link.URL)
				if link.RemoteURL != "" {
					a.note(core.Say("web.link_elsewhere").With("URL", link.RemoteURL))
				}
				a.note(core.Say("web.link_means").With("When", a.printer().Clock(link.Expires)))
				if file, isFile := a.out.to.(*os.File); onlyPrint || !isFile || !term.IsTerminal(int(file.Fd())) {
					return
				}
				if err := browser.Open(link.URL, a.config.DataDir); err != nil {
					a.note(core.Say("web.no_browser").Because(err))
				}
			})
		}),
	}
	command.Flags().BoolVar(&onlyPrint, "print", false, "only print the link, and start no browser")
	return command
}

func (a *app) loginsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "logins", Short: "List and end the logins to the web page", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, _ []string) error {
			logins, err := control.Call(ctx, a.client, api.ListLogins, api.None{})
			if err != nil {
				return err
			}
			row := func(login api.Login) []string {
				return []string{
					string(login.ID), login.By.Text(a.printer()), login.Device, login.Host,
					a.moment(login.Created), a.moment(login.Expires),
				}
			}
			return table[api.Login]{core.Say("web.login_columns"), core.Say("web.no_logins"), row}.show(a, logins)
		}),
	}
	command.AddCommand(&cobra.Command{
		Use: "end ID", Short: "End a login, or with `all` every login and unused link", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			ended, err := control.Call(ctx, a.client, api.EndLogin, args[0])
			if err != nil {
				return err
			}
			return a.confirm(ended, core.Say("web.logins_ended").Counting(len(ended)))
		}),
	})
	return command
}
