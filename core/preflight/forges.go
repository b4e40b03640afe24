package preflight

import (
	"context"
	"errors"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/forge"
	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/git"
)

// remotes tries, once each, the remotes to which jobs push, with a push that sends nothing. A job that has no remote is
// left to copies and forges.
func (c Checks) remotes(ctx context.Context) (findings []Finding) {
	const limit = 30 * time.Second
	owners, tried := c.ownersEnviron(), map[string]int{}
	for _, job := range c.jobs {
		if job.Copy.Land != core.LandPush && job.Copy.Land != core.LandPR && !allowsCommand(job, "git push") {
			continue
		}
		start, err := findStart(ctx, job, owners)
		if err != nil || start.Remote == "" || start.Commit == "" {
			continue
		}
		key := job.Dir + "\x00" + start.Remote
		if at, found := tried[key]; found {
			findings[at].Jobs = append(findings[at].Jobs, job.Name)
			continue
		}
		limited, cancel := context.WithTimeout(ctx, limit)
		_, err = git.Trusted{Dir: job.Dir, Environ: owners}.Output(limited, "", "push", "--dry-run", "--no-verify",
			"--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--", start.Remote,
			start.Commit+":refs/heads/veglia/trial")
		cancel()
		level, text := OK, core.Say("doctor.remote")
		if err != nil {
			level, text = Failed, core.Say("doctor.remote_failed").With("Cause", credential.WithoutLogins(err.Error()))
		}
		found := Found("remote", level, text.With("Remote", start.Remote).With("Dir", job.Dir)).about(job.Name)
		found.UsesNetwork, tried[key] = true, len(findings)
		findings = append(findings, found)
	}
	return findings
}

// forges tries, once each, the repositories in which jobs open pull requests.
func (c Checks) forges(ctx context.Context) (findings []Finding) {
	owners, tried := c.ownersEnviron(), map[string]int{}
	for _, job := range c.jobs {
		if job.Copy.Land != core.LandPR {
			continue
		}
		address, err := remoteURLOf(ctx, job, owners)
		if err != nil {
			findings = append(findings, ofJob("forge", Failed, job, config.PhraseOf(err)))
			continue
		}
		if at, found := tried[address]; found {
			findings[at].Jobs = append(findings[at].Jobs, job.Name)
			continue
		}
		page, err := forge.Check(ctx, address, c.Config.Forges, owners)
		found := Found("forge", OK, core.Say("doctor.forge").With("Page", page)).about(job.Name)
		if errors.Is(err, forge.ErrNoToken) || errors.Is(err, forge.ErrNoClient) {
			found = ofJob("forge", Warning, job, config.PhraseOf(err))
		} else if err != nil {
			found = ofJob("forge", Failed, job, config.PhraseOf(err))
		}
		found.UsesNetwork, tried[address] = true, len(findings)
		findings = append(findings, found)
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
