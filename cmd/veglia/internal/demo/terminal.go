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
	// shown has the message on which each button was last printed, and pressed the buttons that have been used.
	shown   map[core.Press]core.MessageRef
	pressed []core.Press
}

func newTerminal(of core.Transport) *terminal {
	return &terminal{Transport: of, shown: map[core.Press]core.MessageRef{}}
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
		t.shown[button.Press] = ref
	}
	return ref, err
}

func (t *terminal) wasPressed(press core.Press) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Contains(t.pressed, press)
}

// press does what typing a button's code would.
func (t *terminal) press(press core.Press) error {
	t.mu.Lock()
	about, isShown := t.shown[press]
	receiver := t.receiver
	t.mu.Unlock()
	if !isShown || receiver == nil {
		return core.Say("demo.stuck")
	}
	return receiver.Receive([]core.Input{{
		ID: core.InputID("demo:" + rand.Text()), From: about.At, Sender: core.Sender{ID: console.Owner},
		Press: &press, About: &about,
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
			r.terminal.pressed = append(r.terminal.pressed, *input.Press)
		}
	}
	return err
}
