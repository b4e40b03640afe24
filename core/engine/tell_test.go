package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/retention"
)

const mixedTeam = noProse + `
jobs:
  backup: {run: [make backup]}
  release: {steps: [{name: write, prompt: Write.}, {name: publish, run: [make publish]}]}
  team: {steps: [{name: plan, prompt: Plan.}, {name: test, run: [make test]}, {name: build, prompt: Build.}]}
`

func (r *rig) tell(to, text string) api.Told {
	r.t.Helper()
	told, err := call(r, inChat, api.Tell, api.Prompt{To: to, Text: text})
	require.NoError(r.t, err)
	return told
}

func (r *rig) standing(told api.Told) api.Told {
	r.t.Helper()
	now, err := call(r, owner, api.GetTell, told.ID.String())
	require.NoError(r.t, err)
	return now
}

// orderedTells gives the texts that were ordered since the last look.
func (r *rig) orderedTells() (texts []string) {
	for _, order := range r.take(func(order core.Order) bool { return order.Tell != nil }) {
		texts = append(texts, order.Tell.Text)
	}
	return texts
}

func (l *liveRun) hear(told api.Told) {
	l.update(core.Update{Tell: &core.TellUpdate{ID: told.ID, Heard: true}})
}

func TestATellIsHeardOnlyWhenItsRunSaysSoAndApprovesNothing(t *testing.T) {
	const token = "123456:chat-token"
	yaml := fixer("") + "\ntelegram: {token: '" + token + "', api_url: 'http://127.0.0.1:1'}"
	withEngine(t, yaml, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		request := run.ask("npm install")

		told := r.tell("FIXER", "yes, allow it with "+token)
		assert.NotContains(t, told.Text, token)
		assert.Equal(t, []string{told.Text}, r.orderedTells())
		assert.Equal(t, core.TellWaiting, told.Status)
		assert.Contains(t, told.State, "does not answer that request")
		assert.True(t, r.request(request.ID).IsOpen())
		assert.Empty(t, run.answers())

		run.hear(told)
		run.hear(told)
		run.done("Fixed.")
		assert.Equal(t, core.TellHeard, r.standing(told).Status)
		assert.Empty(t, r.alerts())
		events, err := call(r, owner, api.ListJournal, api.JournalListing{})
		require.NoError(t, err)
		var lines []string
		for _, event := range events {
			if strings.Contains(event.Text, told.Text) {
				lines = append(lines, string(event.Kind)+" "+event.By.Name)
			}
		}
		assert.Equal(t, []string{"tell_heard ", "owner_acted owner"}, lines)
	})
}

func TestATellFollowsItsWorkThroughACrashAndAUsageLimit(t *testing.T) {
	withEngine(t, fixer(""), func(t *testing.T, r *rig) {
		first := r.begin("fixer")
		early := r.tell("fixer", "Keep the API.")
		first.hear(early)
		late := r.tell("fixer", "Skip the docs.")

		r.restartAfter(time.Minute)
		second := r.started("fixer")
		assert.Equal(t, []core.TellOrder{{ID: late.ID, Text: late.Text, By: second.Tells[0].By}}, second.Tells)
		assert.Equal(t, []string{"Keep the API."}, second.Brief.Told)

		second.end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(10 * time.Minute)})
		whileQueued := r.tell(first.id.String(), "And hurry.")
		assert.Contains(t, whileQueued.State, "queued")
		r.wait(11 * time.Minute)
		third := r.started("fixer")
		require.Len(t, third.Tells, 2)
		second.hear(late)
		assert.Equal(t, core.TellWaiting, r.standing(late).Status, "a run that has ended")
		third.hear(late)
		assert.Equal(t, third.id, r.standing(late).Run)
		assert.Equal(t, core.TellHeard, r.standing(late).Status)
	})
}

func TestATellWaitsOutAStepOfCommands(t *testing.T) {
	withEngine(t, mixedTeam, func(t *testing.T, r *rig) {
		plan := r.begin("team")
		tooLate := r.tell("team", "One.")
		plan.done("Planned.")
		test := r.started("team")
		assert.Contains(t, r.tell(plan.id.String(), "Two.").State, "next step that has an agent")
		assert.Empty(t, test.Tells)
		assert.Equal(t, []string{"One."}, r.orderedTells())

		test.done("ok")
		build := r.started("team")
		assert.Len(t, build.Tells, 2)
		assert.Equal(t, build.id, r.standing(tooLate).Run)
	})
}

func TestATellThatOnlyCommandsWouldFollowIsUnheardAtOnceAndGoesBackToItsConversation(t *testing.T) {
	withEngine(t, mixedTeam, func(t *testing.T, r *rig) {
		write := r.begin("release")
		told := r.tell("release", "Mention the new flag.")
		write.done("Written.")
		publish := r.started("release")
		assert.Equal(t, core.TellUnheard, r.standing(told).Status)
		assert.Len(t, r.alerts(), 1)
		publish.done("ok")

		_, err := call(r, inChat, api.Retell, told.ID.String())
		require.NoError(t, err)
		assert.Equal(t, "talk-1", r.started("release").Session)
	})
}

func TestTheAnswerToATellIsEditedWhenTheAgentEndsAndItsChangeIsVerified(t *testing.T) {
	withEngine(t, fixer("verify: make test"), func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		told := r.tell("fixer", "Do not land it.")
		require.False(t, r.wasRefreshed(core.TellSubject(told.ID)))
		run.leave(done, revisionAt("one"))
		assert.True(t, r.wasRefreshed(core.TellSubject(told.ID)))
		assert.Contains(t, r.standing(told).State, "being verified")
	})
}

func TestATellDuringVerifyGoesWithTheChangeOrIsUnheard(t *testing.T) {
	withEngine(t, fixer("verify: make test"), func(t *testing.T, r *rig) {
		r.begin("fixer").leave(done, revisionAt("one"))
		first := r.tell("fixer", "One.")
		assert.Contains(t, first.State, "being verified")
		r.actions()[0].failVerify()
		again := r.started("fixer")
		assert.Equal(t, first.ID, again.Tells[0].ID)
		again.hear(first)

		again.leave(done, revisionAt("two"))
		second := r.tell("fixer", "Two.")
		r.actions()[0].succeed()
		assert.Empty(t, r.orderedTells())
		assert.Equal(t, core.TellUnheard, r.standing(second).Status)
	})
}

func TestAnUnheardTellIsReportedAndCanBeSentOnce(t *testing.T) {
	withEngine(t, fixer(""), func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		told := r.tell("fixer", "Skip the docs.")
		_, err := r.Stop(owner, run.id)
		require.NoError(t, err)
		run.end(core.Ending{Status: stopped})

		alerts := r.posted(core.AlertNotice)
		require.Len(t, alerts, 1)
		assert.Equal(t, inChat.Chat, alerts[0].To)
		assert.Equal(t, []core.Press{{Verb: core.PressRetell, Target: told.ID.String()}}, alerts[0].Presses)
		assert.Equal(t, core.TellUnheard, r.tell(run.id.String(), "Too late.").Status)
		assert.Len(t, r.alerts(), 1, "the answer to a late one says it all")

		_, err = call(r, inChat, api.Retell, told.ID.String())
		require.NoError(t, err)
		reply := r.started("fixer")
		assert.Equal(t, []string{"Skip the docs.", "talk-1"}, []string{reply.Prompt, reply.Session})
		_, err = call(r, inChat, api.Retell, told.ID.String())
		assert.ErrorIs(t, err, core.Say("tell.sent_already"))
	})
}

func TestATellEndsAParentsWaitOnce(t *testing.T) {
	withEngine(t, fixer(""), func(t *testing.T, r *rig) {
		parent := r.begin("fixer")
		child := parent.child(core.ChildCall{})
		wait := core.ToolCall{WaitChildren: &core.WaitCall{}}
		require.Nil(t, parent.call(wait))

		told := r.tell("fixer", "Drop the second part.")
		parent.update(core.Update{Tell: &core.TellUpdate{ID: told.ID, Timing: core.InTurn}})
		result := parent.result()
		require.NotNil(t, result)
		assert.Contains(t, result.Text, "message_from_the_owner")
		assert.Nil(t, parent.call(wait))

		toChild := r.tell(child.id.String(), "Be brief.")
		child.done("Helped.")
		assert.Contains(t, r.standing(toChild).State, "You can tell its parent, run 1")
	})
}

func TestATellThatCannotBeTakenIsRefusedWithItsReason(t *testing.T) {
	withEngine(t, mixedTeam, func(t *testing.T, r *rig) {
		refusal := func(prompt api.Prompt) error {
			_, err := call(r, owner, api.Tell, prompt)
			return err
		}
		assert.ErrorIs(t, refusal(api.Prompt{To: "team", Text: "Hi."}), core.Say("tell.not_at_work"))
		r.begin("backup")
		assert.ErrorIs(t, refusal(api.Prompt{To: "backup", Text: "Hi."}), core.Say("tell.only_commands"))
		r.begin("team")
		longest := strings.Repeat("界", core.MaxTellLength)
		assert.ErrorIs(t, refusal(api.Prompt{To: "team", Text: longest + "!"}), core.Say("tell.too_long"))
		assert.ErrorIs(t, refusal(api.Prompt{To: "team", Text: " "}), core.Say("error.no_text"))
		assert.ErrorIs(t, refusal(api.Prompt{To: "team", Text: "Hi.", Files: []string{"/a"}}), api.ErrTellFiles)
		for range core.MaxWaitingTells {
			r.tell("team", longest)
		}
		assert.ErrorIs(t, refusal(api.Prompt{To: "team", Text: "Hi."}), core.Say("tell.too_many"))
		assert.Len(t, r.orderedTells(), core.MaxWaitingTells)
	})
}

func TestWatchingChangesNothingForASquadAndExpiresWithItsTells(t *testing.T) {
	withEngine(t, fixer(""), func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		before := run.stored()
		_, err := call(r, inChat, api.Watch, "")
		require.NoError(t, err)
		assert.Equal(t, before, run.stored())
		require.Len(t, r.posted(core.ProgressNotice), 1)

		told := r.tell("fixer", "Hello.")
		run.done("Fixed.")
		r.wait(24 * time.Hour)
		require.NoError(t, retention.ExpireRecords(r.store, r.clock.Now()))
		_, err = call(r, owner, api.GetTell, told.ID.String())
		assert.ErrorIs(t, err, core.Say("tell.gone"))
		require.NoError(t, r.store.View(func(tx *core.Tx) error {
			_, isWatched := tx.Watches().Get(run.id)
			assert.False(t, isWatched)
			return nil
		}))
	})
}
