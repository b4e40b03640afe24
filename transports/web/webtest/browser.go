// Package webtest drives headless Chromium for tests, through chromedriver and the W3C WebDriver protocol.
package webtest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const waitTimeout = time.Minute

// Screen is the size of a device, in CSS pixels.
type Screen struct {
	Name          string
	Width, Height int
}

// The screens that the page is tested on.
var (
	Phone = Screen{"phone", 390, 844}
	Desk  = Screen{"desk", 1280, 800}
)

// Browser is one Chromium with one tab.
type Browser struct {
	tb testing.TB
	// session is the address under which the driver takes its commands.
	session string
}

// Start starts a browser that ends with the test. With none installed it skips the test, or fails it if CI is set.
func Start(tb testing.TB) *Browser {
	tb.Helper()
	chromium, noBrowser := exec.LookPath("chromium")
	driverPath, noDriver := exec.LookPath("chromedriver")
	if err := errors.Join(noBrowser, noDriver); err != nil {
		if os.Getenv("CI") != "" {
			tb.Fatal("CI needs Debian's chromium and chromium-driver: ", err)
		}
		tb.Skip("needs chromium and chromedriver: ", err)
	}
	// Chromium keeps a socket in its temporary folder, whose path must therefore be short.
	home, err := os.MkdirTemp("", "chromium-")
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(home) })
	b := &Browser{tb: tb, session: "http://127.0.0.1:" + startDriver(tb, driverPath, home) + "/session"}
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--hide-scrollbars",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	var started struct{ SessionID string }
	require.NoError(tb, b.send(http.MethodPost, "", object{"capabilities": object{"alwaysMatch": object{
		"goog:chromeOptions": object{"binary": chromium, "args": flags},
		"goog:loggingPrefs":  object{"browser": "SEVERE"},
	}}}, &started))
	b.session += "/" + started.SessionID
	tb.Cleanup(func() { _ = b.send(http.MethodDelete, "", object{}, nil) })
	return b
}

// startDriver gives the port of a chromedriver that ends with the test. That program picks a free IPv6 port, and exits
// if the IPv4 port of the same number is in use, so it gets several tries.
func startDriver(tb testing.TB, path, home string) (port string) {
	tb.Helper()
	announcement := regexp.MustCompile(`started successfully on port (\d+)`)
	for range 5 {
		driver := exec.Command(path, "--port=0")
		driver.Env = []string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH")}
		output, err := driver.StdoutPipe()
		require.NoError(tb, err)
		require.NoError(tb, driver.Start())
		tb.Cleanup(func() {
			_ = driver.Process.Kill()
			_ = driver.Wait()
		})
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if match := announcement.FindStringSubmatch(lines.Text()); match != nil {
				return match[1]
			}
		}
	}
	tb.Fatal("chromedriver did not start")
	return ""
}

// In gives the same browser, whose failures are then those of a subtest.
func (b *Browser) In(tb testing.TB) *Browser { return &Browser{tb: tb, session: b.session} }

type object = map[string]any

// send gives the driver a command, and decodes its value into result unless that is nil.
func (b *Browser) send(method, path string, parameters object, result any) error {
	body, err := json.Marshal(parameters)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, b.session+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: 2 * waitTimeout}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct{ Value json.RawMessage }
	switch err := json.NewDecoder(response.Body).Decode(&answer); {
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("%s: %.400s", path, answer.Value)
	case err != nil || result == nil:
		return err
	}
	return json.Unmarshal(answer.Value, result)
}

func (b *Browser) must(path string, parameters object, result any) {
	b.tb.Helper()
	require.NoError(b.tb, b.send(http.MethodPost, path, parameters, result))
}

// devTools is for what WebDriver has no command for.
func (b *Browser) devTools(command string, parameters object, result any) {
	b.tb.Helper()
	b.must("/goog/cdp/execute", object{"cmd": command, "params": parameters}, result)
}

// Resize gives the tab the size of a screen.
func (b *Browser) Resize(screen Screen) {
	b.devTools("Emulation.setDeviceMetricsOverride", object{
		"width": screen.Width, "height": screen.Height, "deviceScaleFactor": 1, "mobile": false,
	}, nil)
}

// Prefer sets the theme, which is light or dark.
func (b *Browser) Prefer(theme string) {
	feature := object{"name": "prefers-color-scheme", "value": theme}
	b.devTools("Emulation.setEmulatedMedia", object{"features": []object{feature}}, nil)
}

// Open loads a page.
func (b *Browser) Open(address string) {
	b.tb.Helper()
	b.must("/url", object{"url": address}, nil)
}

// Eval gives the value of a JavaScript expression.
func Eval[T any](b *Browser, expression string) (value T) {
	b.tb.Helper()
	b.must("/execute/sync", object{"script": "return " + expression, "args": []string{}}, &value)
	return value
}

// Text is what the page shows.
func (b *Browser) Text() (text string) {
	// It is empty while one page gives way to the next.
	script := object{"script": "return document.body.innerText", "args": []string{}}
	_ = b.send(http.MethodPost, "/execute/sync", script, &text)
	return text
}

// eventually tries until there is no error.
func (b *Browser) eventually(try func() error) {
	b.tb.Helper()
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(20 * time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			b.tb.Fatalf("timed out: %v\nThe page says:\n%s", err, b.Text())
		}
	}
}

// WaitText returns once the page shows a text.
func (b *Browser) WaitText(text string) {
	b.tb.Helper()
	b.waitShown(text, true)
}

// WaitGone is the opposite of WaitText.
func (b *Browser) WaitGone(text string) {
	b.tb.Helper()
	b.waitShown(text, false)
}

func (b *Browser) waitShown(text string, wanted bool) {
	b.tb.Helper()
	b.eventually(func() error {
		if shown := b.Text(); shown == "" || strings.Contains(shown, text) != wanted {
			return fmt.Errorf("waiting until showing %q is %t", text, wanted)
		}
		return nil
	})
}

// WaitUntil returns once a JavaScript expression is truthy.
func (b *Browser) WaitUntil(expression string) {
	b.tb.Helper()
	b.eventually(func() error {
		return b.run(fmt.Sprintf("if (!(%s)) throw new Error(%q)", expression, "not yet: "+expression))
	})
}

func (b *Browser) run(script string, arguments ...any) error {
	command := object{"script": script, "args": append([]any{}, arguments...)}
	return b.send(http.MethodPost, "/execute/sync", command, nil)
}

// onElement runs a script on the first element that an XPath finds, and then gives that a command.
func (b *Browser) onElement(xpath, script, command string, parameters object) error {
	var reference map[string]string
	if err := b.send(http.MethodPost, "/element", object{"using": "xpath", "value": xpath}, &reference); err != nil {
		return err
	}
	if err := b.run(script, reference); err != nil {
		return err
	}
	const idKey = "element-6066-11e4-a52e-4f735466cecf"
	return b.send(http.MethodPost, "/element/"+reference[idKey]+command, parameters, nil)
}

const (
	approach = `if (document.readyState !== 'complete') throw new Error('the page is loading');
		arguments[0].scrollIntoView({block: 'nearest'});`
	// aim swallows a click that an update of the page has made miss its element, or that finds it disabled. It leaves
	// window.aim set until a click hits.
	aim = `if (!('aim' in window)) addEventListener('click', event => {
			if (!window.aim || !event.isTrusted) return;
			if (window.aim.contains(event.target) && !window.aim.ariaDisabled) return window.aim = null;
			event.preventDefault();
			event.stopImmediatePropagation();
		}, true);
		window.aim = arguments[0];`
)

// Click clicks where an XPath leads, again if the page moved in between. It fails if something else lies on top.
func (b *Browser) Click(xpath string) {
	b.tb.Helper()
	b.eventually(func() error {
		if err := b.onElement(xpath, approach+aim, "/click", object{}); err != nil {
			return err
		}
		// The question fails only while the click leads to another page.
		var missed bool
		_ = b.send(http.MethodPost, "/execute/sync", object{"script": "return !!window.aim", "args": []any{}}, &missed)
		if missed {
			return errors.New("the click missed " + xpath)
		}
		return nil
	})
}

// shown is the XPath test for an element that is not folded away.
const shown = "not(ancestor::*[not(self::summary)]/parent::details[not(@open)])"

// Press clicks the first button or link with a label, once it takes presses.
func (b *Browser) Press(label string) {
	b.tb.Helper()
	const controls = "//*[self::button or self::a or self::summary]"
	b.Click(fmt.Sprintf("(%s[normalize-space()=%q][%s])[1][not(@aria-disabled)]", controls, label, shown))
}

// Type types in the first field that is shown with a label.
func (b *Browser) Type(label, text string) {
	b.tb.Helper()
	field := fmt.Sprintf("//label[contains(., %q)]/*[self::textarea or self::input][%s]", label, shown)
	b.eventually(func() error { return b.onElement(field, approach, "/value", object{"text": text}) })
}

// Complaints are the errors of scripts and the breaches of the security policy since the last call.
func (b *Browser) Complaints() (messages []string) {
	var entries []struct{ Message, Source string }
	b.must("/se/log", object{"type": "browser"}, &entries)
	for _, entry := range entries {
		if entry.Source != "network" {
			messages = append(messages, entry.Message)
		}
	}
	return messages
}

// Screenshot gives a PNG of the top of the page on a screen of some width, down to a height at most.
func (b *Browser) Screenshot(screen Screen, tallest int) []byte {
	b.Resize(screen)
	screen.Height = min(Eval[int](b, "document.documentElement.scrollHeight"), tallest)
	b.Resize(screen)
	var picture struct{ Data []byte }
	b.devTools("Page.captureScreenshot", object{}, &picture)
	return picture.Data
}
