// Package console is the core.Transport for the terminal that the daemon runs in.
//
// Each button is shown with a code, such as [kdm1], and typing the code presses it. A code is never
// given to a second button, so a line typed late cannot land on a newer card.
package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"

	"golang.org/x/term"

	"github.com/veglia-bot/veglia/core"
)

// Owner is the id of the sender of every input: whoever has the terminal has the machine.
const Owner = "owner"

// Transport is one terminal, or any pair of streams.
type Transport struct {
	in      io.Reader
	reading sync.Once
	lines   chan string
	// session keeps the ids of messages and inputs apart from those of earlier processes.
	session string
	styled  bool

	mu     sync.Mutex
	out    io.Writer
	cards  *cards
	inputs int
	// form is what the next line of text answers.
	form *core.Input
}

// New reads lines from in, which may be nil or closed, and prints to out.
func New(in io.Reader, out io.Writer) *Transport {
	styled := isTerminal(out) && runtime.GOOS != "windows" && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &Transport{
		in:      in,
		lines:   make(chan string),
		out:     out,
		session: rand.Text()[:10],
		styled:  styled,
		cards:   newCards(),
	}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func address() core.Address { return core.Address{Service: core.Console} }

// Name implements core.Transport.
func (t *Transport) Name() string { return core.Console }

// Split leaves the message whole: a terminal has no limits.
func (t *Transport) Split(message core.Message) []core.Message { return []core.Message{message} }

// RateLimit implements core.Transport.
func (t *Transport) RateLimit(core.Address) core.RateLimit { return core.RateLimit{} }

// Send implements core.Transport.
func (t *Transport) Send(_ context.Context, envelope core.Envelope) (core.MessageRef, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ref := core.MessageRef{At: address(), ID: fmt.Sprintf("%s-%d", t.session, t.cards.count)}
	return ref, t.show(t.cards.add(ref), envelope.Message)
}

// Edit prints the message again, if it has changed.
func (t *Transport) Edit(_ context.Context, sent core.MessageRef, message core.Message) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	message.Files = nil
	return t.show(t.cards.of(sent), message)
}

func (t *Transport) show(card *card, message core.Message) error {
	text := t.renderBlocks(message.Blocks) + t.renderButtons(card, message.Buttons)
	if !card.wouldChange(text) {
		return nil
	}
	if _, err := io.WriteString(t.out, t.renderFiles(message.Files)+text+"\n"); err != nil {
		return err
	}
	card.markPrinted(text)
	return nil
}

// Respond prints a toast. After a form's prompt, the next line of text is its answer.
func (t *Transport) Respond(_ context.Context, input core.Input, response core.Response) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var blocks []core.Block
	if response.Toast != "" {
		blocks = append(blocks, core.TextBlock(core.Line, response.Toast))
	}
	if form := response.Form; form != nil {
		t.form = &core.Input{Form: true, Press: &form.Press, About: input.About}
		blocks = append(blocks, core.TextBlock(core.Heading, form.Title), core.TextBlock(core.Line, form.Label))
	}
	if len(blocks) == 0 {
		return nil
	}
	_, err := io.WriteString(t.out, t.renderBlocks(blocks)+"\n")
	return err
}

// Download always fails: no input of the console has a file.
func (t *Transport) Download(context.Context, core.Upload) (io.ReadCloser, error) {
	return nil, errors.ErrUnsupported
}

// Invitation always fails, with a phrase that says what to do instead.
func (t *Transport) Invitation(context.Context, string) (core.Phrase, error) {
	return core.Phrase{}, core.Say("console.no_pairing")
}
