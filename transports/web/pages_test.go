package web_test

import (
	"bufio"
	"context"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	changes "github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/web"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

func ordinary(t *testing.T) (*site, lastNight, *visitor) {
	t.Parallel()
	s := newSite(t, listening+fiveJobs)
	return s, s.writeNight(), s.logIn()
}

var (
	links      = regexp.MustCompile(`href="([/?][^"#]*)`)
	messageIDs = regexp.MustCompile(`\b(web|button|chat|card|task|edit|job)\.[a-z_]+\b`)
)

func TestEveryScreenIsDrawnInEveryLanguageAndEveryLinkLeadsSomewhere(t *testing.T) {
	for name, language := range map[string]string{"empty": "fr", "ordinary": "it"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, paths := states[name](t, language)
			v, followed := s.logIn(), map[string]bool{}
			for _, path := range paths {
				page := v.page(path)
				assert.Contains(t, page.body, `<html lang="`+language+`">`)
				assert.Empty(t, messageIDs.FindAllString(page.text(), -1), path)
				assert.NotRegexp(t, `style="|<style|<script>| on[a-z]+="|ZgotmplZ`, page.body, path)
				for _, match := range links.FindAllStringSubmatch(page.body, -1) {
					link := strings.ReplaceAll(match[1], "&amp;", "&")
					if link[0] == '?' {
						link = path + link
					}
					// One link of each form is enough.
					if form := regexp.MustCompile(`\d+`).ReplaceAllString(link, ""); !followed[form] {
						followed[form] = true
						v.page(link)
					}
				}
			}
		})
	}
}

func TestCrowdedScreensStayLight(t *testing.T) {
	t.Parallel()
	s, paths := crowded(t, "en", 0)
	v := s.logIn()
	today := v.page("/")
	weight := len(today.body)
	for _, asset := range regexp.MustCompile(`"(/assets/[^"]*)"`).FindAllStringSubmatch(today.body, -1) {
		weight += len(v.page(html.UnescapeString(asset[1])).body)
	}
	assert.Less(t, weight, 100_000)
	assert.Contains(t, today.text(), "All 14 requests")
	assert.Equal(t, 2, strings.Count(today.body, ">Allow<"), "a question has no Allow, nor has a request that is cut")

	lines := 0
	for path := paths["change"]; path != ""; {
		page := v.page(path)
		assert.Less(t, len(page.body), 250_000)
		lines, path = lines+strings.Count(page.body, `<tr class="added"`), ""
		if next := regexp.MustCompile(`rel="next" href="([^"#]*)`).FindStringSubmatch(page.body); next != nil {
			path = paths["change"] + html.UnescapeString(next[1])
		}
	}
	assert.Equal(t, 20_001, lines)
	assert.Less(t, len(v.page(paths["run"]).body), 250_000)
	assert.Contains(t, v.page(paths["run"]+"?end").text(), "Earlier")
}

func TestAgentsTextStaysTextAndSecretsAreMasked(t *testing.T) {
	t.Parallel()
	const secret = "123:dummy-token-for-tests"
	const hostile = "<img src=x>\"'\u202e [tap](https://lure.example.org) " + secret + " [b](javascript:x)"
	s := newSite(t, listening+withOwner+fiveJobs)
	var run core.Run
	var request core.Request
	s.write(func(tx *core.Tx) {
		run = addRun(tx, core.Run{
			Job: "fixer", Name: hostile, Model: hostile, Status: core.RunFailed, Summary: hostile, Started: at("01:00"),
			Ended: at("02:00"), Reason: core.Say("runner.failure_quoted").With("Detail", hostile),
		})
		change := s.addChange(tx, run, hostile, patchOf("<b>\u202e.js", "", "// "+hostile+"\n"),
			patchOf("b", "", "b\n"))
		change.Verification, change.Note = &core.Verification{Failing: hostile}, hostile
		tx.Changes().Put(change)
		tx.Notes().Put(core.Notes{Run: run.ID, Job: "fixer",
			NoteParts: core.NoteParts{InBrief: "test http://127.0.0.1:3000/ " + hostile}})
		tx.AddTask(core.Task{Kind: core.DecisionTask, Job: "fixer", Title: hostile})
		tx.AddGrant(core.Grant{Job: "fixer", Scope: core.GrantScope{Rule: hostile}, By: core.Actor{Name: hostile}})
		live := addRun(tx, core.Run{Job: "docs", Status: core.RunWaiting, Started: at("07:00"), Activity: hostile})
		request = addRequest(tx, live, core.Action{Tool: hostile, Command: hostile, Dir: hostile, Diff: "+" + hostile})
		addRequest(tx, live,
			core.Action{Questions: []core.Question{{Text: hostile, Options: []core.Option{{Label: hostile}}}}})
	})
	s.writeLog(run.ID, "01:00:00|says|"+hostile, "01:00:01|allow|"+hostile, "01:00:02|output|"+hostile)
	s.writeReport(at("07:30"))
	v, id := s.logIn(), run.ID.String()
	report, err := screens.ReportFile(t.Context(), s.api, s.clock, "1")
	require.NoError(t, err)
	bodies := map[string]string{"the report's file": string(report.Data)}
	for _, path := range []string{
		"/", "/requests/" + string(request.ID), "/tasks", "/changes", "/changes/" + id, "/changes/" + id + "/file",
		"/runs",
		"/runs/" + id, "/search?q=test", "/reports/1", "/jobs/fixer", "/settings",
	} {
		bodies[path] = v.page(path).body
	}
	for name, body := range bodies {
		assert.Contains(t, body, "&lt;img", name)
		for _, unsafe := range []string{"<img", "\u202e", secret, ">tap</a>", `href="java`, `href="http://`} {
			assert.False(t, strings.Contains(body, unsafe), "%s has %q", name, unsafe)
		}
	}
}

func TestFormsWorkWithNoScriptAndAreInTheJournal(t *testing.T) {
	s, night, v := ordinary(t)
	action, allow := v.form("/", ">Allow<")
	denied := v.submit("/", "because:", "text", "Not that label.")
	assert.Contains(t, denied.text(), "Denied by owner (web page)")
	request := storagetest.Read(t, s.store, func(tx *core.Tx) core.Request {
		request, _ := tx.Requests().Get(night.request.ID)
		return request
	})
	assert.Equal(t, "Not that label.", request.Note)
	late := v.do(http.MethodPost, action, allow)
	assert.Equal(t, http.StatusUnprocessableEntity, late.status)
	assert.Contains(t, late.text(), "Already settled, so nothing changed")

	assert.Contains(t, v.press("/", "Yes").text(), "fixer will read it")
	v.press("/settings", "Revoke")
	assert.Empty(t, apitest.Call(t, s.api, api.ListGrants, api.Listing{}))
	assert.Contains(t, v.submit("/jobs/fixer", "/grants", "text", "Bash(make:*)").text(),
		"may now do this without asking")
	mistyped := v.submit("/settings", `value="quiet"`, "value", "22 till late")
	assert.Equal(t, http.StatusUnprocessableEntity, mistyped.status)
	assert.Contains(t, mistyped.body, ">22 till late</textarea>", "what was typed is given back")
	assert.Contains(t, v.submit("/settings", `value="language"`, "value", "it").text(), "Impostazioni")

	journal := apitest.Call(t, s.api, api.ListJournal, api.JournalListing{ByOwners: true})
	var actors []string
	for _, event := range journal[:5] {
		actors = append(actors, event.By.Name+" "+event.By.Via)
	}
	assert.Equal(t, slices.Repeat([]string{"owner web"}, 5), actors)
}

func TestAQuestionTakesOptionsAndWords(t *testing.T) {
	s, night, v := ordinary(t)
	var question core.Request
	s.write(func(tx *core.Tx) { question = addRequest(tx, night.triage, crowdedActions[1]) })
	assert.Contains(t, v.submit("/", "answer:").text(), "Choose an option")
	v.submit("/", "answer:", "option", "1", "option", "0", "option", "9", "text", "cash")
	assert.Equal(t, []string{"Cards, Bank transfer, cash"},
		apitest.Call(t, s.api, api.GetRequest, string(question.ID)).Choices)
}

func TestCommentsAreGatheredIntoOneRequestForChanges(t *testing.T) {
	s, night, v := ordinary(t)
	path := "/changes/" + night.change.ID.String()
	comment := func(line, text string) answer { return v.submit(path, "/comments", "line", line, "text", text) }
	assert.Contains(t, comment("99", "Lost?").text(), "does not show that line")
	assert.Contains(t, comment("5", strings.Repeat("x", 1501)).text(), "at most 1,500 characters")
	comment("3", "Never mind.")
	v.press(path, "Remove")
	comment("5", "Default to one.")
	assert.Contains(t, comment("-6", "Why\r\nnot this?").text(), "2 comments wait")

	v.submit(path, "revise:", "text", "Nearly.")
	assert.Equal(t, `Nearly.

In "src/cart.js", line 5:
> const sum = items.reduce((sum, item) => sum + item.price * item.quantity, 0);
Default to one.

In "src/cart.js", removed line 6:
> if (!coupon) {
Why
not this?`, storagetest.Read(t, s.store, func(tx *core.Tx) string {
		queued, _ := core.First(tx.Runs().In(core.QueuedRuns))
		return queued.Params.Prompt
	}))
	assert.Empty(t, apitest.Call(t, s.api, api.ListComments, api.ChangeRef{ID: night.change.ID.String()}))

	keys := storagetest.StoredKeys(t, `{"change": 1, "last": 2, "comments": [
		{"number": 2, "revision": "r", "path": "p", "line": 3, "removed": true, "quote": "q", "text": "t"}
	]}`, func(tx *core.Tx, review changes.Review) { changes.Reviews(tx).Put(review) })
	assert.Equal(t, []string{"review/" + core.NumberKey(core.ChangeID(1))}, keys)
}

func TestAButtonActsOnlyOnTheRevisionThatWasShown(t *testing.T) {
	s, night, v := ordinary(t)
	path := "/changes/" + night.change.ID.String()
	action, merge := v.form(path, ">Merge<")
	s.write(func(tx *core.Tx) { s.addChange(tx, night.fixer, "Another", patchOf("other.js", "", "unread\n")) })

	assert.Equal(t, http.StatusUnprocessableEntity, v.do(http.MethodPost, action, merge).status)
	merge.Set("press", "merge:"+night.change.ID.String()+":")
	assert.Equal(t, http.StatusUnprocessableEntity, v.do(http.MethodPost, action, merge).status)
	assert.False(t, apitest.Call(t, s.api, api.GetChange, api.ChangeRef{}).Busy)

	refreshed := v.get(path+"?revision="+night.change.Revision.Tip(), "Veglia-Script", "1")
	assert.Contains(t, refreshed.text(), "has been revised since you opened it")
	assert.NotContains(t, refreshed.body, "<form")
	assert.Contains(t, v.press(path, "Merge").text(), "being merged")
}

func TestTheStreamFollowsCommitsAndEndsWithItsLogin(t *testing.T) {
	s, _, v := ordinary(t)
	address := regexp.MustCompile(`data-events="([^"]*)"`).FindStringSubmatch(v.page("/").body)[1]
	apitest.Call(t, s.api, api.Pause, "")
	response, err := v.Get(v.base + address)
	require.NoError(t, err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	hasEvent := func() bool {
		for lines.Scan() {
			if lines.Text() == "data: changed" {
				return true
			}
		}
		return false
	}
	began := time.Now()
	assert.True(t, hasEvent(), "for the commit between the page and its stream")
	apitest.Call(t, s.api, api.Resume, "")
	assert.True(t, hasEvent())
	apitest.Call(t, s.api, api.EndLogin, api.AllLogins)
	for hasEvent() && time.Since(began) < 30*time.Second {
		continue
	}
	assert.Less(t, time.Since(began), 30*time.Second, "the event that breaks a long silence would pass for any")
}

type notifierFunc func(core.Notification)

func (f notifierFunc) Notify(_ context.Context, notification core.Notification) error {
	f(notification)
	return nil
}

func TestAFileNeedsNothingButItself(t *testing.T) {
	s, night, v := ordinary(t)
	var files []core.File
	notifier := web.WithReportFile(notifierFunc(func(sent core.Notification) { files = sent.Files }), s.api, s.clock,
		s.troubles)
	require.NoError(t, notifier.Notify(t.Context(), core.Notification{Kind: core.ReportNotice, Report: 1, HTML: "<p>"}))
	require.Len(t, files, 1)
	assert.Equal(t, "report-2027-03-24.html", files[0].Name)

	change := v.page("/changes/" + night.change.ID.String() + "/file").body
	assert.Contains(t, change, `<span class="keyword">return</span>`)
	assert.Contains(t, string(files[0].Data), "/mnt/backup is not mounted")
	for _, file := range []string{change, string(files[0].Data)} {
		assert.Empty(t, regexp.MustCompile(`<script|<form|<link|src=|href="[^#]|url\([^#]|@import`).FindAllString(file,
			-1))
		assert.Contains(t, file, "default-src 'none'")
	}
}

func TestAnEditIsInForceAtOnceOrWaitsForItsConfirmation(t *testing.T) {
	s, _, v := ordinary(t)
	edit := func(key, value string) answer { return v.submit("/jobs/fixer/edit?key="+key, "/edit", "value", value) }
	fixer := func() api.JobDetails { return apitest.Call(t, s.api, api.ShowJob, "fixer") }
	assert.Contains(t, v.page("/jobs/fixer/edit?key=schedule").body, "daily 01:00</textarea>")
	assert.Equal(t, http.StatusUnprocessableEntity, edit("schedule", "daily 25:00").status)
	assert.Contains(t, edit("max_cost", "2").text(), "Saved by owner (web page)")
	assert.Equal(t, core.Dollars(2), fixer().MaxCost)
	v.press("/edits/1", "Undo")
	assert.Equal(t, core.Dollars(5), fixer().MaxCost)

	assert.Contains(t, edit("allow", "[Local, WebFetch]").text(), "Nothing changes until you confirm")
	assert.NotContains(t, fixer().Steps[0].Allow, "WebFetch")
	v.submit("/edits/2", "apply:")
	assert.Contains(t, fixer().Steps[0].Allow, "WebFetch")
}

func TestALiveRunCanBeToldSomethingAndStopped(t *testing.T) {
	_, night, v := ordinary(t)
	path := "/runs/" + night.triage.ID.String()
	told := v.submit(path, "tell:", "text", "Leave issue 215 alone.")
	assert.Contains(t, told.text(), "Leave issue 215 alone.Your message is on its way")
	assert.Contains(t, told.body, ">Stop</button>")
	assert.NotContains(t, v.page("/runs/"+night.fixer.ID.String()).body, "tell:")
}
