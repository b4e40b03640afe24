package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// startInSandbox is startAgent for a run that has a sandbox. What the sandbox shows depends on the agent's own
// settings, so the plugin is first started outside, only to read those.
func (r *run) startInSandbox(
	profile core.Profile, commands []core.ShellCommand, files []string,
) (core.Agent, core.AgentSetup, error) {
	sandboxes, launch := r.runner.parts.Sandboxes, r.launchSpec(profile, commands, files)
	inspected, setup, err := r.inspect(launch)
	if err != nil {
		return nil, setup, err
	}
	r.stopAgent(inspected)
	if r.assignment.Bare {
		setup.MCPServers = nil
	}
	if notes := r.assignment.NotesFile; notes != "" && !paths.Within(r.assignment.Dir, notes) {
		// A sandbox shows only what exists. If this fails, so does writing the notes, which says why.
		_ = os.MkdirAll(filepath.Dir(filepath.Dir(notes)), 0o755)
	}
	r.view = sandboxes.View(profile, setup)
	if err := r.evaluator.configure(r.dir, setup, r.view); err != nil {
		return nil, setup, err
	}
	reach := r.evaluator.fixReach(files)
	r.sandbox, err = sandboxes.Open(r.ctx, core.SandboxSpec{
		Run: r.id, Squad: r.assignment.Squad, Job: r.assignment.Job, Dir: r.dir, Settings: r.assignment.Sandbox,
		Profile: profile, Setup: setup, Reach: reach, Doors: r.doors,
		Copy: r.evaluator.place, WrittenDir: r.assignment.Dir,
	})
	if err != nil {
		return nil, setup, err
	}
	r.evaluator.setOwnRepos(r.sandbox.Remotes)
	launch.Sandbox, launch.Profile.MCPServers = r.sandbox, r.reachable(setup.ServersWith(profile))
	agent, err := r.runner.parts.Agents.Launch(r.ctx, launch)
	if err != nil {
		return nil, setup, errors.Join(err, r.sandbox.Close())
	}
	return sandboxedAgent{agent, r.sandbox}, setup, nil
}

// suggestOwnFiles gives the likely cause when an agent fails that has named none of its files, and so found an empty
// home folder.
func (r *run) suggestOwnFiles(setup core.AgentSetup) {
	isUnknown := len(r.assignment.Commands) == 0 && len(setup.State)+len(setup.Private) == 0
	if r.sandbox != nil && isUnknown && r.ctx.Err() == nil {
		r.troubles.addAlways(core.Say("sandbox.no_own_files").With("Agent", r.assignment.Agent))
	}
}

// sandboxedAgent is an agent whose sandbox ends with it.
type sandboxedAgent struct {
	core.Agent
	sandbox core.Sandbox
}

func (a sandboxedAgent) Close() error { return errors.Join(a.Agent.Close(), a.sandbox.Close()) }

// reachable gives MCP servers as the agent must start them. The owner is told of one that it cannot have.
func (r *run) reachable(servers []core.MCPServer) (reached []core.MCPServer) {
	servers = serversInCopy(r.evaluator.place, servers)
	if r.sandbox == nil {
		return servers
	}
	for _, server := range servers {
		if server, err := r.sandbox.MCPServer(server); err == nil {
			reached = append(reached, server)
		} else {
			r.troubles.add(core.Say("sandbox.without_server").Because(err))
		}
	}
	return reached
}

// admit has the sandbox prepare an action that was allowed, and refuses the action if it cannot.
func (r *run) admit(action core.Action, decided decision) decision {
	if r.sandbox == nil || !decided.Allowed {
		return decided
	}
	var err error
	if decided.done, err = r.sandbox.Admit(action, decided.needs); err != nil {
		return r.refuse(action, notInSandbox(err))
	}
	if decided.byJudge {
		return decided
	}
	if finish, undo := r.issuePass(action, decided), decided.done; finish != nil {
		decided.done = func() {
			finish()
			undo()
		}
	}
	return decided
}

// doors implements core.Doors.
type doors struct{ run *run }

func (d doors) Permit(ctx context.Context, action core.Action) core.Permission {
	return d.run.decide(ctx, d.run.withDir(action)).Permission
}

func (d doors) Verify(_ context.Context, commit string) error { return d.run.verifyPush(commit) }

func (d doors) Record(crossing core.Crossing) { d.run.recordCrossing(crossing) }

func (d doors) Trouble(trouble core.Phrase) { d.run.troubles.add(trouble) }

func (d doors) Fail(reason core.Phrase) { d.run.halt(failed(d.run.secrets.shorten(reason))) }
