package runner

import "github.com/veglia-bot/veglia/core"

// start launches a profile's plugin, in a sandbox unless the run has none.
func (r *run) start(
	profile core.Profile, commands []core.ShellCommand, files []string,
) (core.Agent, core.AgentSetup, error) {
	if r.assignment.Sandbox.Off {
		return r.startAgent(profile, commands, files)
	}
	return r.startInSandbox(profile, commands, files)
}

// startAgent launches a profile's plugin with the owner's rights, asks it about its agent, and makes the policies that
// go with the answer. The plugin is for the given commands or, with none, for the run's prompt.
func (r *run) startAgent(
	profile core.Profile, commands []core.ShellCommand, files []string,
) (core.Agent, core.AgentSetup, error) {
	profile.MCPServers = r.reachable(profile.MCPServers)
	agent, setup, err := r.inspect(r.launchSpec(profile, commands, files))
	if err != nil {
		return nil, setup, err
	}
	if err := r.evaluator.configure(r.dir, setup, core.SandboxView{}); err != nil {
		r.stopAgent(agent)
		return nil, setup, err
	}
	return agent, setup, nil
}

func (r *run) launchSpec(profile core.Profile, commands []core.ShellCommand, files []string) core.LaunchSpec {
	spec := core.LaunchSpec{
		Run: r.id, Job: r.assignment.Job, Dir: r.dir, Profile: profile,
		Rules: r.evaluator.rules, Files: files, NotesFile: r.assignment.NotesFile, Commands: commands,
	}
	if r.copy != nil {
		spec.OriginalDir = r.forOwner(r.dir)
	}
	return spec
}

// inspect launches a plugin, and asks it about its agent.
func (r *run) inspect(spec core.LaunchSpec) (core.Agent, core.AgentSetup, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, core.AgentSetup{}, err
	}
	agent, err := r.runner.parts.Agents.Launch(r.ctx, spec)
	if err != nil {
		return nil, core.AgentSetup{}, err
	}
	setup, err := agent.Inspect(r.ctx, r.dir, core.ReadSettings)
	if err != nil {
		r.stopAgent(agent)
		return nil, core.AgentSetup{}, err
	}
	setup.EnforcesNativeDeny = setup.NativeDenyHolds(spec.Profile, spec.Commands)
	return agent, setup, nil
}

// stopAgent returns once none of the plugin's processes is left.
func (r *run) stopAgent(agent core.Agent) {
	if err := agent.Close(); err != nil {
		r.troubles.addAlways(core.Say("runner.processes_left").Because(err))
	}
}
