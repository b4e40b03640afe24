package transporttest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// Receiver is a core.Receiver that keeps what a transport hands it, repeats and strangers included.
type Receiver struct {
	service  *Service
	menu     []core.MenuItem
	failure  error
	inputs   []core.Input
	gaps     []bool
	troubles []core.Phrase
	// unreadable has the senders of the inputs that could not be read.
	unreadable  []string
	anonymous   []core.Address
	menuResults []error
	// Stop ends Listen and waits for it. The end of the test does so too.
	Stop func()
}

// Menu is a small menu with each kind of command.
func Menu() []core.MenuItem {
	return []core.MenuItem{
		{Name: "status", Description: "What is going on"},
		{Name: "stopAll", Description: "Stop everything"},
		{Name: "run", Description: "Start a job", Arguments: "JOB", Completes: true},
		{
			Name: "ask", Description: "Talk to an agent", Arguments: "[JOB] TEXT",
			Completes: true, TakesFile: true, TakesProse: true,
		},
	}
}

// Attach has a transport listen, with Menu.
func (s *Service) Attach(transport core.Transport) *Receiver {
	ctx, cancel := context.WithCancel(context.Background())
	var listening sync.WaitGroup
	r := &Receiver{service: s, menu: Menu(), Stop: func() {
		cancel()
		listening.Wait()
	}}
	listening.Go(func() { transport.Listen(ctx, r) })
	s.TB.Cleanup(r.Stop)
	return r
}

// SetMenu changes what Menu gives.
func (r *Receiver) SetMenu(menu []core.MenuItem) { r.service.Change(func() { r.menu = menu }) }

// SetFailure makes Receive fail, or with nil work again. With core.ErrKeptInMemory it still takes the inputs.
func (r *Receiver) SetFailure(err error) { r.service.Change(func() { r.failure = err }) }

// NextInput waits for the oldest input that it has not returned yet.
func (r *Receiver) NextInput() core.Input {
	r.service.TB.Helper()
	return next(r.service, "an input", &r.inputs)
}

// NextConnection waits likewise for a call of Connected, and gives its argument.
func (r *Receiver) NextConnection() (afterGap bool) {
	r.service.TB.Helper()
	return next(r.service, "a connection", &r.gaps)
}

// NextTrouble waits likewise for a call of Troubled.
func (r *Receiver) NextTrouble() core.Phrase {
	r.service.TB.Helper()
	return next(r.service, "a trouble", &r.troubles)
}

// NextUnreadable waits likewise for a call of Unreadable, and gives its sender.
func (r *Receiver) NextUnreadable() string {
	r.service.TB.Helper()
	return next(r.service, "an unreadable input", &r.unreadable)
}

// NextMenuResult waits likewise for a call of MenuRegistered.
func (r *Receiver) NextMenuResult() error {
	r.service.TB.Helper()
	return next(r.service, "a try at registering the menu", &r.menuResults)
}

// TakeInputs returns, without waiting, the inputs that have not been returned yet.
func (r *Receiver) TakeInputs() (inputs []core.Input) {
	r.service.Look(func() { inputs, r.inputs = r.inputs, nil })
	return inputs
}

// TakeAnonymous is the same for the calls of Anonymous.
func (r *Receiver) TakeAnonymous() (from []core.Address) {
	r.service.Look(func() { from, r.anonymous = r.anonymous, nil })
	return from
}

// TakeTroubles is the same for the calls of Troubled.
func (r *Receiver) TakeTroubles() (troubles []core.Phrase) {
	r.service.Look(func() { troubles, r.troubles = r.troubles, nil })
	return troubles
}

// Connections counts the calls of Connected that NextConnection has not returned.
func (r *Receiver) Connections() (count int) {
	r.service.Look(func() { count = len(r.gaps) })
	return count
}

func next[T any](s *Service, what string, queue *[]T) (first T) {
	s.TB.Helper()
	s.Await(what, func() bool {
		if len(*queue) == 0 {
			return false
		}
		first, *queue = (*queue)[0], (*queue)[1:]
		return true
	})
	return first
}

// Receive implements core.Receiver.
func (r *Receiver) Receive(inputs []core.Input) (err error) {
	r.service.Change(func() {
		if err = r.failure; err == nil || errors.Is(err, core.ErrKeptInMemory) {
			r.inputs = append(r.inputs, inputs...)
		}
	})
	return err
}

// Menu implements core.Receiver.
func (r *Receiver) Menu() (menu []core.MenuItem) {
	r.service.Look(func() { menu = r.menu })
	return menu
}

// Complete knows the jobs fixer, finance and release.
func (r *Receiver) Complete(_ core.Sender, _, typed string) []string {
	return slices.DeleteFunc([]string{"fixer", "finance", "release"}, func(job string) bool {
		return !strings.HasPrefix(job, typed)
	})
}

// Connected implements core.Receiver.
func (r *Receiver) Connected(afterGap bool) {
	r.service.Change(func() { r.gaps = append(r.gaps, afterGap) })
}

// Troubled implements core.Receiver.
func (r *Receiver) Troubled(trouble core.Phrase) {
	r.service.Change(func() { r.troubles = append(r.troubles, trouble) })
}

// Unreadable implements core.Receiver.
func (r *Receiver) Unreadable(sender string, _ error) {
	r.service.Change(func() { r.unreadable = append(r.unreadable, sender) })
}

// Anonymous implements core.Receiver.
func (r *Receiver) Anonymous(from core.Address, _ string) {
	r.service.Change(func() { r.anonymous = append(r.anonymous, from) })
}

// MenuRegistered implements core.Receiver.
func (r *Receiver) MenuRegistered(err error) {
	r.service.Change(func() { r.menuResults = append(r.menuResults, err) })
}
