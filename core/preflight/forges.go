package preflight

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/copies"
	"github.com/veglia-bot/veglia/core/forge"
	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/git"
)

// maxPushes remotes are tried at a time, each for at most pushTimeout.
const (
	maxPushes   = 8
	pushTimeout = 30 * time.Second
)

// remotes tries, once each, the remotes to which jobs push, with a push that sends nothing. A job that has no remote is
// left to copies and forges.
func (c Checks) remotes(ctx context.Context) []Finding {
	type target struct {
		dir   string
		start copies.Start
	}
	var targets []target
	jobs := map[target][]string{}
	for _, job := range c.jobs {
		if job.Copy.Land != core.LandPush && job.Copy.Land != core.LandPR && !allowsCommand(job, "git push") {
			continue
		}
		if start, err := c.findStart(ctx, job); err == nil && start.Remote != "" && start.Commit != "" {
			key := target{job.Dir, start}
			targets, jobs[key] = append(targets, key), append(jobs[key], job.Name)
		}
	}
	targets = core.Unique(targets)
	findings := make([]Finding, len(targets))
	var tries errgroup.Group
	tries.SetLimit(maxPushes)
	for i, one := range targets {
		tries.Go(func() error {
			findings[i] = c.tryPush(ctx, one.dir, one.start).about(jobs[one]...)
			return nil
		})
	}
	_ = tries.Wait() // Each failure is a finding.
	return findings
}

func (c Checks) tryPush(ctx context.Context, dir string, start copies.Start) Finding {
	ctx, cancel := context.WithTimeout(ctx, pushTimeout)
	defer cancel()
	_, err := git.Trusted{Dir: dir, Environ: c.ownersEnviron()}.Output(ctx, "", "push", "--dry-run", "--no-verify",
		"--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--", start.Remote,
		start.Commit+":refs/heads/veglia/trial")
	level, text := OK, core.Say("doctor.remote")
	if err != nil {
		level, text = Failed, core.Say("doctor.remote_failed").With("Cause", credential.WithoutLogins(err.Error()))
	}
	found := Found("remote", level, text.With("Remote", start.Remote).With("Dir", dir))
	found.UsesNetwork = true
	return found
}

// forges tries, once each, the repositories in which jobs open pull requests.
func (c Checks) forges(ctx context.Context) (findings []Finding) {
	owners, tried := c.ownersEnviron(), map[string]int{}
	for _, job := range c.jobs {
		if job.Copy.Land != core.LandPR {
			continue
		}
		address, err := c.remoteURLOf(ctx, job)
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

func (c Checks) remoteURLOf(ctx context.Context, job *core.Job) (string, error) {
	start, err := c.findStart(ctx, job)
	if err != nil {
		return "", err
	}
	return forge.RemoteURL(ctx, git.Trusted{Dir: job.Dir, Environ: c.ownersEnviron()}, start.Remote)
}
