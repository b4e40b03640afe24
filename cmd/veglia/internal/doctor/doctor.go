// Package doctor tries each thing outside the config that a night depends on. It changes nothing,
// sends no message and calls no model.
package doctor

import (
	"context"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/preflight"
	"github.com/veglia-bot/veglia/transports/control"
)

// Doctor examines one set-up.
type Doctor struct {
	Config *config.Config
	Daemon *control.Client
	// Own tries the machine from this process, when no daemon does.
	Own preflight.Checks
}

// Examine gives its findings always in the same order.
func (d Doctor) Examine(ctx context.Context) []preflight.Finding {
	machine := make(chan []preflight.Finding, 1)
	go func() { machine <- d.machine(ctx) }()
	findings := preflight.Run(ctx,
		preflight.Check{Name: "config", Try: d.secretsFile}, preflight.Check{Name: "chat", Try: d.chats})
	findings = append(findings, <-machine...)
	// The daemon is asked for its troubles only now, since its examination ends those that have been mended.
	return append(findings, preflight.Run(ctx,
		preflight.Check{Name: "nats", Try: d.nats}, preflight.Check{Name: "daemon", Try: d.daemon},
		preflight.Check{Name: "service", Try: d.service})...)
}

// machine asks the daemon or the worker, whose environment and rights are those that runs get.
func (d Doctor) machine(ctx context.Context) []preflight.Finding {
	const longestWait = 2 * time.Minute
	limited, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	findings, err := control.CallLong(limited, d.Daemon, api.Examine, api.None{}, nil)
	if err == nil {
		return findings
	}
	if !errors.Is(err, control.ErrNoDaemon) {
		notAsked := core.Say("doctor.not_asked").Because(err)
		findings = append(findings, preflight.Found("daemon", preflight.Warning, notAsked))
	}
	return append(findings, d.Own.All(ctx)...)
}

func (d Doctor) secretsFile(context.Context) []preflight.Finding {
	path := d.Config.SecretsFile()
	if info, err := os.Stat(path); err != nil || runtime.GOOS == "windows" || info.Mode().Perm()&0o077 == 0 {
		return nil
	}
	isOpen := core.Say("doctor.open_secrets").With("Path", path)
	return []preflight.Finding{preflight.Found("config", preflight.Warning, isOpen)}
}
