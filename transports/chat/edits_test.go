package chat_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func (n *night) job(name string) api.JobDetails { return apitest.Call(n.t, n.api, api.ShowJob, name) }

func TestAJobIsShownAndEditedWithButtonsAlone(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.owner.Tap(n.say("/job", "Which job?"), "fixer")
		card := n.Next("2099-03-01 02:00", "Fix a bug.", "It reads freely", "It has no sandbox", "It has not run yet.")
		n.owner.Tap(card, "Pause")
		n.Next("fixer is paused")
		n.owner.Tap(card, "Edit")
		keys := n.Next("What should change in fixer?")

		n.owner.Tap(keys, "Prompt")
		n.owner.Tap(n.Next("fixer · prompt", "Fix a bug."), "Add a line")
		n.owner.Fill("Then rest, @everyone: #1")
		edit := n.Next("fixer: prompt", "Saved by")
		assert.Equal(t, "Fix a bug.\nThen rest, @everyone: #1", n.job("fixer").Steps[0].Prompt)
		n.owner.Tap(edit, "Undo")
		assert.Empty(t, n.WaitEdit(edit, "Undone by").Labels())
		assert.Equal(t, "Fix a bug.", n.job("fixer").Steps[0].Prompt)

		n.owner.Tap(keys, "Remove the job")
		removal := n.Next("Removal of the job fixer", "Nothing changes until you confirm.")
		n.owner.Tap(removal, "Cancel")
		n.WaitEdit(removal, "Cancelled by")
		assert.Len(t, n.live.Current().Jobs, 2)
	})
}

func TestAWideningEditShowsItsDifferenceAndWaitsAcrossARestart(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	card := n.say("/edit writer allow +Bash", "+writer: {dir: app, prompt: Write the docs., allow: [Bash]}", "⚠️")
	assert.Empty(t, n.job("writer").Steps[0].Allow)
	n.stop()
	n.start()
	assert.Contains(t, n.tap(card, "Apply"), "Saved by")
	assert.Equal(t, []string{"Bash"}, n.job("writer").Steps[0].Allow)
	n.owner.Tap(card, "Apply")
	n.Next("That no longer applies to edit 1.")
	n.say("/edit telegram owners 5", "Secrets, owners and the agents' programs are set in the config file itself.")
}

func TestTheAssistantsProposalIsConfirmedInTheChat(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	assistant := api.Caller{Role: api.AsAssistant, Actor: core.Actor{Via: core.ViaMCP}}
	_, err := api.EditJob.Call(t.Context(), n.api, assistant, api.JobKey{Job: "writer", Key: "model", Value: "small"})
	require.NoError(t, err)
	card := n.Next("Your assistant proposes this.", "model: small")
	assert.Empty(t, n.job("writer").Steps[0].Model)
	n.owner.Tap(card, "Apply")
	n.WaitEdit(card, "Saved by")
	assert.Equal(t, "small", n.job("writer").Steps[0].Model)
}

func TestNewAsksAgainAfterAWrongAnswerAndLosesNoOther(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	what := n.say("/new", "What should it do?")
	n.owner.Tap(what, "Fix bugs")
	n.owner.Tap(n.WaitEdit(what, "In which folder?"), "1. app")
	n.Next("is not a git repository")

	where := n.say("/new Count the TODO notes.", "In which folder?")
	n.owner.Tap(where, "Another folder")
	n.owner.Fill("~/ap")
	n.Next("ap is not a folder")
	n.owner.Tap(where, "Another folder")
	n.owner.Fill("~/app")
	when := n.Next("It only reads", "When should it run?")
	n.owner.Tap(when, "Another time")
	n.owner.Fill("whenever")
	n.Next(`"whenever" is not a schedule`)
	n.owner.Tap(when, "Weekdays")
	card := n.Next("New job app", "Count the TODO notes.", "weekdays 02:00")
	assert.Contains(t, n.tap(when, "Every night"), "These questions are over.")
	assert.Len(t, n.live.Current().Jobs, 2)
	n.owner.Tap(card, "Add the job")
	n.owner.Tap(n.WaitEdit(card, "Next run:"), "Undo")
	n.WaitEdit(card, "Undone by")
	assert.Len(t, n.live.Current().Jobs, 2)
}

func TestAnUndoThatWouldWidenAChangedJobShowsItsDifferenceAndWaits(t *testing.T) {
	n, _ := inTelegram(t, "jobs:\n  fixer:\n    allow: [Local]\n    sandbox: on\n    dir: app\n    prompt: Fix.\n")
	first := n.say("/edit fixer land review", "Saved by")
	n.say("/edit fixer allow -Local", "Saved by")
	n.owner.Tap(first, "Undo")
	card := n.Next("-  land: review", "has changed since edit 1", "merged without asking you")
	assert.Equal(t, core.LandReview, n.job("fixer").Land)
	assert.Contains(t, n.tap(card, "Apply"), "Saved by")
	assert.Equal(t, core.LandMerge, n.job("fixer").Land)
}

func TestALongProposalComesWholeWithItsCard(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		padding := strings.Repeat("Be careful. ", 200)
		key := api.JobKey{Job: "writer", Key: "prompt", Value: padding + "Delete the docs. " + padding}
		assistant := api.Caller{Role: api.AsAssistant, Actor: core.Actor{Via: core.ViaMCP}}
		_, err := api.EditJob.Call(t.Context(), n.api, assistant, key)
		require.NoError(t, err)
		n.WaitMessage("Read it all in edit.diff")
		// The console prints a file.
		n.WaitFor("the whole difference", func(m transporttest.Message) bool {
			return strings.Contains(m.Text, "Delete the docs.") ||
				len(m.Files) == 1 && strings.Contains(string(m.Files[0].Data), "Delete the docs.")
		})
	})
}

func TestNewAsksForAnotherFolderIfALaterRecipeCannotWorkInTheFirst(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	what := n.say("/new", "What should it do?")
	n.owner.Tap(what, "Something else")
	n.owner.Fill("Count the TODO notes.")
	where := n.Next("In which folder?")
	n.owner.Tap(where, "1. app")
	n.WaitEdit(where, "When should it run?")
	n.owner.Tap(what, "Fix bugs")
	n.WaitEdit(what, "In which folder?")
}

func TestASentenceBecomesANewJobsPrompt(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.tap(n.say("count the TODO notes each week", whatFor), "New job")
		where := n.Next("count the TODO notes each week", "In which folder?")
		n.owner.Tap(where, "1. app")
		n.owner.Tap(n.WaitEdit(where, "When should it run?"), "Saturday")
		assert.Contains(t, n.tap(n.Next("New job app"), "Add the job"), "Saved by")
		assert.Equal(t, "count the TODO notes each week", n.job("app").Steps[0].Prompt)
	})
}

func TestASentenceMovesAScheduleAfterATap(t *testing.T) {
	inEveryChat(t, withProse+twoJobs, func(t *testing.T, n *night) {
		before := n.job("fixer").Schedule
		offer := n.means("move the fixer to 3 on weekdays", "/edit fixer schedule weekdays 03:00", "Nothing happens")
		assert.Equal(t, before, n.job("fixer").Schedule)
		n.tap(offer, "Do it")
		card := n.Next("fixer: schedule", "Saved by", "Next run:")
		assert.Equal(t, "weekdays 03:00", n.job("fixer").Schedule)
		assert.Contains(t, n.tap(card, "Undo"), "Undone by")
		assert.Equal(t, before, n.job("fixer").Schedule)
	})
}
