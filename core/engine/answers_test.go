package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/tools"
)

func (r *rig) toOwner() (texts []string) {
	for _, notice := range r.posted(core.MessageNotice) {
		texts = append(texts, notice.From+": "+notice.Markdown)
	}
	return texts
}

func TestAResidentsAnswerReachesTheOwnerOnceWithoutMailTo(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		r.mail("ping", "one")
		run := r.started("ping")
		assert.Equal(t, []string{"pong", "owner"}, run.Brief.MailTo)
		run.use(mailTo("Owner", "By the tool."))
		run.done("I have answered.")

		r.mail("ping", "two")
		r.started("ping")
		r.restartAfter(0)
		r.started("ping").done("By the last message.")

		_, err := r.SendMail(owner, core.Mail{From: "ci", To: "ping", Text: "three"})
		require.NoError(t, err)
		run = r.started("ping")
		assert.True(t, run.call(mailTo("owner", "Unasked.")).Failed)
		run.done("Not for the owner.")
		assert.Equal(t, []string{"ping: By the tool.", "ping: By the last message."}, r.toOwner())
		for _, notice := range r.posted(core.MessageNotice) {
			assert.True(t, notice.CanBeHeld(), "the owner is not in a chat")
		}
	})
}

func TestAnAnswerGoesToTheChatThatAskedAlsoByWayOfAnotherAgent(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		_, err := call(r, inChat, api.SendMail, api.NewMail{To: "ping", Text: "Which port?"})
		require.NoError(t, err)
		for _, hop := range [][3]string{
			{"ping", "pong", "I have asked pong."}, {"pong", "ping", "Told ping."},
			{"ping", "pong", "Asked again."}, {"pong", "ping", "Told ping again."},
		} {
			run := r.started(hop[0])
			run.use(mailTo(hop[1], "About the port"))
			run.done(hop[2])
		}
		r.started("ping").done("5432.")
		assert.Equal(t, []string{"ping: I have asked pong.", "ping: 5432."}, r.toOwner())
		for _, notice := range r.posted(core.MessageNotice) {
			assert.Equal(t, inChat.Chat, notice.To)
			assert.False(t, notice.CanBeHeld())
		}
	})
}

func TestTheLastMessageAnswersWhatTheToolDidNot(t *testing.T) {
	read := core.ToolCall{ReadMail: true}
	for name, turn := range map[string]func(*rig, *liveRun){
		"a second question in the same turn": func(r *rig, run *liveRun) {
			run.use(mailTo("owner", "The first."))
			r.mail("ping", "two")
			run.use(read)
		},
		"more answers than a run may send": func(_ *rig, run *liveRun) {
			for range tools.MaxMessages + 1 {
				run.call(mailTo("owner", "A part."))
			}
		},
		"much other mail after the question": func(r *rig, run *liveRun) {
			for i := range mailbox.Batch {
				_, err := r.SendMail(owner, core.Mail{From: "ci", To: "ping", Text: fmt.Sprint(i)})
				require.NoError(r.t, err)
			}
			run.use(read)
		},
	} {
		withEngine(t, residents, func(t *testing.T, r *rig) {
			r.mail("ping", "one")
			run := r.started("ping")
			turn(r, run)
			run.done("The rest.")
			assert.Contains(t, r.toOwner(), "ping: The rest.", name)
		})
	}
}

func TestTheOwnerHearsOfATurnThatTookTheirMailAndGaveNoAnswer(t *testing.T) {
	const quiet = noProse + "jobs: {desk: {mailbox: true, notify: never, dir: ., prompt: Answer.}}"
	withEngine(t, quiet, func(t *testing.T, r *rig) {
		r.mail("desk", "one")
		r.started("desk").end(core.Ending{Status: failed, Acted: true})
		r.mail("desk", "two")
		r.started("desk").done("")
		assert.Len(t, r.posted(core.ResultNotice), 2)
	})
}

func TestAMistypedMailboxGetsASuggestion(t *testing.T) {
	const yaml = noProse + `jobs:
  librarian: {mailbox: true, mail_to: [fixer, fixre], dir: ., prompt: Answer.}
  fixer: {dir: ., prompt: Fix.}`
	withEngine(t, yaml, func(t *testing.T, r *rig) {
		send := func(to string) (api.Mail, error) {
			return call(r, owner, api.SendMail, api.NewMail{To: to, Text: "Hi"})
		}
		for _, typo := range []string{"librarain", "Libarian", "libraryann", "fixr", "onwer"} {
			_, err := send(typo)
			assert.ErrorIs(t, err, core.Say("error.mail_open_first"), typo)
		}
		status, err := r.Status()
		require.NoError(t, err)
		require.Empty(t, status.Mail)

		require.NoError(t, r.ReadMail(t.Context(), "office", nil))
		require.NoError(t, r.ReadMail(t.Context(), "desk1", nil))
		require.NoError(t, r.ReadMail(t.Context(), "mixer", nil))
		for to, near := range map[string]string{
			"offce": "office", "lib": "librarian", "fixer2": "fixer", "mixer": "fixer", "desk2": "", "barn": "",
		} {
			sent, err := send(to)
			require.NoError(t, err, to)
			assert.True(t, sent.NoReader, to)
			assert.Equal(t, near, sent.Near, to)
		}
		require.NoError(t, r.ReadMail(t.Context(), "mixer", collect(new([]string), 9)))
		for _, to := range []string{"office", "mixer", "Librarian"} {
			sent, err := send(to)
			require.NoError(t, err, to)
			assert.False(t, sent.NoReader, to)
		}

		run := r.started("librarian")
		assert.Contains(t, run.call(mailTo("fixxer", "Hi")).Text, "Did you mean fixer?")
		assert.Contains(t, run.use(mailTo("fixre", "Hi")), "Did you mean fixer?")
		warnings := r.live.Current().Warnings
		require.Len(t, warnings, 1)
		assert.Equal(t, "mail_to", warnings[0].Key)
		assert.Contains(t, warnings[0].Text.Error(), "fixer")
	})
}

func TestAQueueThatNobodyReadsIsInTheStatusWhileItLastsAndInTheReportOnce(t *testing.T) {
	withEngine(t, noProse, func(t *testing.T, r *rig) {
		r.mail("desk", "one", "two")
		r.wait(mailbox.StallAfter)
		r.mail("desk", "three")
		assert.Len(t, r.mailTroubles(), 1)
		r.restartAfter(24 * time.Hour)
		r.wait(time.Minute)
		report, err := call(r, owner, api.GetReport, "")
		require.NoError(t, err)
		assert.Equal(t, 1, strings.Count(report.Text, "Nobody is reading"), report.Text)
		require.NoError(t, r.ReadMail(t.Context(), "desk", collect(new([]string), 9)))
		assert.Empty(t, r.mailTroubles())
	})
}

func TestAMissedSlotDoesNotDelayAResidentsMail(t *testing.T) {
	const yaml = noProse + "jobs: {desk: {mailbox: true, schedule: daily 20:00, dir: ., prompt: Answer.}}"
	withEngine(t, yaml, func(t *testing.T, r *rig) {
		r.restartAfter(3 * time.Hour)
		r.wait(time.Minute)
		require.Equal(t, statuses(missed), r.statuses("desk"))
		r.mail("desk", "one")
		r.started("desk")
	})
}

func TestAResidentThatCannotBeginAConversationBacksOff(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		r.mail("ping", "one")
		r.started("ping").fail(core.FailedSession)
		require.Empty(t, r.starts())
		r.wait(time.Minute)
		assert.Empty(t, r.started("ping").Session)
	})
}
