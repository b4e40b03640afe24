package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

const team = noProse + `
jobs:
  team:
    schedule: daily 20:00
    dir: .
    steps:
      - {name: plan, prompt: Plan., model: opus}
      - {name: build, prompt: Build., model: haiku, allow: [Edit]}
`

func TestAWorkingSquadGoesOnThroughAPause(t *testing.T) {
	withEngine(t, team, func(t *testing.T, r *rig) {
		plan := r.begin("team")
		require.NoError(t, r.Pause(owner, ""))
		plan.child(core.ChildCall{}).done("")
		plan.done("")
		r.started("team").done("")
		assert.Equal(t, statuses(done, done, done), r.statuses("team"))
	})
}

func TestNoSquadStartsOrResumesWhilePausedWhateverItsCause(t *testing.T) {
	withEngine(t, noProse+`
agents: {other: {type: claude}}
jobs:
  slot: {schedule: "daily 20:00", dir: ., prompt: X.}
  late: {schedule: "daily 19:30", catch_up: true, dir: ., prompt: X.}
  next: {after: [slot], dir: ., prompt: X.}
  later: {dir: ., prompt: X.}
  retry: {dir: ., prompt: X.}
  crash: {dir: ., prompt: X.}
  limit: {agent: other, dir: ., prompt: X.}
  desk: {mailbox: true, dir: ., prompt: X.}`, func(t *testing.T, r *rig) {
		later, retry, limit := r.begin("later"), r.begin("retry"), r.begin("limit")
		r.begin("crash")
		later.use(core.ToolCall{FollowUp: &core.FollowUpCall{In: time.Hour, Prompt: "Look again."}})
		later.done("")
		require.NoError(t, r.Pause(owner, ""))
		retry.fail(core.FailedProvider)
		limit.end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(time.Hour)})
		_, err := r.SendMail(owner, core.Mail{From: "owner", To: "desk", Text: "Hello"})
		require.NoError(t, err)

		r.restartAfter(55 * time.Minute)
		r.wait(2 * time.Hour)
		_, errRun := r.RunJob(owner, "slot")
		_, errAsk := r.Ask(inChat, "slot", "Why?")
		_, errReply := r.Reply(inChat, later.id, "And?")

		assert.Empty(t, r.starts())
		for _, err := range []error{errRun, errAsk, errReply} {
			require.ErrorIs(t, err, core.Say("error.paused"))
		}
		assert.Equal(t, statuses(skipped), r.statuses("slot"))
		assert.Equal(t, statuses(skipped), r.statuses("late"))
		assert.Equal(t, statuses(done, skipped), r.statuses("later"))

		require.NoError(t, r.Resume(owner, ""))
		var resumed []string
		for _, run := range r.starts() {
			resumed = append(resumed, run.Job)
		}
		assert.ElementsMatch(t, []string{"retry", "crash", "limit", "desk"}, resumed)
	})
}

func TestOneJobCanBePausedAlone(t *testing.T) {
	withEngine(t, noProse+`
jobs:
  a: {schedule: "daily 20:00", dir: ., prompt: A.}
  b: {schedule: "daily 20:00", dir: ., prompt: B.}`, func(t *testing.T, r *rig) {
		require.NoError(t, r.Pause(owner, "A"))
		r.waitUntil("20:00")
		r.started("b")
		assert.Equal(t, statuses(skipped), r.statuses("a"))
	})
}

func TestStopAllSaysSoOnlyOnceTheRunsAreGone(t *testing.T) {
	withEngine(t, team, func(t *testing.T, r *rig) {
		plan := r.begin("team")
		child := plan.child(core.ChildCall{})
		request := child.ask("make")

		stopping, err := r.StopAll(owner)
		require.NoError(t, err)
		said := make(chan []string, 1)
		go func() { said <- stopping.Wait(t.Context()) }()
		assert.True(t, plan.wasToldToStop() && child.wasToldToStop())
		assert.Equal(t, core.Withdrawn, r.request(request.ID).Outcome)

		// A step that ends well at the last moment must not let the next one begin.
		plan.done("")
		require.Empty(t, said)
		child.end(core.Ending{Status: stopped})
		assert.Empty(t, <-said)
		assert.Equal(t, 2, stopping.Count())

		r.restartAfter(time.Hour)
		assert.Equal(t, statuses(done, stopped, skipped), r.statuses("team"))
	})
}

func TestAStopThatIsNotConfirmedNamesTheMachine(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		stopping, err := r.Stop(owner, r.begin("fixer").id)
		require.NoError(t, err)
		assert.Equal(t, []string{r.live.Current().Host}, stopping.Wait(t.Context()))

		r.restartAfter(0)
		assert.Equal(t, statuses(stopped), r.statuses("fixer"), "a crash does not bring it back")
	})
}
