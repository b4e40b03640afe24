package demo

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/console"
)

// terminal is the console, with a way to press a button for a viewer who does not.
type terminal struct {
	core.Transport

	mu       sync.Mutex
	receiver core.Receiver
	// shown has each button as it was last printed, and pressed those that have been used. Both go by untagged presses.
	shown   map[core.Press]shownButton
	pressed []core.Press
}

type shownButton struct {
	core.Button
	on core.MessageRef
}

// untagged gives a press without the tag that it got when it was sent.
func untagged(press core.Press) core.Press {
	press.Generation = ""
	return press
}

func newTerminal(of core.Transport) *terminal {
	return &terminal{Transport: of, shown: map[core.Press]shownButton{}}
}

func (t *terminal) Listen(ctx context.Context, receiver core.Receiver) {
	watched := watchedReceiver{receiver, t}
	t.mu.Lock()
	t.receiver = watched
	t.mu.Unlock()
	t.Transport.Listen(ctx, watched)
}

func (t *terminal) Send(ctx context.Context, envelope core.Envelope) (core.MessageRef, error) {
	ref, err := t.Transport.Send(ctx, envelope)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, button := range slices.Concat(envelope.Message.Buttons...) {
		t.shown[untagged(button.Press)] = shownButton{button, ref}
	}
	return ref, err
}

// Edit leaves the report as it was printed. A chat updates it in place, but here each press would print it all again.
func (t *terminal) Edit(ctx context.Context, sent core.MessageRef, message core.Message) error {
	isDetails := func(button core.Button) bool { return button.Press.Verb == core.PressDetails }
	if slices.ContainsFunc(slices.Concat(message.Buttons...), isDetails) {
		return nil
	}
	return t.Transport.Edit(ctx, sent, message)
}

func (t *terminal) wasPressed(press core.Press) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Contains(t.pressed, press)
}

func (t *terminal) buttonFor(press core.Press) (_ shownButton, isShown bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	button, isShown := t.shown[press]
	return button, isShown && t.receiver != nil
}

// press does what typing a button's code would.
func (t *terminal) press(button shownButton) error {
	t.mu.Lock()
	receiver := t.receiver
	t.mu.Unlock()
	return receiver.Receive([]core.Input{{
		ID: core.InputID("demo:" + rand.Text()), From: button.on.At, Sender: core.Sender{ID: console.Owner},
		Press: &button.Press, About: &button.on,
	}})
}

// watchedReceiver notes each press on its way to the daemon.
type watchedReceiver struct {
	core.Receiver
	terminal *terminal
}

func (r watchedReceiver) Receive(inputs []core.Input) error {
	err := r.Receiver.Receive(inputs)
	r.terminal.mu.Lock()
	defer r.terminal.mu.Unlock()
	for _, input := range inputs {
		if input.Press != nil {
			r.terminal.pressed = append(r.terminal.pressed, untagged(*input.Press))
		}
	}
	return err
}
