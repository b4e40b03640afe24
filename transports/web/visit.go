package web

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

// scriptHeader marks a request that the page's script makes. It gets the result of a form as JSON.
const scriptHeader = "Veglia-Script"

var errOldForm = core.Say("web.old_form")

// visit is the handling of one request.
type visit struct {
	*Server
	writer     http.ResponseWriter
	request    *http.Request
	cookieName string
	// session is zero until authenticate has succeeded, and may then call nothing.
	session api.Session
	// err is that of the first ask that failed.
	err error
}

// result is what a form has done.
type result struct {
	notice core.Phrase
	// next is the page to go on to. Empty is the one that has the form.
	next string
}

// call carries out an operation for the visit's owner.
func call[In, Out any](v *visit, op api.Op[In, Out], input In) (Out, error) {
	return op.Call(v.request.Context(), v.API, v.session.Caller, input)
}

// ask is call for a page that needs many records. After a failure, which it keeps in v.err, it gives zero records.
func ask[In, Out any](v *visit, op api.Op[In, Out], input In) (record Out) {
	if v.err == nil {
		record, v.err = call(v, op, input)
	}
	return record
}

// card builds a part of one of the chat's cards. It fails as ask does.
func (v *visit) card(write func(*cards.Sheet)) (message core.Message) {
	if v.err == nil {
		message, v.err = core.Read(v.Store, func(tx *core.Tx) core.Message {
			sheet := cards.NewSheet(tx, v.Live, v.Clock)
			write(sheet)
			return sheet.Message
		})
	}
	return message
}

// serve answers with a page about the error if the handler fails.
func (v *visit) serve(handle func(*visit) error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Info("the stack of a panic", "route", v.request.Pattern, "stack", string(debug.Stack()))
			v.fail(fmt.Errorf("panic: %v", cause))
		}
	}()
	if err := handle(v); err != nil {
		v.fail(err)
	}
}

func (v *visit) isFromScript() bool { return v.request.Header.Get(scriptHeader) != "" }

func (v *visit) query(name string) string { return v.request.URL.Query().Get(name) }

// number is a parameter of the address, or zero if it is not a positive number.
func (v *visit) number(name string) int {
	number, _ := strconv.ParseInt(v.query(name), 10, 0)
	return max(int(number), 0)
}

// field is a value of the form. A browser sends each line break as two characters.
func (v *visit) field(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(v.request.PostForm.Get(name), "\r\n", "\n"))
}

// addressWith is this page's address with one parameter set, or with none for an empty value.
func (v *visit) addressWith(name, value string) string {
	address := url.URL{Path: v.request.URL.Path}
	parameters := v.request.URL.Query()
	if parameters.Del(name); value != "" {
		parameters.Set(name, value)
	}
	address.RawQuery = parameters.Encode()
	return address.String()
}

func (v *visit) reader() screens.Reader {
	reader := screens.NewReader(v.API, v.Clock)
	reader.Host, reader.FormToken = hostnameOf(v.request.Host), v.session.FormToken
	if config.IsLoopback(reader.Host) {
		// A proxy may have replaced the name at which the browser keeps its cookie.
		reader.Host = cmp.Or(v.remoteHost(), reader.Host)
	}
	return reader
}

// show draws a page that follows the store.
func (v *visit) show(read func(*visit) (screens.Page, error)) error {
	// The count is read first, so that the page misses no commit that comes while it is being read.
	updates, _ := v.API.Updates.Next()
	page, err := read(v)
	if err = cmp.Or(v.err, err); err != nil {
		return err
	}
	page.Refresh = cmp.Or(page.Refresh, v.request.URL.RequestURI())
	page.Events = "/events?seen=" + strconv.FormatUint(updates, 10)
	if page.Follows != 0 {
		page.Events += "&run=" + page.Follows.String()
	}
	if !v.isFromScript() {
		stored, _ := v.notices.LoadAndDelete(v.session.ID)
		page.Notice, _ = stored.(core.Phrase)
	}
	return v.draw(http.StatusOK, page)
}

func (v *visit) draw(status int, page screens.Page) error {
	html, err := screens.Draw(v.reader(), page)
	if err == nil {
		v.send(status, "text/html; charset=utf-8", html)
	}
	return err
}

func (v *visit) send(status int, contentType string, body []byte) {
	v.writer.Header().Set("Content-Type", contentType)
	v.writer.Header().Set("Content-Length", strconv.Itoa(len(body)))
	v.writer.WriteHeader(status)
	// A browser that has gone away needs no answer.
	_, _ = v.writer.Write(body)
}

// submit carries out a form, and then leads to the page that shows the result.
func (v *visit) submit(act func(*visit) (result, error)) error {
	if v.request.ParseForm() != nil {
		return core.Say("web.form_too_large").Counting(maxFormBytes >> 10)
	}
	if subtle.ConstantTimeCompare([]byte(v.field("token")), []byte(v.session.FormToken)) != 1 {
		return errOldForm
	}
	done, err := act(v)
	if err != nil {
		return err
	}
	if v.isFromScript() && done.next == "" {
		v.answerScript(http.StatusOK, done)
		return nil
	}
	v.notices.Store(v.session.ID, done.notice)
	if v.isFromScript() {
		v.answerScript(http.StatusOK, done)
	} else {
		http.Redirect(v.writer, v.request, cmp.Or(done.next, v.previousPage()), http.StatusSeeOther)
	}
	return nil
}

func (v *visit) answerScript(status int, done result) {
	// Two strings can always be encoded.
	answer, _ := json.Marshal(struct {
		Notice string `json:"notice"`
		Next   string `json:"next,omitempty"`
	}{v.reader().Text(done.notice), done.next})
	v.send(status, "application/json", answer)
}

// previousPage is the path that a request came from, or else that of Today. It never leads to another host.
func (v *visit) previousPage() string {
	from, err := url.Parse(v.request.Referer())
	if err != nil || !strings.HasPrefix(from.Path, "/") || strings.HasPrefix(from.EscapedPath(), "//") {
		return "/"
	}
	return from.RequestURI()
}

// fail says what went wrong. It gives back what was typed, so that a browser with no script loses none of it.
func (v *visit) fail(err error) {
	phrase, isPhrase := errors.AsType[core.Phrase](err)
	status := v.statusOf(err)
	if !isPhrase {
		if !errors.Is(err, context.Canceled) {
			v.Troubles.Record(core.Say("trouble.input_failed").With("Input", v.request.Pattern).Because(err))
		}
		status, phrase = http.StatusInternalServerError, core.Say("web.failed")
		if v.session.ID != "" {
			phrase = core.Say("chat.failed").With("Error", literal.Line(v.Live.Mask(err.Error()), 300))
		}
	}
	if v.isFromScript() {
		v.answerScript(status, result{notice: phrase})
		return
	}
	problem := screens.Problem{Text: phrase, Typed: cmp.Or(v.field("text"), v.field("value")), Back: "/"}
	if v.request.Method == http.MethodPost {
		problem.Back = v.previousPage()
	}
	if v.draw(status, screens.Page{Name: "problem", Content: problem}) != nil {
		http.Error(v.writer, v.reader().Text(phrase), status)
	}
}

func (v *visit) statusOf(err error) int {
	switch {
	case errors.Is(err, errFromRun), errors.Is(err, errOldForm):
		return http.StatusForbidden
	case v.session.ID == "":
		return http.StatusUnauthorized
	case errors.Is(err, errNoPage), v.request.Method != http.MethodPost:
		return http.StatusNotFound
	}
	return http.StatusUnprocessableEntity
}
