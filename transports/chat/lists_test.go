package chat_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
)

func TestRunsPageInPlace(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.write(func(tx *core.Tx) {
			for i := range 16 {
				tx.AddRun(core.Run{Job: []string{"fixer", "writer"}[i%2], Status: core.RunDone, Created: n.clock.Now()})
			}
		})
		first := n.say("/runs fixer", "page 1", "#15 fixer")
		n.tap(first, "Next")
		second := n.WaitEdit(first, "page 2")
		assert.Equal(t, []string{"#3", "#1", "‹ Previous"}, second.Labels())
		n.tap(second, "Previous")
		n.WaitEdit(second, "page 1", "#15 fixer")
	})
}

func TestAJobCanBeRunFromTheList(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.tap(n.say("/jobs", "fixer · 2099-03-01 02:00", "next: Sun 1 Mar 02:00", "writer · on request"), "writer")
		assert.Contains(t, n.agent().work.Prompt, "Write the docs.")
	})
}

// Discord's limit is the lowest, and its escapes can double a text.
func TestEveryPageFitsOneMessageWhateverItHolds(t *testing.T) {
	t.Parallel()
	name := func(i int) string { return strings.Repeat("x_", 19) + fmt.Sprint(10+i) }
	yaml, long := "language: fr\njobs:\n", strings.Repeat("*_`~|", 400)
	for i := range 20 {
		yaml += fmt.Sprintf("  %s: {dir: app, prompt: Work., schedule: \"2099-03-01 02:00\"}\n", name(i))
	}
	n := prepare(t, yaml, discordtest.New(t)).start()
	n.write(func(tx *core.Tx) {
		for i := range 30 {
			at, job := n.clock.Now().AddDate(0, 0, -i-1), name(i%20)
			cost := core.Cost{Dollars: 1234.5, Estimated: true, Unpriced: 1234567}
			tx.AddRun(core.Run{
				Job: job, Name: long, Host: long, Status: core.RunLimited, Summary: "`` " + long + " ``", Cost: cost,
				Started: at, Ended: at.Add(100 * time.Minute),
			})
			tx.AddTask(core.Task{Kind: core.TicketTask, Job: job, For: job, Title: long, Opened: at})
			tx.AddGrant(core.Grant{
				Job: job, At: at, By: core.Actor{Name: long, Via: "discord"},
				Scope: core.GrantScope{Tool: "Bash", Exact: long, Dir: long},
			})
			for j := range 8 {
				tx.Charge(core.LedgerEntry{At: at, Job: name(j), Cost: cost})
			}
		}
	})
	for command, title := range map[string]string{
		"/jobs": "Missions", "/runs": "Exécutions", "/tasks": "Tâches", "/grants": "Autorisations", "/cost": "Coût",
	} {
		first := n.say(command, title, "page 1")
		require.Contains(t, first.Labels(), "Suivant ›", n.Transcript())
		n.tap(first, "Suivant")
		n.WaitEdit(first, title, "page 2")
	}
}

func TestCostIsShownByDayAndJob(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	n.say("/cost", "Nothing has been spent")
	n.write(func(tx *core.Tx) {
		at := time.Date(2027, time.March, 1, 3, 0, 0, 0, time.UTC)
		tx.Charge(core.LedgerEntry{At: at, Job: "fixer", Cost: core.Cost{Dollars: 1.5}})
		tx.Charge(core.LedgerEntry{At: at, Job: "writer", Cost: core.Cost{Dollars: 2}})
	})
	n.say("/cost", "Mon 1 Mar · $3.50 · 2 runs\n   writer · $2.00\n   fixer · $1.50")
	n.say("/cost fixer", "Mon 1 Mar · $1.50 · 1 run")
}

func TestDecisionsAndTasksAreSettledByButton(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.write(func(tx *core.Tx) {
			tx.AddTask(core.Task{
				Kind: core.DecisionTask, Job: "fixer", Title: "Drop the old API?", Opened: n.clock.Now(),
			})
			tx.AddTask(core.Task{
				Kind: core.TicketTask, Job: "writer", Title: "Renew the domain", Opened: n.clock.Now(),
			})
		})
		list := n.say("/tasks", "Drop the old API?", "Renew the domain")
		n.tap(list, "Close · #2")
		list = n.WaitEdit(list, "Drop the old API?")
		assert.NotContains(t, list.Text, "Renew")

		n.tap(list, "No · #1")
		n.owner.Tap(n.Next("No. fixer will read it"), "Add a reason")
		n.owner.Fill("two customers use it")
		n.Next("will read your reason")
		assert.Contains(t, n.run("fixer").work.Prompt, "two customers use it")
	})
}

func TestALongDecisionIsShownWholeBeforeItCanBeAnswered(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	n.write(func(tx *core.Tx) {
		title := strings.Repeat("It is old. ", 40) + "Drop it?"
		tx.AddTask(core.Task{Kind: core.DecisionTask, Job: "fixer", Title: title})
	})
	list := n.say("/tasks", "It is old.")
	assert.Equal(t, []string{"Read all · #1"}, list.Labels())
	n.tap(list, "Read all")
	n.tap(n.Next("Drop it?"), "Yes")
	n.Next("Yes. fixer will read it")
}

func TestTheReportIsOnTopOfTodayAndEarlierOnesCanBeRead(t *testing.T) {
	inEveryChat(t, twoJobs, func(_ *testing.T, n *night) {
		n.say("/diary", "The diary is empty")
		n.run("fixer").fails("the tests are red")
		n.Next("fixer · failed")
		n.tap(n.say("/report", "no report yet"), "Write one now")
		n.Next("Failed", "the tests are red")

		n.schedule("writer").wants("make docs")
		n.Next("make docs")
		today := n.say("/today", "the tests are red", "Waiting for you\nwriter · Bash: make docs",
			"#2 writer · waiting", "Due next\nfixer")
		n.tap(today, "Show requests")
		n.Next("wants to run", "make docs")

		n.say("/report now", "make docs")
		n.tap(n.say("/report", "make docs"), "‹")
		n.Next("the tests are red")
		n.say("/diary", "Morning report: 1 run")
	})
}

func TestSettingsChangeByButtonOrWordsAndShowWhatTheyOverride(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		panel := n.say("/settings", "Quiet hours · none")
		assert.NotContains(t, panel.Text, "changed here")
		n.tap(panel, "Quiet hours")
		panel = n.WaitEdit(panel, "Jobs go on in quiet hours")
		n.tap(panel, "23:00–07:00")
		panel = n.WaitEdit(panel, "Quiet hours · 23:00–07:00\n   changed here; the config file says none")
		n.tap(panel, "Pause")
		panel = n.WaitEdit(panel, "Paused since")
		n.tap(panel, "Report time")
		n.owner.Tap(n.WaitEdit(panel, "Report time"), "Type it")
		n.owner.Fill("7:45")
		n.Next("Report time · 07:45")

		n.say("/quiet 10 pm to 6:30 am", "22:00–06:30")
		n.say("/quiet soon", "22:00")
		n.say("/settings language klingon", "en, it, fr")
		n.tap(n.say("/settings language Italiano", "Impostazioni", "Ore di silenzio · 22:00–06:30"), "Come nel file")
		overrides := storagetest.Read(t, n.store, func(tx *core.Tx) core.Overrides { return tx.Overrides().Get() })
		assert.Equal(t, core.Overrides{}, overrides)
	})
}

func TestEveryCommandIsInTheMenuAndAnswersInEveryLanguage(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	rawID := `\b(chat|card|menu|list|empty|setting|takes|button|error)\.[a-z]|<no value>`
	for language, help := range map[string]string{
		"en": "This list of commands", "it": "L'elenco dei comandi", "fr": "La liste des",
	} {
		n.say("/settings language "+language, "")
		menu := server.WaitMenu(help)
		assert.Subset(t, slices.Collect(maps.Keys(menu)), []string{"today", "stopall", "help"})
		assert.LessOrEqual(t, len(menu), 100, "neither Telegram nor Discord takes a longer menu")
		for name := range menu {
			assert.NotRegexp(t, rawID, n.say("/"+name, "").Text)
			// /approve and /deny answer twice, so a marker ends each exchange.
			n.say("/zzzzzzzz", "zzzzzzzz")
		}
	}
}

func TestDiscordCompletesJobNamesForOwnersOnly(t *testing.T) {
	t.Parallel()
	server := discordtest.New(t)
	n := prepare(t, twoJobs, server).start()
	server.WaitMenu("Run a job now")
	assert.Equal(t, []string{"writer"}, server.User(n.owner.ID()).Complete("run", "WR"))
	assert.Equal(t, []string{"fixer", "writer"}, server.User(n.owner.ID()).Complete("ask", "er"))
	assert.Empty(t, server.User(server.Stranger().ID()).Complete("run", ""))
}

func TestTheListOfJobsSaysWhenARunIsBeingStopped(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	fixer, gone := n.schedule("fixer"), make(chan struct{})
	defer close(gone)
	fixer.closeWaitsFor.Store(&gone)
	assert.Contains(t, n.say("/jobs", "fixer ·").Text, "running")

	n.owner.Type("/stop fixer")
	receive(t, fixer.ctx.Done())
	assert.Contains(t, n.say("/jobs", "fixer ·").Text, "stopping")
}
