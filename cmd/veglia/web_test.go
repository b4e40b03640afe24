package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
	"github.com/veglia-bot/veglia/transports/web/webtest"
)

const webJob = `
web: {listen: "127.0.0.1:0"}
jobs:
  fixer: {agent: fake, dir: app, prompt: Fix it., allow: [Edit, "Bash(ls:*)"], land: review, verify: test -s main.go}`

func TestAMorningInTheBrowser(t *testing.T) {
	t.Parallel()
	chromium := webtest.Start(t)
	for _, screen := range []webtest.Screen{webtest.Phone, webtest.Desk} {
		t.Run(screen.Name, func(t *testing.T) {
			browser, night := chromium.In(t), nighttest.New(t, webJob)
			night.Start()
			browser.Resize(screen)
			browser.Open(nighttest.JSON[api.WebLink](night, "open").URL)
			browser.WaitText("Nothing is waiting for you.")
			night.Veglia("run", "fixer")
			agent := night.NextAgent("Fix it.")

			answerInBrowser(t, browser, agent)
			watchInBrowser(t, browser, agent)
			reviewInBrowser(t, browser, night)

			browser.Press("Today")
			browser.Press("Pause and stop all")
			browser.WaitText("Paused since")
			assert.True(t, night.Status().Paused)
			browser.Press("Resume")
			browser.WaitGone("Paused since")
			assert.False(t, night.Status().Paused)

			assert.LessOrEqual(t, webtest.Eval[int](browser, "document.documentElement.scrollWidth"), screen.Width)
			assert.Empty(t, browser.Complaints())
			night.Veglia("logins", "end", "all")
			browser.WaitText("This browser is not logged in.")
		})
	}
}

const requestCount = "document.querySelectorAll('.request').length"

// answerInBrowser has a second request come while the owner is typing about the first.
func answerInBrowser(t *testing.T, browser *webtest.Browser, agent *nighttest.Agent) {
	first := agent.Try(nighttest.Bash("make deploy"))
	browser.Press("No, because…")
	browser.Type("What should the agent know?", "Not on a")
	second := agent.Try(nighttest.Bash("make docs"))
	browser.WaitUntil(requestCount + " === 2")
	assert.Equal(t, "Not on a", webtest.Eval[string](browser, "document.activeElement.value"))
	browser.Type("What should the agent know?", " Friday.")
	browser.Press("Send")
	assert.Contains(t, first.Wait().Message, "Not on a Friday.")
	browser.WaitUntil(requestCount + " === 1")

	// The third request moves up into the place of the second, so its buttons must not take a press at once. The notice
	// that says so is kept, since the answer to the press of Allow may replace it.
	third := agent.Try(nighttest.Bash("make release"))
	browser.WaitUntil(requestCount + " === 2")
	webtest.Eval[any](browser, `new MutationObserver(([{target}]) => {
		if (!target.ariaDisabled || `+requestCount+` > 1) return;
		target.click();
		window.refusal = document.getElementById('notice').textContent;
	}).observe(document.querySelectorAll('.request')[1].querySelector('button'), {attributes: true})`)
	browser.Press("Allow")
	assert.True(t, second.Wait().Allowed)
	browser.WaitUntil(`window.refusal?.startsWith('The page had just changed, so nothing was done.')`)
	browser.Press("Deny")
	assert.False(t, third.Wait().Allowed)
}

func watchInBrowser(t *testing.T, browser *webtest.Browser, agent *nighttest.Agent) {
	browser.Click(`//section[@id="night"]//*[local-name()="use"][@x]`)
	browser.WaitText("What happened")
	agent.Emit(sdk.Event{Said: "Looking at the **files** now."})
	browser.WaitText("Looking at the files now.")
	agent.Do(nighttest.Bash("ls -l"), func() { agent.Emit(sdk.Event{Output: "README.md is all there is\n"}) })
	browser.Press("Output · 1 line")
	browser.WaitText("README.md is all there is")
	assert.Equal(t, 1, strings.Count(browser.Text(), "Looking at the files now."))

	browser.Type("Tell the agent at work", "Keep it small.")
	browser.Press("Tell")
	browser.WaitText("Your message is on its way")
	assert.Contains(t, agent.Hear(), "Keep it small.")
	browser.WaitText("Heard by the agent")

	agent.MustShell(`printf 'package main\n\nfunc main() {}\n' > main.go; git add .; git commit -qm "Add a program"`)
	agent.Done("It has a program now.")
	browser.WaitText("It has a program now.")
	assert.Contains(t, browser.Text(), "README.md is all there is", "what was unfolded stays so")
}

func reviewInBrowser(t *testing.T, browser *webtest.Browser, night *nighttest.Night) {
	browser.Press("Change 1")
	browser.Click(`//div[contains(@class, "takes-comments")]//tr[@data-line="3"]/td[2]`)
	browser.Type("Your comment", "Greet the user here.")
	browser.Press("Add the comment")
	browser.WaitText("main.go:3")
	browser.Press("Ask for changes")
	browser.Press("Send")
	agent := night.NextAgent("> func main() {}\nGreet the user here.")
	agent.MustShell(`echo '// Hello.' >> main.go; git commit -qam "Greet the user"`)
	agent.Done("It greets now.")
	night.WaitRuns("fixer", core.RunDone, core.RunDone)

	browser.Press("Change 1")
	browser.WaitText("// Hello.")
	browser.WaitText("verified")
	browser.Press("Merge")
	browser.WaitText("Undo")
	assert.Contains(t, night.ReadFile("app/main.go"), "// Hello.")
}

// fetchPage follows a link as a browser with no cookie yet would.
func fetchPage(t *testing.T, link string) string {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	response, err := (&http.Client{Jar: jar}).Get(link)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

var loginLink = regexp.MustCompile(`http://(127\.0\.0\.1):(\d+)(/login/\w+)`)

func TestALinkComesInPrivateAndARunCannotUseIt(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+webJob)
	daemon := night.Start()
	chat.User(telegramtest.OwnerID).In(telegramtest.GroupID, 0).Type("/web")
	assert.NotRegexp(t, loginLink, chat.WaitMessage("goes to your private chat").Text)
	private := chat.WaitMessage("/login/")
	assert.Equal(t, strconv.FormatInt(telegramtest.OwnerID, 10), private.Chat)
	link := loginLink.FindStringSubmatch(private.Text)

	night.Veglia("run", "fixer")
	agent := night.NextAgent("Fix it.")
	assert.NotContains(t, agent.Start(nighttest.Binary(t), "--config", night.Path("config.yaml"), "open"), "/login/")
	fetch := `exec 3<>/dev/tcp/$1/$2; printf 'GET %s HTTP/1.0\r\nHost: %s\r\n\r\n' "$3" "$1" >&3; cat <&3`
	assert.Contains(t, agent.Start("bash", "-c", fetch, "bash", link[1], link[2], link[3]), "403 Forbidden")
	chat.WaitMessage("A process of a run tried")

	assert.Contains(t, fetchPage(t, link[0]), "fixer")
	assert.NotContains(t, daemon.Errors()+night.Veglia("journal"), link[3])
	chat.Owner().Type("/web logins")
	chat.Owner().Tap(chat.WaitMessage("Logins"), "Log out everywhere")
	chat.WaitMessage("1 login has ended")
	assert.Empty(t, nighttest.JSON[[]api.Login](night, "logins"))
}

// inbox is an SMTP session that passes on each mail.
type inbox chan string

func (inbox) Mail(string, *smtp.MailOptions) error { return nil }
func (inbox) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (inbox) Reset()                               {}
func (inbox) Logout() error                        { return nil }

func (i inbox) Data(mail io.Reader) error {
	text, err := io.ReadAll(mail)
	i <- string(text)
	return err
}

func TestAReportComesAsOnePageByEmailAndFromItsDetails(t *testing.T) {
	t.Parallel()
	mails := make(inbox, 10)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return mails, nil }))
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+fmt.Sprintf(`
report: {prose: off}
notifiers:
  mail: {type: email, host: 127.0.0.1, port: %d, tls: none, from: a@example.org, to: b@example.org, send: [report]}
jobs:
  fixer: {agent: fake, dir: app, prompt: Fix it.}`, listener.Addr().(*net.TCPAddr).Port))
	night.Start()
	night.Veglia("run", "fixer")
	agent := night.NextAgent("Fix it.")
	agent.Spend(1)
	agent.Done(strings.Repeat("A long account. ", 20) + "The end.")
	night.WaitRuns("fixer", core.RunDone)
	night.Veglia("report", "--now")

	chat.Owner().Tap(waitButton(chat, "Details", "Morning report"), "Details")
	chat.Owner().Tap(waitButton(chat, "As a page", "details"), "As a page")
	file := chat.WaitFor("the page", func(m transporttest.Message) bool {
		return len(m.Files) == 1 && strings.HasSuffix(m.Files[0].Name, ".html")
	}).Files[0]
	assert.Contains(t, string(file.Data), "The end.")
	night.Eventually("the mail", func() bool { return len(mails) > 0 })
	assert.Contains(t, <-mails, `filename="`+file.Name+`"`)
}

func TestTheDemoServesItsMorning(t *testing.T) {
	t.Parallel()
	demo := nighttest.New(t, "").Spawn("demo", "--web")
	demo.WaitOutput("Ctrl-C")
	assert.NotContains(t, demo.Output(), ":7788/", "that port and its cookie are for the viewer's own daemon")
	page := fetchPage(t, loginLink.FindString(demo.Output()))
	for _, text := range []string{"Morning report", "Count quantities in the total", "git push origin main",
		">Allow<"} {
		assert.Contains(t, page, text)
	}
	assert.Zero(t, demo.Stop())
}
