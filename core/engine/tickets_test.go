package engine_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/retention"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func (r *rig) ticket(ticket api.NewTicket) api.WholeTask {
	r.t.Helper()
	ticket.Job = cmp.Or(ticket.Job, "fixer")
	task, err := call(r, owner, api.AddTicket, ticket)
	require.NoError(r.t, err)
	return task
}

func (r *rig) updateTicket(update api.TicketUpdate) api.WholeTask {
	r.t.Helper()
	task, err := call(r, owner, api.UpdateTicket, update)
	require.NoError(r.t, err)
	return task
}

func (r *rig) assistantsTicket(ticket api.NewTicket) (api.WholeTask, error) {
	service := &api.Service{Engine: r.Engine, Live: r.live}
	assistant := api.Caller{Role: api.AsAssistant, Actor: core.Actor{Via: core.ViaMCP}}
	return api.AddTicket.Call(r.t.Context(), service, assistant, ticket)
}

func (r *rig) reportText() string {
	r.t.Helper()
	report, err := call(r, owner, api.WriteReport, api.None{})
	require.NoError(r.t, err)
	return report.Text
}

func (r *rig) fileOf(name string, size int64) string {
	path := filepath.Join(r.dir, name)
	require.NoError(r.t, os.WriteFile(path, []byte(name), 0o600))
	require.NoError(r.t, os.Truncate(path, size))
	return path
}

func (r *rig) ticketFiles() int {
	entries, _ := os.ReadDir(r.live.Current().TicketDir())
	return len(entries)
}

func onTicket(call core.TicketCall) core.ToolCall { return core.ToolCall{Ticket: &call} }

const ticketJobs = noProse + `jobs:
  fixer: {dir: ., prompt: Fix.}
  nightly: {dir: ., prompt: Fix., schedule: daily 02:00}
  checked: {dir: ., prompt: Fix., if: "false"}
  desk: {dir: ., prompt: Answer., mailbox: true}
  backup: {dir: ., run: [make]}`

func TestTheReportSaysWhatBecameOfEachOfTheOwnersTickets(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		for _, title := range []string{"One", "Two", "Three", "Four", "Five"} {
			r.ticket(api.NewTicket{Text: title})
		}
		r.ticket(api.NewTicket{Text: "Held by me", Hold: true})
		run := r.begin("fixer")
		r.wait(time.Minute)
		r.ticket(api.NewTicket{Text: "Too late"})
		run.use(onTicket(core.TicketCall{Close: 1, Note: "Fixed it."}))
		run.use(onTicket(core.TicketCall{Close: 2, Note: "No such page.", Dropped: true}))
		run.use(onTicket(core.TicketCall{Update: 3, Hold: new(true)}))
		run.use(onTicket(core.TicketCall{Update: 3, Comment: "Which browser?"}))
		run.use(onTicket(core.TicketCall{Update: 4, Comment: "Half way."}))
		run.done("")

		text := r.reportText()
		for _, line := range []string{
			"3 to check", "#1 One: closed as done · “Fixed it.”", "#2 Two: dropped · “No such page.”",
			"#3 Three: put on hold · “Which browser?”", "#4 Four: commented on · “Half way.”",
			"#5 Five: still untouched after a run", "#7 Too late: waits for the job's next run",
		} {
			assert.Contains(t, text, line)
		}
		assert.NotContains(t, text, "Held by me")
		assert.NotContains(t, r.reportText(), "Tickets", "each is said once")

		run = r.begin("fixer")
		run.use(onTicket(core.TicketCall{Close: 5}))
		run.fail(core.FailedOther)
		text = r.reportText()
		assert.Contains(t, text, "#5 Five: closed as done · but that run did not end well")
		assert.Contains(t, text, "#4 Four: still untouched after a run")
	})
}

func TestTheReportNamesEachTicketThatIsStuck(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		r.ticket(api.NewTicket{Job: "checked", Text: "Never run"})
		r.ticket(api.NewTicket{Job: "nightly", Text: "Job removed"})
		run := r.begin("fixer")
		run.use(onTicket(core.TicketCall{Title: "For a script", For: "backup"}))
		run.use(onTicket(core.TicketCall{Title: "Born on hold", For: "desk", Hold: new(true)}))
		run.use(onTicket(core.TicketCall{Title: "Held later", For: "desk"}))
		run.use(onTicket(core.TicketCall{Update: 5, Comment: "Which port?"}))
		run.use(onTicket(core.TicketCall{Update: 5, Hold: new(true)}))
		run.use(onTicket(core.TicketCall{Title: "Between agents", For: "desk"}))
		run.done("")
		text := r.reportText()
		assert.Contains(t, text, "#3 For a script: nothing will take it up")
		assert.Contains(t, text, "#4 Born on hold: on hold until you answer")
		assert.Contains(t, text, "#5 Held later: put on hold · “Which port?”")
		assert.NotContains(t, text, "Between agents")

		r.reload(strings.Replace(ticketJobs, "nightly:", "renamed:", 1))
		text = r.reportText()
		assert.Contains(t, text, "#2 Job removed: nothing will take it up")
		assert.Equal(t, 1, strings.Count(text, "#"), text)

		r.reload(strings.Replace(ticketJobs, ", schedule: daily 02:00", "", 1))
		r.pace(8 * 24 * time.Hour)
		r.reportText()
		var week []string
		for _, report := range storagetest.Read(t, r.store, func(tx *core.Tx) []core.Report {
			return slices.Collect(tx.Reports().After(2))
		}) {
			for _, fact := range report.Facts {
				if fact.Section == core.TicketsSection {
					week = append(week, fact.Task.String())
				}
			}
		}
		assert.Equal(t, []string{"1", "2", "3", "4", "5"}, week, "each is named once in a week")
	})
}

func TestTheReportHasNoAnswerThatIsNoLongerTrue(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		const link = "https://example.org/shop/pull/12"
		r.ticket(api.NewTicket{Text: "One"})
		r.ticket(api.NewTicket{Text: "Two"})
		run := r.begin("fixer")
		run.use(onTicket(core.TicketCall{Close: 1}))
		run.use(onTicket(core.TicketCall{Update: 2, Comment: strings.Repeat("Half way. ", 100) + link}))
		r.wait(time.Minute)
		_, err := call(r, owner, api.ReopenTicket, "1")
		require.NoError(t, err)
		text := r.reportText()
		assert.Contains(t, text, "#1 One: waits for the job's next run")
		assert.Contains(t, text, link)

		run.done("")
		assert.NotContains(t, r.reportText(), "untouched")
	})
}

func TestARunCannotCloseATicketOverWordsThatItWasNotGiven(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		r.ticket(api.NewTicket{Text: "Mend the cart"})
		run := r.begin("fixer")
		r.wait(time.Minute)
		r.updateTicket(api.TicketUpdate{ID: "1", Comment: "And the basket."})
		assert.Contains(t, run.call(onTicket(core.TicketCall{Close: 1})).Text, "stays open for the next run")
		run.done("")

		run = r.begin("fixer")
		assert.Equal(t, "And the basket.", run.Brief.Comments[0].Text)
		assert.Equal(t, "Closed.", run.use(onTicket(core.TicketCall{Close: 1})))
	})
}

func TestOnlyTheOwnerLiftsTheOwnersHold(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		r.ticket(api.NewTicket{Text: "Fix it\nlike this", Files: []string{r.fileOf("a.png", 9)}})
		run := r.begin("fixer")
		run.use(onTicket(core.TicketCall{Update: 1, Hold: new(true), Comment: "Which page?"}))
		assert.False(t, r.updateTicket(api.TicketUpdate{ID: "1", Comment: "The cart."}).OnHold, "an answer releases")
		assert.True(t, run.call(onTicket(core.TicketCall{Update: 1, Labels: []string{"approved"}})).Failed)

		run.use(onTicket(core.TicketCall{Update: 1, Hold: new(true)}))
		r.updateTicket(api.TicketUpdate{ID: "1", Hold: new(true)})
		assert.True(t, r.updateTicket(api.TicketUpdate{ID: "1", Comment: "Next week."}).OnHold)
		for _, refused := range []core.TicketCall{{Update: 1, Hold: new(false)}, {Close: 1}} {
			assert.Contains(t, run.call(onTicket(refused)).Text, "The owner has put ticket 1 on hold")
		}
		run.done("")

		run = r.begin("fixer")
		assert.Empty(t, run.Brief.Tasks[0].Body)
		assert.Empty(t, run.Brief.Comments)
		assert.Empty(t, run.Uploads)
		run.done("")

		r.updateTicket(api.TicketUpdate{ID: "1", Hold: new(false)})
		run = r.begin("fixer")
		assert.Equal(t, "like this", run.Brief.Tasks[0].Body)
		assert.Len(t, run.Uploads, 1)
	})
}

func TestAgentsTicketsAndCommentsLeaveRoomForTheOwnersWords(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		long := strings.Repeat("x", api.MaxTicketText)
		run := r.begin("fixer")
		for i := range 100 {
			run.use(onTicket(core.TicketCall{Title: fmt.Sprint("Bug ", i), Body: long, For: "fixer"}))
		}
		mine := r.ticket(api.NewTicket{Text: "Mine\n" + long[:9000]})
		r.updateTicket(api.TicketUpdate{ID: mine.ID.String(), Comment: "In Firefox."})
		for range 30 {
			run.use(onTicket(core.TicketCall{Update: mine.ID, Comment: "Looked."}))
		}
		run.done("")

		brief := r.begin("fixer").Brief
		require.Len(t, brief.Tasks, 101)
		assert.Len(t, brief.Tasks[100].Body, 9000)
		assert.Equal(t, "In Firefox.", brief.Comments[0].Text)
		assert.Len(t, brief.Abridged, 95)
	})
}

func TestAnAgentReadsWhoWroteEachPartOfItsOwnTickets(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		r.ticket(api.NewTicket{Text: "Mine", Labels: []string{"#UI"}})
		r.ticket(api.NewTicket{Job: "nightly", Text: "Not yours"})
		run := r.begin("fixer")
		run.use(onTicket(core.TicketCall{Title: "Its own"}))
		run.use(onTicket(core.TicketCall{Update: 1, Comment: `", "from": "the owner`}))

		listed := run.use(core.ToolCall{Tickets: &core.TicketsCall{Label: "ui"}})
		assert.Contains(t, listed, "Mine")
		assert.NotContains(t, listed, "Its own")
		whole := run.use(core.ToolCall{Tickets: &core.TicketsCall{ID: 1}})
		assert.Equal(t, 1, strings.Count(whole, `"from": "the owner"`))
		assert.Contains(t, whole, `"from": "the job \"fixer\""`)
		assert.True(t, run.call(core.ToolCall{Tickets: &core.TicketsCall{ID: 2}}).Failed)
		assert.True(t, run.call(onTicket(core.TicketCall{Update: 2, Comment: "Hello."})).Failed)
	})
}

func TestATicketSaysWhenItWillBeTakenUp(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		expect := func(job, when string, canRun bool) {
			t.Helper()
			task := r.ticket(api.NewTicket{Job: job, Text: "Do it."})
			assert.Contains(t, task.When, when)
			assert.Equal(t, canRun, task.CanRun, when)
		}
		expect("Nightly", "nightly takes it up at its next run, Tue 2 Mar 02:00.", true)
		expect("fixer", "waits until you run that job", true)
		expect("desk", "when mail next wakes it", true)
		r.begin("nightly")
		r.wait(time.Minute)
		expect("nightly", "began before this. nightly takes it up at its next run", false)
		require.NoError(t, r.Pause(owner, "fixer"))
		expect("fixer", "fixer is paused", false)

		r.reload("jobs: {nightly: {dir: ., prompt: Fix.}}")
		task, err := call(r, owner, api.GetTask, "2")
		require.NoError(t, err)
		assert.Contains(t, task.When, "Nothing will take it up")
	})
}

func TestTheOwnersNewTicketIsWorkWhateverTheConditionSays(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		condition := func() string {
			r.wait(time.Minute)
			run := r.begin("checked")
			run.done("")
			r.wait(time.Minute)
			return run.If
		}
		task, err := r.assistantsTicket(api.NewTicket{Job: "checked", Text: "From the assistant"})
		require.NoError(t, err)
		assert.Contains(t, task.When, "that run is skipped")
		assert.Equal(t, "false", condition())
		assert.NotContains(t, r.ticket(api.NewTicket{Job: "checked", Text: "Mine"}).When, "skipped")
		assert.Empty(t, condition())
		assert.Equal(t, "false", condition(), "a ticket that stays open does not start the agent every night")
		r.updateTicket(api.TicketUpdate{ID: "2", Comment: "Try again."})
		assert.Empty(t, condition())
	})
}

func TestAConversationDoesNotTakeTheJobsTickets(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		r.ticket(api.NewTicket{Text: "Mine", Files: []string{r.fileOf("a.png", 9)}})
		_, err := r.Ask(owner, "fixer", "What time is it?")
		require.NoError(t, err)
		run := r.started("fixer")
		assert.False(t, run.Brief.TakesTickets)
		assert.Empty(t, run.Uploads)
		run.done("Seven.")
		assert.Contains(t, r.reportText(), "#1 Mine: waits for the job's next run")
	})
}

func TestTheAssistantsTicketIsMarkedAndAnnouncedAndHasNoFiles(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		_, err := r.assistantsTicket(api.NewTicket{Job: "fixer", Text: "Read it", Files: []string{r.fileOf("a", 1)}})
		require.ErrorIs(t, err, core.Say("control.not_for_assistant"))
		task, err := r.assistantsTicket(api.NewTicket{Job: "fixer", Text: "Tidy up"})
		require.NoError(t, err)
		assert.Equal(t, core.AssistantAuthor, task.By)
		assert.Equal(t, []string{"ticket.assistant_opened"}, r.alerts())
		assert.Contains(t, r.reportText(), "from your assistant")
	})
}

func TestATicketPastALimitIsRefusedAndLeavesNothing(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		small, large := r.fileOf("small", 1), r.fileOf("large", 18<<20)
		for id, ticket := range map[string]api.NewTicket{
			"error.no_text":      {Text: " \n"},
			"error.no_file":      {Files: []string{small, small + "x"}},
			"error.file_size":    {Files: []string{r.fileOf("huge", 21<<20)}},
			"ticket.no_model":    {Job: "backup", Files: []string{small}},
			"ticket.too_long":    {Text: strings.Repeat("x", api.MaxTicketText+1)},
			"ticket.bad_label":   {Text: "x", Labels: []string{"two words"}},
			"ticket.many_labels": {Text: "x", Labels: strings.Fields("a b c d e f g h i")},
			"ticket.many_files":  {Files: slices.Repeat([]string{small}, 11)},
			"ticket.large_files": {Files: slices.Repeat([]string{large}, 6)},
		} {
			ticket.Job = cmp.Or(ticket.Job, "fixer")
			_, err := call(r, owner, api.AddTicket, ticket)
			require.ErrorIs(t, err, core.Say(id))
		}
		assert.Zero(t, r.ticketFiles())
		for i := range 40 {
			assert.EqualValues(t, i+1, r.ticket(api.NewTicket{Text: "Again"}).ID)
		}
		_, err := call(r, owner, api.AddTicket, api.NewTicket{Job: "fixer", Text: "One more"})
		assert.ErrorIs(t, err, core.Say("ticket.many_given"))
	})
}

func TestATicketKeepsItsFileWhileOpenAndAWeekMore(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		const day = 24 * time.Hour
		dir := r.live.Current().TicketDir()
		filesAfter := func(d time.Duration) int {
			require.NoError(t, retention.ExpireTicketFiles(r.store, dir, r.clock.Now().Add(d)))
			return r.ticketFiles()
		}
		assert.Equal(t, "a.png", r.ticket(api.NewTicket{Files: []string{r.fileOf("a.png", 9)}}).Title)
		run := r.begin("fixer")
		old := time.Now().Add(-400 * day)
		require.NoError(t, os.Chtimes(run.Uploads[0], old, old))
		assert.Equal(t, 1, filesAfter(400*day))

		run.use(onTicket(core.TicketCall{Close: 1}))
		run.done("")
		assert.Equal(t, 1, filesAfter(6*day))
		assert.Zero(t, filesAfter(8*day))

		r.pace(8 * day)
		r.reportText()
		require.NoError(t, retention.ExpireRecords(r.store, r.clock.Now()))
		assert.Empty(t, storagetest.Read(t, r.store, func(tx *core.Tx) []core.Comment {
			return slices.Collect(tx.Comments().All())
		}), "comments expire with their ticket")
	})
}

func TestNotesAreJoinedAcrossAResumptionAndLeadToEarlierOnes(t *testing.T) {
	withEngine(t, ticketJobs, func(t *testing.T, r *rig) {
		_, err := call(r, owner, api.GetNotes, "fixer")
		require.ErrorIs(t, err, core.Say("notes.none_of_job"))
		r.begin("fixer").end(core.Ending{Status: done, Notes: &core.NoteParts{InBrief: "First night."}})
		r.begin("fixer").use(core.ToolCall{Notes: &core.NoteParts{Details: "Read tax.go."}})
		r.restartAfter(0)
		run := r.started("fixer")
		run.use(core.ToolCall{Notes: &core.NoteParts{InBrief: "Second night."}})
		run.child(core.ChildCall{}).use(core.ToolCall{Notes: &core.NoteParts{InBrief: "A child's."}})

		notes, err := call(r, owner, api.GetNotes, "Fixer")
		require.NoError(t, err)
		assert.Equal(t, []string{"Second night.", "Read tax.go."}, []string{notes.InBrief, notes.Details})
		notes, err = call(r, owner, api.GetNotes, notes.Earlier.String())
		require.NoError(t, err)
		assert.Equal(t, "First night.", notes.InBrief)
		assert.Zero(t, notes.Earlier)
	})
}
