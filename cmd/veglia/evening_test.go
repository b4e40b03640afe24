package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestOneNoticeInTheEveningNamesAllThatWouldFail(t *testing.T) {
	t.Parallel()
	chat, model := telegramtest.New(t), modeltest.Start(t)
	claude := agenttest.Claude(t, model)
	delete(claude.Env, "ANTHROPIC_API_KEY")
	profile := strings.TrimSuffix(claude.YAML(), "}") + ", mcp_servers: {tracker: {command: no-such-server}}}"
	night := nighttest.New(t, chat.YAML()+`
quiet_hours: 22:00-07:00
report: {prose: off}
agents:
  claude: `+profile+`
jobs:
  fixer: {schedule: "daily 05:00", dir: app, prompt: Fix it.}
  backup: {schedule: "daily 06:00", dir: disk, run: ls}
  pusher: {schedule: "daily 06:00", dir: app, run: ls, land: push}
  sound: {schedule: "daily 06:00", dir: app, run: ls}`)
	night.AddOrigin()
	night.Git("remote", "set-url", "origin", night.Path("moved.git"))
	night.StartAt(nighttest.At("2027-03-01 20:00"))

	night.SetClock(nighttest.At("2027-03-01 21:01"))
	notice := chat.WaitMessage("will not work properly").Text
	for _, want := range []string{"fixer, backup", "claude auth login", "no-such-server", night.Path("disk")} {
		assert.Contains(t, notice, want)
	}
	assert.NotContains(t, notice, "sound")
	assert.NotContains(t, notice, "pusher", "a remote may only be out of reach for a moment")

	night.WriteFile("disk/mended", "")
	night.SetClock(nighttest.At("2027-03-01 21:15"))
	notice = chat.WaitMessage("pusher will not work properly").Text
	assert.NotContains(t, notice, "claude auth login", "the owner has been told")
	troubles := strings.Join(night.Status().Troubles, "\n")
	assert.Contains(t, troubles, "claude auth login")
	assert.NotContains(t, troubles, "A folder cannot be read")
	assert.Empty(t, model.Requests())
}

func TestDoctorSeesTheDaemonsEnvironmentAndWhatItHasLearnt(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, modeltest.Fail(401))
	claude := agenttest.Claude(t, model)
	delete(claude.Env, "ANTHROPIC_API_KEY")
	night := nighttest.New(t, fixerOn(claude))
	ofTerminal := night.Environ
	night.Environ = append(night.Environ, "ANTHROPIC_API_KEY=dummy")
	night.Start()
	night.Environ = ofTerminal

	found, _ := diagnose(t, night)
	require.Contains(t, found["agent ok"], "real "+claude.Version, found)

	night.Veglia("run", "fixer")
	night.WaitRuns("fixer", core.RunFailed)
	found, ok := diagnose(t, night)
	assert.False(t, ok)
	assert.Regexp(t, "real.* log", found["agent failed"])

	night.WriteFile("secrets.env", "ANTHROPIC_API_KEY=another\n")
	found, _ = diagnose(t, night)
	assert.Contains(t, found["agent warning"], "its login has changed since", found)
}
