package preflight

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/environ"
)

// profileUse is the jobs that may start a profile, and the folders in which they would.
type profileUse struct{ jobs, folders []string }

// profilesInUse gives the profiles of models that may be started on this machine, with their fallbacks.
func (c Checks) profilesInUse() map[string]*profileUse {
	used := map[string]*profileUse{}
	useAlone := func(name string, jobs, folders []string) {
		used[name] = cmp.Or(used[name], &profileUse{})
		used[name].jobs, used[name].folders = append(used[name].jobs, jobs...), append(used[name].folders, folders...)
	}
	use := func(first string, jobs, folders []string) {
		for _, name := range c.Config.WithFallbacks(first) {
			if c.Config.RunsCommands(name) {
				return
			}
			useAlone(name, jobs, folders)
		}
	}
	for _, job := range c.jobs {
		for _, step := range job.Steps {
			use(step.Agent, []string{job.Name}, []string{job.Dir})
		}
		if job.Judge != nil {
			useAlone(job.Judge.Agent, []string{job.Name}, nil)
		}
	}
	if c.isWhole && c.Config.Prose != nil {
		use(c.Config.Prose.Agent, nil, nil)
	}
	if c.isWhole && c.Config.Worker != nil {
		for _, name := range c.Config.Worker.Agents {
			use(name, nil, nil)
		}
	}
	return used
}

func (c Checks) agents(ctx context.Context) (findings []Finding) {
	used := c.profilesInUse()
	for _, name := range slices.Sorted(maps.Keys(used)) {
		found := c.agent(ctx, name, core.Unique(used[name].folders))
		findings = append(findings, found.about(core.Unique(used[name].jobs)...))
	}
	return findings
}

func (c Checks) agent(ctx context.Context, name string, folders []string) Finding {
	setup, err := c.tryAgent(ctx, c.Config.Agents[name], folders)
	label := strings.TrimSpace(name + " " + setup.Version)
	problem := func(level Level, cause error) Finding {
		text := core.Say("doctor.agent_failed").With("Agent", label).WithPhrase("Cause", config.PhraseOf(cause))
		return Found("agent", level, text)
	}
	switch refusal := c.Refused[name]; {
	case err != nil:
		return problem(Failed, err)
	case setup.Problem != "" && !setup.ProblemMayPass:
		return problem(Failed, errors.New(setup.Problem))
	case refusal.Trouble == core.FailedLogin && !refusal.Refused.IsZero() &&
		c.loginChangedAfter(refusal.Refused, setup):
		return Found("agent", Warning, core.Say("doctor.login_changed").With("Agent", label))
	case refusal.Refuses():
		// The program cannot tell that the provider has revoked its key.
		return Found("agent", Failed, core.ProfileTrouble(name, refusal.Trouble))
	case setup.Problem != "":
		return problem(Warning, errors.New(setup.Problem))
	}
	return Found("agent", OK, core.Say("doctor.agent").With("Agent", label))
}

// loginChangedAfter reports whether the secrets, or an agent's main login file, were saved after an instant. The agent
// may rewrite its other private files whenever it starts.
func (c Checks) loginChangedAfter(instant time.Time, setup core.AgentSetup) bool {
	files := append([]string{c.Config.SecretsFile()}, setup.Private[:min(len(setup.Private), 1)]...)
	return slices.ContainsFunc(files, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular() && info.ModTime().After(instant)
	})
}

// tryAgent tries a profile's program, and reads its settings as they apply in each of some folders.
func (c Checks) tryAgent(ctx context.Context, profile core.Profile, folders []string) (setup core.AgentSetup, _ error) {
	// An empty folder has no project settings for the program to act on.
	empty, err := os.MkdirTemp("", "veglia-doctor-")
	if err != nil {
		return setup, err
	}
	defer os.RemoveAll(empty)
	agent, err := c.Agents.Launch(ctx, core.LaunchSpec{Profile: profile})
	if err != nil {
		return setup, err
	}
	defer agent.Close()
	setup, err = agent.Inspect(ctx, empty, core.TryProgram)
	for _, folder := range folders {
		// The check of the folders reports one that cannot be read.
		if _, unreadable := os.ReadDir(folder); err == nil && unreadable == nil {
			_, err = agent.Inspect(ctx, folder, core.ReadSettings)
		}
	}
	return setup, err
}

// servers looks for the program of each MCP server that a profile in use names. It starts none.
func (c Checks) servers(context.Context) (findings []Finding) {
	used := c.profilesInUse()
	for _, name := range slices.Sorted(maps.Keys(used)) {
		profile := c.Config.Agents[name]
		for _, server := range profile.MCPServers {
			path := environ.List(c.Environ).With(profile.Env...).With(server.Env...).Get("PATH")
			if server.URL == "" && !isProgram(server.Command, path) {
				missing := core.Say("doctor.no_server").With("Agent", name).With("Server", server.Name).
					With("Program", server.Command)
				findings = append(findings, Found("mcp", Failed, missing).about(core.Unique(used[name].jobs)...))
			}
		}
	}
	return findings
}

// isProgram takes an absolute path, or a name to find in a PATH that need not be this process's.
func isProgram(name, path string) bool {
	folders := filepath.SplitList(path)
	if filepath.IsAbs(name) {
		folders = []string{""}
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		_, err := exec.LookPath(filepath.Join(folder, name))
		return err == nil
	})
}

// prompts names the jobs whose prompt file, or the brief, could not be read when the config was.
func (c Checks) prompts(context.Context) (findings []Finding) {
	var briefed []string
	for _, job := range c.jobs {
		if !job.Fault.IsZero() {
			findings = append(findings, ofJob("prompt", Failed, job, job.Fault))
		}
		if !job.HasOnlyCommands() {
			briefed = append(briefed, job.Name)
		}
	}
	if fault := c.Config.BriefFault; !fault.IsZero() && len(briefed) > 0 {
		findings = append(findings, Found("prompt", Failed, fault).about(briefed...))
	}
	return findings
}
