package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

func TestATellReachesAnAgentOnAWorker(t *testing.T) {
	t.Parallel()
	home, office := twoMachines(t, longLease, officeJob)
	home.Veglia("run", "fixer")
	agent := office.NextAgent("Fix it.")

	queued := nighttest.JSON[api.Told](home.Night, "tell", "fixer", "--no-wait", "skip", "the", "docs")
	assert.Equal(t, core.TellWaiting, queued.Status)
	assert.Contains(t, agent.Hear(), "skip the docs")
	go agent.Hear()
	assert.Contains(t, home.Veglia("tell", "1", "keep the API"), "fixer heard your message")

	agent.Done("Fixed.")
	home.WaitRuns("fixer", core.RunDone)
	assert.Regexp(t, `(?s)told .*\(cli\): skip the docs.*heard +keep the API`, home.Veglia("logs", "fixer"))
	output, status := home.Try("tell", "1", "too late")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "veglia reply 1")
}
