package digest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
)

func TestEachDecisionOfAJudgeIsListedWithItsReasonAndButtons(t *testing.T) {
	f := newFixture(t)
	run := f.run("01:00-02:00", core.Run{Job: "fixer", Status: core.RunDone})
	judged := func(when, command string, outcome core.Outcome, judgement core.Judgement) core.Request {
		request := f.request(run, when, core.Request{
			Action: bash(command), Outcome: outcome, Judgement: &judgement,
			Grant: &core.GrantScope{Tool: core.ToolBash, Exact: command},
		})
		f.event(when, core.Event{Kind: core.RequestJudged, Job: run.Job, Run: run.ID, Request: request.ID})
		return request
	}
	allowed := judged("01:10", "npm update", core.Allowed, core.Judgement{Allows: true, Reason: "The job needs it."})
	judged("01:20", "npm link", core.Expired, core.Judgement{Reason: "It is not needed."})
	judged("01:30", "npm dedupe", core.Expired, core.Judgement{Failure: core.Say("judge.unclear")})

	report := f.report()
	listed := section(f.render(digest.RenderText, report).Text(), "Put to the judge")
	for _, want := range []string{
		"npm update", "The job needs it.", "npm link", "not allowed", "It is not needed.",
		"npm dedupe", "was not clear",
	} {
		assert.Contains(t, listed, want)
	}
	buttons := func() []string { return presses(f.render(digest.Render, report)) }
	never := core.Press{Verb: core.PressNever, Target: string(allowed.ID)}.String()
	assert.Subset(t, buttons(), []string{never, core.Press{Verb: core.PressKeep, Target: string(allowed.ID)}.String()})

	f.write(func(tx *core.Tx) { tx.AddGrant(core.Grant{Job: "fixer", Scope: *allowed.Grant, Forbids: true}) })
	assert.NotContains(t, buttons(), never)
}
