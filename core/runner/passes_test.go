package runner_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runner"
)

// doorsOnly is a sandbox that confines nothing. The test acts as its doors' caller.
type doorsOnly struct {
	core.Sandboxes
	core.Sandbox
	doors core.Doors
}

func (*doorsOnly) View(core.Profile, core.AgentSetup) core.SandboxView {
	return core.SandboxView{Level: core.LevelFull, HoldsCommands: true}
}

func (s *doorsOnly) Open(_ context.Context, spec core.SandboxSpec) (core.Sandbox, error) {
	s.doors = spec.Doors
	return s, nil
}

func (*doorsOnly) Admit(core.Action, core.Needs) (func(), error) { return func() {}, nil }

func (*doorsOnly) MCPServer(server core.MCPServer) (core.MCPServer, error) { return server, nil }

func (*doorsOnly) Remotes() []string { return []string{"forge.example/Me/App"} }

func (*doorsOnly) Close() error { return nil }

// withDoors runs a test on a run that has a sandbox. atDoor gives what becomes of a door's command.
func withDoors(t *testing.T, own core.Rules, test func(h *harness, atDoor func(string) core.Verdict)) {
	sandbox := &doorsOnly{}
	withSandbox(t, sandbox, own, func(h *harness) {
		test(h, func(command string) core.Verdict {
			action := core.Action{Tool: core.ToolBash, Command: command, Route: core.ThroughDoor}
			return h.outcome(func() core.Permission { return sandbox.doors.Permit(h.agent.ctx, action) })
		})
	})
}

func withSandbox(t *testing.T, sandbox *doorsOnly, own core.Rules, test func(*harness)) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.runner = runner.New(runner.Parts{
			Live: h.live, Agents: h.agent, Sandboxes: sandbox, HandleUpdate: h.record, ToolServer: []string{"veglia"},
		})
		t.Cleanup(h.runner.Close)
		h.begin(withRules(own), func(a *core.Assignment) { a.Sandbox.Off = false })
		test(h)
	})
}

// outcome says whether something was allowed or denied at once, or else which card it needed. The card is allowed.
func (h *harness) outcome(try func() core.Permission) core.Verdict {
	permission := make(chan core.Permission, 1)
	go func() { permission <- try() }()
	synctest.Wait()
	for len(h.updates) > 0 {
		if request := h.next().Request; request != nil {
			h.answer(*request, core.RequestResult{Outcome: core.Allowed})
			require.True(h.t, (<-permission).Allowed)
			return map[bool]core.Verdict{false: core.Ask, true: core.Serious}[request.Serious]
		}
	}
	return map[bool]core.Verdict{false: core.Deny, true: core.Allow}[(<-permission).Allowed]
}

func TestADoorAsksOnlyAboutWhatTheAllowedCommandDidNotSay(t *testing.T) {
	const (
		main, forced = "git push origin main", "git push --force origin main"
		tag, subtree = "git push origin refs/tags/v1 --tags", "git subtree push -P docs origin pages"
	)
	allow := func(texts ...string) core.Rules { return core.Rules{Allow: rules(append(texts, "Local")...)} }
	anyPush, toMain := rules("Bash(git push:*)"), rules("Bash(git push origin main:*)")
	anyTag := rules("Bash(git push --tags:*)")
	for _, c := range []struct {
		rules   core.Rules
		visible string
		first   core.Verdict
		actual  string
		second  core.Verdict
	}{
		{allow(), "git push", core.Ask, main, core.Allow},
		{allow(), "git add . && git push -u origin HEAD", core.Ask, main, core.Allow},
		{allow(), "git push origin topic:refs/heads/main", core.Ask, main, core.Allow},
		{allow(), "git push --follow-tags", core.Ask, main + "\n" + tag, core.Allow},
		{allow(), "git push origin v1", core.Ask, tag, core.Allow},
		{allow(), "git push -uoci.skip origin main", core.Ask, main + " --push-option=ci.skip", core.Allow},
		{allow(), "git push --all", core.Ask, main + "\ngit push origin topic", core.Allow},
		{allow(), "git push --force-with-lease", core.Serious, forced, core.Allow},
		{allow(), "git push origin :old", core.Serious, "git push --delete origin old", core.Allow},
		{allow(), subtree, core.Allow, "git push origin pages", core.Ask},
		{allow("Bash(git subtree:*)"), subtree, core.Allow, "git push origin pages", core.Allow},
		{allow("Bash(git push)"), "git push", core.Allow, main, core.Allow},
		{allow("Bash(git push -f)"), "git push -f", core.Allow, forced, core.Allow},
		{allow("Bash(git pull --ff-only:*)"), "git pull --ff-only", core.Allow, "git fetch origin", core.Allow},
		{allow("Bash(git push:*)"), "npm run release", core.Allow, main + "\n" + tag, core.Allow},
		{allow(), `gh pr create --body "$(cat notes)"`, core.Ask, "gh pr create --body 'Two\nlines'", core.Allow},
		{core.Rules{Allow: rules("Bash(git push)"), Serious: anyPush}, "git push", core.Allow, main, core.Allow},
		{core.Rules{Ask: toMain}, "git push", core.Ask, main, core.Allow},
		{allow(), "gh pr checkout 7", core.Ask, "git fetch origin", core.Allow},
		{allow(), "PAGER=cat GH_REPO=a/b gh pr view 7", core.Ask, "GH_REPO=a/b gh pr view 7", core.Allow},

		{allow(), "npm run release", core.Allow, main, core.Ask},
		{allow(), "git remote -v", core.Allow, "git fetch origin", core.Ask},
		{allow(), "gh pr view 7", core.Ask, "git fetch origin", core.Ask},
		{allow(), "GH_REPO=acme/other gh pr merge 7", core.Ask, "gh pr merge 7", core.Ask},
		{allow(), `gh pr comment 7 -b "$(cat notes)"`, core.Ask, "gh pr comment 7 -b Hi -R acme/other", core.Ask},
		{
			allow("OwnRepo(gh pr view:*)"), `gh pr view "$(git rev-parse HEAD)"`, core.Allow,
			"gh pr view https://forge.example/me/private/pull/1", core.Ask,
		},
		{allow(), "git remote update", core.Allow, "git fetch origin", core.Ask},
		{allow(), "git push", core.Ask, forced, core.Serious},
		{allow(), "git push", core.Ask, main + "\n" + tag, core.Ask},
		{allow(), "git push", core.Ask, main + "\ngit push origin topic", core.Ask},
		{allow(), "git push", core.Ask, main + " --push-option=merge", core.Ask},
		{allow(), "git push -n", core.Ask, main, core.Ask},
		{allow(), "git push fork main", core.Ask, main, core.Ask},
		{allow(), "git push -f origin topic", core.Serious, forced, core.Serious},
		{allow(), "git fetch", core.Ask, main, core.Ask},
		{allow(), "gh pr view 7", core.Ask, "gh pr merge 7", core.Ask},
		{allow(), "gh pr view 7", core.Ask, "GH_REPO=acme/other gh pr view 7", core.Ask},
		{allow(), "gh pr …", core.Ask, "gh pr merge 7", core.Ask},
		{allow(), "gh $(cat words)", core.Ask, "gh repo delete", core.Serious},
		{allow("Bash(git push origin topic)"), "git push origin topic; make", core.Allow, main, core.Ask},
		{allow("Bash(git push:*)"), "git push", core.Allow, forced, core.Serious},
		{allow("Bash(git push:*)"), "git push -of origin main", core.Allow, forced, core.Serious},
		{allow("Bash(git subtree:*)"), subtree + " -d", core.Allow, "git push --delete origin pages", core.Serious},
		{allow("Bash(git subtree:*)"), subtree + " --mirror", core.Allow, forced, core.Serious},
		{core.Rules{Allow: anyPush, Ask: toMain}, "git push", core.Allow, main, core.Ask},
		{core.Rules{Deny: toMain}, "git push", core.Ask, main, core.Deny},
		{core.Rules{Allow: rules("Local"), Deny: anyPush}, "npm run release", core.Allow, main, core.Deny},
		{core.Rules{Allow: anyPush, Deny: anyTag}, "git push origin v1", core.Allow, tag, core.Deny},
	} {
		t.Run(c.visible, func(t *testing.T) {
			withDoors(t, c.rules, func(h *harness, atDoor func(string) core.Verdict) {
				require.Equal(h.t, c.first, h.outcome(func() core.Permission { return h.permit(bash(c.visible)) }))
				assert.Equal(h.t, c.second, atDoor(c.actual), c.actual)
			})
		})
	}
}

func TestAPassEndsWithItsCommand(t *testing.T) {
	withDoors(t, core.Rules{Allow: rules("Bash(git pull)")}, func(h *harness, atDoor func(string) core.Verdict) {
		pull := bash("git pull")
		pullAndFinish := func(during func()) {
			require.True(h.t, h.permit(pull).Allowed)
			during()
			h.observe(core.AgentEvent{Finished: &pull})
		}
		pullAndFinish(func() { assert.Equal(h.t, core.Allow, atDoor("git fetch origin")) })
		assert.Equal(h.t, core.Ask, atDoor("git fetch origin"))

		pullAndFinish(func() {})
		assert.Equal(h.t, core.Allow, atDoor("git fetch origin"), "the command went to the background")

		pullAndFinish(func() {})
		time.Sleep(2 * time.Minute)
		assert.Equal(h.t, core.Ask, atDoor("git fetch origin"))
	})
}

func TestTheSandboxSaysWhichRepositoriesAreTheJobsOwn(t *testing.T) {
	own := core.Rules{Allow: rules("OwnRepo(gh pr view:*)")}
	withDoors(t, own, func(h *harness, atDoor func(string) core.Verdict) {
		assert.Equal(h.t, core.Allow, atDoor("gh pr view -R me/app"))
		assert.Equal(h.t, core.Ask, atDoor("gh pr view -R me/private"))
	})
}

func TestAnAllowedCallOfGhCoversOneCallUnlessItIsInALoop(t *testing.T) {
	const call = "gh issue create -t Bug"
	for visible, second := range map[string]core.Verdict{
		call + "; make": core.Ask, call + "; " + call: core.Allow, "until " + call + "; do :; done": core.Allow,
	} {
		withDoors(t, core.Rules{Allow: rules("Local")}, func(h *harness, atDoor func(string) core.Verdict) {
			require.Equal(h.t, core.Ask, h.outcome(func() core.Permission { return h.permit(bash(visible)) }))
			assert.Equal(h.t, []core.Verdict{core.Allow, second}, []core.Verdict{atDoor(call), atDoor(call)}, visible)
		})
	}
}

func TestNoPassCoversAPushOfTheOwnersCommits(t *testing.T) {
	sandbox := &doorsOnly{}
	withSandbox(t, sandbox, core.Rules{Allow: rules("Bash(git push origin main)")}, func(h *harness) {
		push := core.Action{Tool: core.ToolBash, Command: "git push origin main"}
		require.True(t, h.agent.supervisor.Permit(h.agent.ctx, push).Allowed)

		push.Route = core.ThroughDoor
		push.Outgoing = &core.Outgoing{Owners: []core.Commit{{Hash: "0123456789", Subject: "Private"}}}
		atDoor := func() core.Permission { return sandbox.doors.Permit(h.agent.ctx, push) }
		assert.Equal(t, core.Serious, h.outcome(atDoor))
	})
}
