package web_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/transports/web/webtest"
)

func TestThePageInABrowser(t *testing.T) {
	t.Parallel()
	chromium := webtest.Start(t)
	for name, check := range map[string]func(*testing.T, *webtest.Browser, *site, lastNight){
		"a new button waits":             aNewButtonWaits,
		"typing outlasts its request":    typingOutlastsItsRequest,
		"comments follow the buttons":    commentsFollowTheButtons,
		"a slow form loses nothing":      aSlowFormLosesNothing,
		"a command is drawn in sequence": aCommandIsDrawnInSequence,
	} {
		t.Run(name, func(t *testing.T) {
			browser, s := chromium.In(t), newSite(t, listening+fiveJobs)
			night := s.writeNight()
			browser.Resize(webtest.Desk)
			browser.Open(s.link())
			browser.WaitText("Waiting for you")
			check(t, browser, s, night)
			assert.Empty(t, browser.Complaints())
			browser.Open("about:blank")
		})
	}
}

func goTo(browser *webtest.Browser, path string) {
	browser.Open(webtest.Eval[string](browser, "location.origin") + path)
}

func aNewButtonWaits(t *testing.T, browser *webtest.Browser, s *site, night lastNight) {
	goTo(browser, "/requests")
	webtest.Eval[any](browser, `new MutationObserver(() => {
		window.held ??= document.querySelectorAll('.request')[1]?.querySelector('button').matches('[aria-disabled]');
	}).observe(document.body, {childList: true, subtree: true})`)
	s.write(func(tx *core.Tx) {
		later := addRequest(tx, night.triage, core.Action{Tool: core.ToolBash, Command: "make"})
		later.Opened = at("07:41")
		tx.Requests().Put(later)
	})
	browser.WaitUntil("window.held !== undefined")
	assert.True(t, webtest.Eval[bool](browser, "window.held"))
}

func typingOutlastsItsRequest(t *testing.T, browser *webtest.Browser, s *site, night lastNight) {
	browser.Press("No, because…")
	browser.Type("What should the agent know?", "Not that")
	apitest.Call(t, s.api, api.AnswerRequest,
		api.Answer{ID: string(night.request.ID), Answer: core.Answer{Outcome: core.Denied}})
	browser.WaitUntil(`getComputedStyle(document.querySelector('.request'), '::before').content.includes('no longer')`)
	assert.Equal(t, "Not that", webtest.Eval[string](browser, "document.activeElement.value"))
}

// commentsFollowTheButtons opens a change that takes no comments until later.
func commentsFollowTheButtons(t *testing.T, browser *webtest.Browser, s *site, night lastNight) {
	discarded := night.change
	discarded.Status = core.ChangeDiscarded
	s.write(func(tx *core.Tx) { tx.Changes().Put(discarded) })
	goTo(browser, "/changes/"+night.change.ID.String())
	assert.NotContains(t, browser.Text(), "Comment on a line")
	s.write(func(tx *core.Tx) { tx.Changes().Put(night.change) })
	browser.WaitText("Comment on a line")
	browser.Press("Comment on a line")
	browser.Type("Its number", "5")
	browser.Type("Your comment", "Default to one.")
	browser.Press("Add the comment")
	browser.WaitText("src/cart.js:5")
	browser.WaitUntil("!document.querySelector('[aria-busy]')")
	assert.Equal(t, "Comment on a line", webtest.Eval[string](browser, "document.activeElement.textContent"))

	// Later updates leave the diff alone, and with it a comment that has been begun.
	browser.Click(`//tr[@data-line="4"]/td[2]`)
	night.change.Subject = "Another subject"
	s.write(func(tx *core.Tx) { tx.Changes().Put(night.change) })
	browser.WaitText("Another subject")
	assert.True(t, webtest.Eval[bool](browser, "document.activeElement.matches('.draft textarea')"))
}

func aSlowFormLosesNothing(t *testing.T, browser *webtest.Browser, _ *site, night lastNight) {
	goTo(browser, "/runs/"+night.triage.ID.String())
	webtest.Eval[any](browser, `void (fetch = (real => (address, options) => options.method !== 'POST' ?
		real(address, options) :
		new Promise((resolve, reject) => {
			window.deliver = () => resolve(real(address, options));
			window.drop = reject;
		}))(fetch))`)
	browser.Type("Tell the agent at work", "One.")
	browser.Press("Tell")
	webtest.Eval[any](browser, "drop()")
	browser.WaitText("this may not have been done")

	browser.Press("Tell")
	browser.Type("Tell the agent at work", " Two.")
	webtest.Eval[any](browser, "deliver()")
	browser.WaitUntil("!document.querySelector('[aria-busy]')")
	assert.Equal(t, "One. Two.", webtest.Eval[string](browser, "document.querySelector('#tell textarea').value"))
}

func aCommandIsDrawnInSequence(t *testing.T, browser *webtest.Browser, s *site, night lastNight) {
	night.request.Action.Command = "cp \u05d0 \u05d1"
	s.write(func(tx *core.Tx) { tx.Requests().Put(night.request) })
	browser.WaitText(night.request.Action.Command)
	assert.IsIncreasing(t, webtest.Eval[[]float64](browser, `[3, 5].map(at => {
		const letter = new Range(), text = document.querySelector('.request pre').firstChild;
		letter.setStart(text, at);
		letter.setEnd(text, at + 1);
		return letter.getBoundingClientRect().left;
	})`))
}

func TestAPatchThatCannotBeReadHasNoLineNumbers(t *testing.T) {
	s, night, v := ordinary(t)
	s.write(func(tx *core.Tx) {
		s.addChange(tx, night.fixer, "Torn", core.FileDiff{Path: "a", Patch: []byte("@@ -1,5 +1,9 @@\n+torn\n")})
	})
	body := v.page("/changes/" + night.change.ID.String()).body
	assert.Contains(t, body, "torn</td>")
	assert.False(t, strings.Contains(body, "data-line"))
}

func TestTheCalendarOfOneJobExplainsItsShapes(t *testing.T) {
	_, _, v := ordinary(t)
	assert.Regexp(t, `<ul class="legend">.*#i-failed.*>failed</li>`, v.page("/history?job=backup").body)
}

func TestARunSaysWhyItNeedsALook(t *testing.T) {
	s, night, v := ordinary(t)
	path := "/runs/" + night.fixer.ID.String()
	assert.NotContains(t, v.page(path).text(), "Its change has a problem.")
	night.change.Verification = &core.Verification{Command: "npm test", Failing: "1 failed"}
	s.write(func(tx *core.Tx) { tx.Changes().Put(night.change) })
	assert.Contains(t, v.page(path).text(), "Its change has a problem.")
}
