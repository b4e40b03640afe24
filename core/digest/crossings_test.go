package digest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func (f *fixture) cross(run core.Run, crossings ...core.Crossing) {
	for _, crossing := range crossings {
		f.event("20:05", core.Event{Kind: core.SandboxCrossed, Job: run.Job, Run: run.ID, Crossing: &crossing})
	}
}

func TestWhatLeftASandboxIsListedAndIsNoProblem(t *testing.T) {
	f := newFixture(t)
	publish := core.Crossing{Kind: core.CrossedOutside, Text: "npm publish"}
	registry := core.Crossing{Kind: core.CrossedToHost, Text: "npm.example.org"}
	f.cross(f.run("20:00-20:10", core.Run{Job: "fixer"}), registry, publish, publish,
		core.Crossing{Kind: core.CrossedToHost, Text: "stats.example.org", Refused: true},
		core.Crossing{Kind: core.CrossedByDoor, Text: "git push origin main"})
	f.cross(f.run("20:20-20:30", core.Run{Job: "fixer"}), registry,
		core.Crossing{Kind: core.CrossedToHost, Text: "go.example.org"})
	text := f.text()
	assert.True(t, strings.HasPrefix(text, "🟢"), text)
	for _, line := range []string{
		"fixer · ran with your rights · npm publish · 2 times",
		"fixer · used your login for · git push origin main",
		"fixer · reached · npm.example.org, go.example.org",
		"fixer · could not reach · stats.example.org",
	} {
		assert.Contains(t, section(text, "Outside the sandbox"), line)
	}
}

func TestACommandWithTheOwnersRightsIsInTheMainMessageOfAFullReport(t *testing.T) {
	f := newFixture(t)
	for job := range 40 {
		f.run("20:00-20:10", core.Run{Job: fmt.Sprint("job", job)})
	}
	f.cross(f.run("20:00-20:10", core.Run{Job: "fixer"}), core.Crossing{Kind: core.CrossedOutside, Text: "make deploy"})
	main, _, _ := strings.Cut(f.text(), "Details")
	assert.Contains(t, main, "make deploy")
}
