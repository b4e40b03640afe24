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
)

// slowHop is just too slow for the bound on a chain's rate.
const slowHop = 64 * time.Second

func mailTo(name, text string) core.ToolCall {
	return core.ToolCall{SendMail: &core.MailCall{To: name, Text: text}}
}

// pace moves the clock on at once. Waiting would run the engine's loop every few seconds on the way.
func (r *rig) pace(d time.Duration) { r.clock.Set(r.clock.Now().Add(d)) }

// playRounds has each run that starts do its work and end, one round every slowHop, until none starts or limit rounds
// are over. It returns the number of rounds.
func (r *rig) playRounds(limit int, work func(*liveRun)) (rounds int) {
	for ; rounds < limit; rounds++ {
		runs := r.starts()
		if len(runs) == 0 {
			break
		}
		r.pace(slowHop)
		for _, run := range runs {
			work(run)
			run.done("")
		}
	}
	return rounds
}

// writeToAll has a run write to each name of its job's mail_to.
func writeToAll(run *liveRun) {
	job, _ := run.rig.live.Current().Job(run.Job)
	for _, name := range job.MailTo {
		run.call(mailTo(name, "And you?"))
	}
}

// ring is a config with a resident for each entry such as "a: b, c", which is its name and its mail_to.
func ring(entries ...string) string {
	var yaml strings.Builder
	yaml.WriteString(noProse + "max_parallel: 9\njobs:\n")
	for _, entry := range entries {
		name, to, _ := strings.Cut(entry, ":")
		fmt.Fprintf(&yaml, "  %s: {mailbox: true, mail_to: [%s], dir: ., prompt: Answer.}\n", name, to)
	}
	return yaml.String()
}

func (r *rig) mailTroubles() []string {
	status, err := r.Status()
	require.NoError(r.t, err)
	var troubles []string
	for _, trouble := range status.Troubles {
		if strings.Contains(trouble, "mail") {
			troubles = append(troubles, trouble)
		}
	}
	return troubles
}

func TestASlowRingOfAnySizeIsStoppedWithOneAlert(t *testing.T) {
	for name, entries := range map[string][]string{
		"to itself": {"a: a"},
		"of five":   {"a: b", "b: c", "c: d", "d: e", "e: a"},
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, ring(entries...), func(t *testing.T, r *rig) {
				r.mail("a", "Begin")
				assert.Equal(t, mailbox.MaxReplies+1, r.playRounds(2*mailbox.MaxReplies, writeToAll))
				r.wait(mailbox.StallAfter + time.Minute)
				assert.Empty(t, r.starts())
				assert.Equal(t, []string{"alert.mail_chain"}, r.alerts())
			})
		})
	}
}

func TestARingThatFansOutIsStoppedWithOneAlert(t *testing.T) {
	withEngine(t, ring("a: b, c", "b: a, c", "c: a, b"), func(t *testing.T, r *rig) {
		r.mail("a", "Begin")
		r.playRounds(2*mailbox.MaxReplies, func(run *liveRun) {
			r.pace(slowHop)
			writeToAll(run)
		})
		assert.Empty(t, r.starts())
		assert.Equal(t, []string{"alert.mail_chain"}, r.alerts())
		assert.NotEmpty(t, r.mailTroubles())
	})
}

func TestARingIsCountedThroughChildrenFollowUpsAndRestarts(t *testing.T) {
	withEngine(t, ring("a: a"), func(t *testing.T, r *rig) {
		r.mail("a", "Begin")
		sent := 0
		for refused := false; !refused && sent <= mailbox.MaxReplies; {
			run := r.started("a")
			r.pace(slowHop)
			writer := run
			switch sent % 25 {
			case 1:
				writer = run.child(core.ChildCall{})
			case 2:
				run.use(core.ToolCall{FollowUp: &core.FollowUpCall{Prompt: "Write.", In: time.Second}})
				run.done("")
				r.wait(time.Second)
				run = r.started("a")
				writer = run
			case 3:
				r.restartAfter(0)
				run = r.started("a")
				writer = run
			}
			refused = writer.call(mailTo("a", "Again")).Failed
			if !refused {
				sent++
			}
			writer.done("")
			if writer != run {
				run.done("")
			}
		}
		assert.Equal(t, mailbox.MaxReplies, sent)
		assert.Empty(t, r.starts())
	})
}

func TestAStoppedChainKeepsItsMailIsShownAndGoesOnAtTheOwnersWord(t *testing.T) {
	withEngine(t, ring("a: b", "b: a"), func(t *testing.T, r *rig) {
		r.mail("a", "Begin")
		r.playRounds(mailbox.MaxReplies, writeToAll)
		last := r.started("a")
		refusal := last.call(mailTo("b", "The last word"))
		assert.True(t, refusal.Failed)
		assert.Contains(t, refusal.Text, "It is kept")
		last.done("")

		r.restartAfter(24 * time.Hour)
		r.wait(time.Minute)
		require.Empty(t, r.starts())
		require.Len(t, r.mailTroubles(), 1)
		assert.Contains(t, r.mailTroubles()[0], "/mail b TEXT")
		report, err := call(r, owner, api.GetReport, "")
		require.NoError(t, err)
		assert.Equal(t, 1, strings.Count(report.Text, "the exchange was stopped"), report.Text)

		r.mail("b", "Go on")
		assert.Empty(t, r.mailTroubles())
		run := r.started("b")
		assert.Equal(t, []string{"The last word", "Go on"}, textsOf(run.Brief.Mail))
		run.use(mailTo("a", "And you?"))
		run.done("")
		assert.Equal(t, 5, r.playRounds(5, writeToAll))
	})
}

func TestResidentsThatAPersonKeepsFeedingAreNeverStopped(t *testing.T) {
	withEngine(t, ring("a: b", "b: a"), func(t *testing.T, r *rig) {
		r.mail("a", "Begin")
		turns := 0
		assert.Equal(t, mailbox.MaxReplies+20, r.playRounds(mailbox.MaxReplies+20, func(run *liveRun) {
			if run.Job == "b" {
				// The owner's message starts a before b writes, so from then on their messages cross.
				if turns++; turns%30 == 0 {
					r.mail("a", fmt.Sprint("More ", turns))
					r.wait(0)
				}
			}
			writeToAll(run)
		}))
		assert.Empty(t, r.alerts())
	})
}

func TestRepliesThatAJobHasNotReadDoNotLengthenItsChain(t *testing.T) {
	withEngine(t, ring("lead: helper", "helper: lead"), func(t *testing.T, r *rig) {
		r.mail("lead", "Hand out the files.")
		lead := r.started("lead")
		for file := range mailbox.MaxHops {
			lead.use(mailTo("helper", fmt.Sprint("Check file ", file)))
			helper := r.started("helper")
			helper.use(mailTo("lead", "Checked."))
			helper.done("")
		}
		assert.Empty(t, r.alerts())
	})
}

func TestARingIsStoppedWhenItsJobsReadMailWithinOneRun(t *testing.T) {
	const jobs = "jobs:\n  a: {mail_to: [b], dir: ., prompt: Talk.}\n  b: {run: [./answer.sh]}\n"
	withEngine(t, noProse+jobs, func(t *testing.T, r *rig) {
		a := r.begin("a")
		var read []string
		for len(read) < mailbox.MaxHops && !a.call(mailTo("b", "And you?")).Failed {
			require.NoError(t, r.ReadMail(t.Context(), "b", collect(&read, 9)))
			_, err := r.SendMail(owner, core.Mail{From: "b", Job: "b", To: "a", Text: "And you?"})
			require.NoError(t, err)
			a.use(core.ToolCall{ReadMail: true})
		}
		assert.Len(t, read, mailbox.MaxHops/2)
		assert.Equal(t, []string{"alert.mail_ring"}, r.alerts())
	})
}

func TestAResidentThatASlotKeepsFeedingIsNeverStopped(t *testing.T) {
	const feeder = "  feeder: {schedule: '* * * * *', run: [veglia mail send --from ci a Check.]}\n"
	withEngine(t, ring("a: ci, feeder")+feeder, func(t *testing.T, r *rig) {
		service := &api.Service{Engine: r.Engine, Live: r.live, Mailbox: r.Engine}
		for range mailbox.MaxReplies/2 + 5 {
			r.wait(time.Minute)
			command := r.started("feeder")
			caller := api.Caller{Role: api.AsJobCommand, Job: "feeder"}
			_, err := api.SendMail.Call(t.Context(), service, caller, api.NewMail{From: "ci", To: "a", Text: "Check."})
			require.NoError(t, err)
			command.done("")
			run := r.started("a")
			run.use(mailTo("ci", "Checked."))
			run.use(mailTo("feeder", "Checked."))
			run.done("")
		}
		assert.Equal(t, []string{"alert.mail_stalled", "alert.mail_stalled"}, r.alerts(), "nobody reads the answers")
	})
}

func TestASlowRingOfOutsideAgentsIsStoppedAndADailyExchangeIsNot(t *testing.T) {
	const enough = mailbox.MaxReplies + 10
	for pace, want := range map[time.Duration]int{slowHop: mailbox.MaxReplies + 1, 24 * time.Hour: enough} {
		withEngine(t, noProse, func(t *testing.T, r *rig) {
			r.crash()
			var read []string
			for from, to := "home", "office"; len(read) < enough; from, to = to, from {
				r.pace(pace)
				_, err := r.SendMail(owner, core.Mail{From: from, To: to, Text: "And you?"})
				require.NoError(t, r.ReadMail(t.Context(), to, collect(&read, 9)))
				if err != nil {
					require.ErrorIs(t, err, core.Say("error.mail_chain"))
					break
				}
			}
			assert.Len(t, read, want)
		})
	}
}

func TestMailPastTheRateBoundIsKeptInOrderEvenFromAWorkerThatWasOffline(t *testing.T) {
	withEngine(t, noProse, func(t *testing.T, r *rig) {
		var read []string
		for range mailbox.MaxHops {
			_, err := r.SendMail(owner, core.Mail{From: "desk", To: "desk", Text: "Again"})
			require.NoError(t, err)
		}
		_, err := r.SendMail(owner, core.Mail{From: "desk", To: "desk", Text: "one"})
		require.ErrorIs(t, err, core.Say("error.mail_ring"))
		_, err = r.SendMail(owner, core.Mail{From: "desk", To: "desk", Text: "two", AcceptedOffline: true})
		require.NoError(t, err)
		require.NoError(t, r.ReadMail(t.Context(), "desk", collect(&read, mailbox.Batch)))
		require.Len(t, read, mailbox.MaxHops)

		r.mail("desk", "Go on")
		require.NoError(t, r.ReadMail(t.Context(), "desk", collect(&read, 9)))
		assert.Equal(t, []string{"one", "two", "Go on"}, read[mailbox.MaxHops:])
	})
}
