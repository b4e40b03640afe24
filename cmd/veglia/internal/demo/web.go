package demo

import (
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/system/browser"
)

// serveMorning plays the night with nobody to answer, and leaves the viewer a change to review and a request to answer.
func (n *night) serveMorning(ctx context.Context, out io.Writer) error {
	say := func(words core.Phrase) { fmt.Fprintln(out, n.printer.Say(words)) }
	say(core.Say("web.demo_playing"))
	for _, part := range []func(context.Context) error{n.evening, n.unasked, n.asked, n.failure, n.morning} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	viewer := api.Caller{Role: api.AsOwner, Actor: core.Actor{Name: owner.Actor.Name, Via: core.ViaCommandLine}}
	if _, err := api.StartJob.Call(ctx, n.API, viewer, updater); err != nil {
		return err
	}
	if _, err := n.awaitCard(ctx, updater); err != nil {
		return err
	}
	link, err := api.OpenWeb.Call(ctx, n.API, viewer, "")
	if err != nil {
		return err
	}
	say(core.Say("web.demo_ready").With("URL", link.URL))
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		if err := browser.Open(link.URL, n.config.DataDir); err != nil {
			say(core.Say("web.no_browser").Because(err))
		}
	}
	<-ctx.Done()
	return nil
}
