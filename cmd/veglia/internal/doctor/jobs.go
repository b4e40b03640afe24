package doctor

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/program"
)

// profilesInUse names the profiles that may be started on this machine, with their fallbacks.
func (d Doctor) profilesInUse() []string {
	used := map[string]bool{}
	use := func(name string) {
		for ; name != "" && !used[name]; name = d.Config.Agents[name].Fallback {
			used[name] = true
		}
	}
	for name, folders := range d.Folders {
		if len(folders) > 0 {
			use(name)
		}
	}
	if d.Config.Prose != nil {
		use(d.Config.Prose.Agent)
	}
	if d.Config.Worker != nil {
		for _, name := range d.Config.Worker.Agents {
			use(name)
		}
	}
	return slices.Sorted(maps.Keys(used))
}

func (d Doctor) agents(ctx context.Context) (findings []Finding) {
	for _, name := range d.profilesInUse() {
		profile := d.Config.Agents[name]
		if profile.Traits.RunsCommands {
			continue
		}
		version, err := d.tryAgent(ctx, profile)
		label := strings.TrimSpace(name + " " + version)
		if err != nil {
			err = core.Say("doctor.agent_failed").With("Agent", label).WithPhrase("Cause", config.PhraseOf(err))
		}
		findings = append(findings, outcome("agent", err, core.Say("doctor.agent").With("Agent", label)))
	}
	return findings
}

func (d Doctor) tryAgent(ctx context.Context, profile core.Profile) (version string, _ error) {
	// An empty folder has no project settings for the program to act on.
	folder, err := os.MkdirTemp("", "veglia-doctor-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	agent, err := d.Agents.Launch(ctx, core.LaunchSpec{Profile: profile})
	if err != nil {
		return "", err
	}
	defer agent.Close()
	found, err := agent.Inspect(ctx, folder, core.TryProgram)
	if err == nil && found.Problem != "" {
		err = errors.New(found.Problem)
	}
	return found.Version, err
}

func (d Doctor) folders(ctx context.Context) (findings []Finding) {
	commitsIn := map[string]bool{}
	for _, job := range d.Config.Jobs {
		if d.Config.MayRunHere(job) {
			commitsIn[job.Dir] = commitsIn[job.Dir] || job.Copy.IsRequired || slices.ContainsFunc(job.Steps, mayCommit)
		}
	}
	if d.Config.Worker != nil {
		for _, dir := range d.Config.Worker.Dirs {
			commitsIn[dir] = false
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(commitsIn)) {
		err := checkFolder(ctx, dir, commitsIn[dir])
		findings = append(findings, outcome("folder", err, core.Say("doctor.folder").With("Dir", dir)))
	}
	return findings
}

func mayCommit(step core.Step) bool {
	return slices.ContainsFunc(step.Rules.Allow, func(rule core.Rule) bool {
		return strings.HasPrefix(rule.Text, "Bash(git commit")
	})
}

func checkFolder(ctx context.Context, dir string, commits bool) error {
	if _, err := os.ReadDir(dir); err != nil {
		return core.Say("doctor.no_folder").With("Cause", err.Error())
	}
	if !commits {
		return nil
	}
	if _, err := program.Run(ctx, "git", "-C", dir, "rev-parse", "--git-dir"); err != nil {
		return core.Say("doctor.no_git").With("Cause", err.Error())
	}
	if _, err := program.Run(ctx, "git", "-C", dir, "var", "GIT_AUTHOR_IDENT"); err != nil {
		return core.Say("doctor.no_author").With("Dir", dir)
	}
	return nil
}
