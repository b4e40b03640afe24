package doctor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/setup"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/preflight"
	"github.com/veglia-bot/veglia/transports/control"
	"github.com/veglia-bot/veglia/transports/nats"
)

func (d Doctor) isWorker() bool {
	server := d.Config.NATS
	return server != nil && (d.Config.Worker != nil || server.Name != "" && server.Name != nats.DaemonName)
}

func (d Doctor) chats(ctx context.Context) (findings []preflight.Finding) {
	types := d.Config.Types()
	if len(d.Config.Chats) == 0 && !d.isWorker() {
		text := core.Say("doctor.no_chat").WithPhrase("Chats", config.Alternatives(types.ChatNames()))
		return []preflight.Finding{preflight.Found("chat", preflight.Warning, text)}
	}
	// Only the daemon knows who has been paired, so owners are not checked when it does not answer.
	owners, ownersErr := control.Call(ctx, d.Daemon, api.ListOwners, api.None{})
	for _, chat := range d.Config.Chats {
		// A token whose variable is not set has already been reported as a problem of the config.
		if slices.Contains(slices.Collect(maps.Values(chat.Tokens)), "") {
			continue
		}
		bot, err := types.Chat(chat.Service).Check(ctx, chat)
		findings = append(findings, preflight.Outcome(chat.Service, err, core.Say("setup.bot").With("Bot", bot.Name)))
		isOfThisChat := func(owner api.Owner) bool { return owner.Service == chat.Service }
		if ownersErr == nil && !slices.ContainsFunc(owners, isOfThisChat) {
			findings = append(findings, preflight.Found(chat.Service, preflight.Failed, core.Say("doctor.no_owner")))
		}
	}
	return findings
}

func (d Doctor) nats(ctx context.Context) []preflight.Finding {
	if d.Config.NATS == nil {
		return nil
	}
	return []preflight.Finding{preflight.Outcome("nats", nats.Check(ctx, *d.Config.NATS), core.Say("doctor.nats"))}
}

func (d Doctor) daemon(ctx context.Context) []preflight.Finding {
	status, err := control.Call(ctx, d.Daemon, api.GetStatus, api.None{})
	notRunning := errors.Is(err, control.ErrNoDaemon)
	switch {
	case d.isWorker() && notRunning:
		return []preflight.Finding{preflight.Found("worker", preflight.Warning, core.Say("doctor.no_worker"))}
	case d.isWorker():
		// A worker's socket refuses Status, but any answer shows that the worker is running.
		return []preflight.Finding{preflight.Found("worker", preflight.OK, core.Say("doctor.running"))}
	case notRunning:
		return []preflight.Finding{preflight.Found("daemon", preflight.Warning, core.Say("doctor.no_daemon"))}
	}
	findings := []preflight.Finding{preflight.Outcome("daemon", err, core.Say("doctor.running"))}
	if status.Paused {
		findings = append(findings, preflight.Found("daemon", preflight.Warning, core.Say("doctor.paused")))
	}
	for _, limit := range status.Limits {
		until := func(at time.Time) string { return at.In(d.Config.Preferences.Zone).Format("2006-01-02 15:04") }
		findings = append(findings, preflight.Found("agent", preflight.Warning, limit.Text(until)))
	}
	for _, trouble := range status.Troubles {
		findings = append(findings, preflight.Found("daemon", preflight.Failed, config.PhraseOf(errors.New(trouble))))
	}
	return findings
}

// service checks the installed service. Having none is not a fault, since the daemon may be started in
// another way.
func (d Doctor) service(ctx context.Context) []preflight.Finding {
	worker := ""
	if d.isWorker() {
		worker = cmp.Or(d.Config.NATS.Name, d.Config.Host)
	}
	found, err := setup.ServiceOf(d.Config, worker)
	if err != nil {
		return []preflight.Finding{preflight.Found("service", preflight.Warning, config.PhraseOf(err))}
	}
	switch state := found.State(ctx); {
	case !state.Installed:
		return nil
	case !state.Running:
		return []preflight.Finding{preflight.Found("service", preflight.Failed, setup.DescribeService(state))}
	case !state.Caveat.IsZero():
		return []preflight.Finding{preflight.Found("service", preflight.Warning, state.Caveat)}
	default:
		return []preflight.Finding{preflight.Found("service", preflight.OK, setup.DescribeService(state))}
	}
}
