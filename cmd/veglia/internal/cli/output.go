package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/locales"
)

// output remembers its first failed write, which then fails the command.
type output struct {
	to  io.Writer
	err error
}

func (o *output) Write(data []byte) (written int, _ error) {
	if o.err == nil {
		written, o.err = o.to.Write(data)
	}
	return written, o.err
}

// printer uses the daemon's language once the daemon has answered a call, and the config's until then.
func (a *app) printer() locales.Printer {
	var preferences core.Preferences
	if a.config != nil {
		preferences = a.config.Preferences
	}
	if a.client != nil && a.client.Language() != "" {
		preferences.Language = a.client.Language()
	}
	return locales.For(preferences)
}

func (a *app) words(phrase core.Phrase) string { return a.printer().Say(phrase) }

// print writes a line to standard output. Control characters are made visible, so the text may come from an
// agent.
func (a *app) print(text string) { fmt.Fprintln(a.out, literal.Prose(text)) }

func (a *app) say(phrase core.Phrase) { a.print(a.words(phrase)) }

// note writes to standard error. It is for remarks that are not the command's result.
func (a *app) note(phrase core.Phrase) { a.noteText(a.words(phrase)) }

func (a *app) noteText(text string) { fmt.Fprintln(a.errOut, literal.Prose(text)) }

// show prints a result: as JSON when that was asked for, and else through inWords.
func (a *app) show(record any, inWords func()) error {
	if !a.json {
		inWords()
		return nil
	}
	text, err := encodeJSON(record, "  ")
	if err == nil {
		_, err = fmt.Fprintln(a.out, text)
	}
	return err
}

// confirm is show for a result that takes one sentence.
func (a *app) confirm(record any, phrase core.Phrase) error {
	return a.show(record, func() { a.say(phrase) })
}

// table is how a kind of record is listed.
type table[T any] struct {
	// columns has the headings, with | between them.
	columns core.Phrase
	empty   core.Phrase
	row     func(T) []string
}

func (t table[T]) show(a *app, records []T) error {
	return a.show(records, func() {
		if len(records) == 0 {
			a.say(t.empty)
			return
		}
		var text strings.Builder
		aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintln(aligned, strings.ReplaceAll(a.words(t.columns), "|", "\t"))
		for _, record := range records {
			cells := t.row(record)
			for i, cell := range cells {
				cells[i] = oneLine(cell)
			}
			fmt.Fprintln(aligned, strings.Join(cells, "\t"))
		}
		_ = aligned.Flush()
		var trimmed strings.Builder
		for line := range strings.Lines(text.String()) {
			trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
		}
		fmt.Fprint(a.out, trimmed.String())
	})
}

// encodeJSON also escapes what JSON may leave as it is but a terminal would obey.
func encodeJSON(record any, indent string) (string, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(record); err != nil {
		return "", err
	}
	var safe strings.Builder
	for _, r := range strings.TrimSuffix(encoded.String(), "\n") {
		if r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String(), nil
}

// oneLine keeps a text to one line and one column.
func oneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(literal.Prose(text), "\n", `\n`), "\t", `\t`)
}

// indented sets off every line of a text, so that none can pass for a line of ours. Pass the text through
// literal first, so that a line feed is its only line break.
func indented(margin, text string) string {
	return margin + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+margin)
}

// excerpt is the start of a text, for the last column of a table.
func excerpt(text string) string { return literal.Line(text, 72) }

// moment formats a date and time. It is empty for the zero time.
func (a *app) moment(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return a.printer().Moment(at)
}

func idText[ID ~uint64](id ID) string { return strconv.FormatUint(uint64(id), 10) }
