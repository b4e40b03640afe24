package doctor

import (
	"context"
	"errors"
	"os"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/forge"
	"github.com/veglia-bot/veglia/core/system/git"
)

// forges tries, once each, the repositories in which jobs of this machine open pull requests.
func (d Doctor) forges(ctx context.Context) (findings []Finding) {
	owners, tried := environ.WithoutSecrets(os.Environ(), d.Config), map[string]bool{}
	for _, job := range d.Config.Jobs {
		if job.Copy.Land != core.LandPR || !d.Config.MayRunHere(job) {
			continue
		}
		address, err := remoteURLOf(ctx, job, owners)
		page := ""
		if err == nil && tried[address] {
			continue
		} else if err == nil {
			tried[address] = true
			page, err = forge.Check(ctx, address, d.Config.Forges, owners)
		}
		finding := outcome("forge", err, core.Say("doctor.forge").With("Page", page))
		if errors.Is(err, forge.ErrNoToken) || errors.Is(err, forge.ErrNoClient) {
			finding.Level = Warning
		}
		if err != nil {
			finding.Text = aboutJob(job, finding.Text)
		}
		findings = append(findings, finding)
	}
	return findings
}

func remoteURLOf(ctx context.Context, job *core.Job, owners []string) (string, error) {
	start, err := findStart(ctx, job, owners)
	if err != nil {
		return "", err
	}
	return forge.RemoteURL(ctx, git.Trusted{Dir: job.Dir, Environ: owners}, start.Remote)
}
