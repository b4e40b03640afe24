package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/slash"
)

// Listen goes on after the input ends, since messages are still printed.
func (t *Transport) Listen(ctx context.Context, receiver core.Receiver) {
	receiver.Connected(false)
	if t.in != nil {
		// A read cannot be interrupted, so one reader serves every Listen.
		t.reading.Do(func() { go t.read() })
	}
	for {
		select {
		case <-ctx.Done():
			return
		case line := <-t.lines:
			if input, ok := t.translate(line); ok {
				hand(receiver, input)
			}
		}
	}
}

// CatchUp returns at once, since a terminal keeps nothing for a daemon that is not there.
func (t *Transport) CatchUp(context.Context) error { return nil }

// hand gives an input to the receiver. A typed line never comes again, so one that is refused is lost.
func hand(receiver core.Receiver, input core.Input) {
	if err := receiver.Receive([]core.Input{input}); err != nil && !errors.Is(err, core.ErrKeptInMemory) {
		receiver.Unreadable(Owner, err)
	}
}

func (t *Transport) read() {
	if isTerminal(t.in) {
		keepRunningInBackground()
	}
	reader := bufio.NewReader(t.in)
	for {
		line, err := reader.ReadString('\n')
		if line != "" {
			t.lines <- line
		}
		if err != nil {
			return
		}
	}
}

// translate reads a line as a button's code, a command, a form's answer or text, in that order.
// Whatever it is, it closes the form.
func (t *Transport) translate(raw string) (input core.Input, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	line := slash.Parse(strings.ToValidUTF8(strings.TrimPrefix(raw, "\uFEFF"), "\uFFFD"))
	form := t.form
	t.form = nil
	press, about, isCode := t.cards.pressed(line.Text)
	switch {
	case line.Command != "":
		input = core.Input{Command: line.Command, Text: line.Text}
	case line.Text == "":
		return input, false
	case isCode:
		input = core.Input{Press: &press, About: &about}
	case form != nil:
		input = *form
		input.Text = line.Text
	default:
		input = core.Input{Text: line.Text}
	}
	t.inputs++
	input.ID = core.InputID(fmt.Sprintf("%s:%s:%d", core.Console, t.session, t.inputs))
	input.From, input.Sender = address(), core.Sender{ID: Owner}
	return input, true
}
