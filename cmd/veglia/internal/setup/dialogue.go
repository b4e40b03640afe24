package setup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/locales"
)

// Dialogue asks questions, and reads one line for each. Once the input ends, defaults are taken.
type Dialogue struct {
	in      io.Reader
	lines   *bufio.Scanner
	out     io.Writer
	printer locales.Printer
	// silent takes every default without asking.
	silent bool
}

// NewDialogue returns a dialogue in one language. A silent one takes every default, and asks only for
// secrets.
func NewDialogue(in io.Reader, out io.Writer, language string, silent bool) *Dialogue {
	return &Dialogue{
		in:      in,
		lines:   bufio.NewScanner(in),
		out:     out,
		printer: locales.For(core.Preferences{Language: language}),
		silent:  silent,
	}
}

func (d *Dialogue) print(text string) { fmt.Fprintln(d.out, literal.Prose(text)) }

func (d *Dialogue) say(phrase core.Phrase) { d.print(d.printer.Say(phrase)) }

func (d *Dialogue) paragraph(phrase core.Phrase) {
	fmt.Fprintln(d.out)
	d.say(phrase)
}

// question is one value to learn.
type question struct {
	text core.Phrase
	// given is the value of a flag. When it is not empty, it is checked and the question is not asked.
	// suggested is the answer when nothing is typed.
	given, suggested string
	// accept checks an answer and keeps it.
	accept func(answer string) error
}

// ask repeats a question until its answer is accepted, for as long as someone is answering.
func (d *Dialogue) ask(ctx context.Context, q question) error {
	for q.given == "" && !d.silent {
		fmt.Fprintf(d.out, "\n%s [%s]: ", d.printer.Say(q.text), literal.Prose(q.suggested))
		answer, err := d.read(ctx, d.nextLine)
		if errors.Is(err, io.EOF) {
			fmt.Fprintln(d.out)
			d.silent = true
			break
		}
		if err != nil {
			return err
		}
		if err = q.accept(cmp.Or(answer, q.suggested)); err == nil {
			return nil
		}
		d.say(config.PhraseOf(err))
	}
	return q.accept(cmp.Or(q.given, q.suggested))
}

// oneOf accepts a choice or its position. It never repeats a wrong answer, which may be a token.
func oneOf(chosen *string, choices ...string) func(string) error {
	return func(answer string) error {
		for i, choice := range choices {
			if strings.EqualFold(answer, choice) || answer == fmt.Sprint(i+1) {
				*chosen = choice
				return nil
			}
		}
		return core.Say("setup.choose").With("Choices", strings.Join(choices, ", "))
	}
}

// Confirm is true only when someone answers yes, in English or in the dialogue's language.
func (d *Dialogue) Confirm(ctx context.Context, text core.Phrase) (yes bool, err error) {
	isIn := func(list core.Phrase, answer string) bool {
		return slices.Contains(strings.Fields(d.printer.Say(list)), strings.ToLower(answer))
	}
	no := strings.Fields(d.printer.Say(core.Say("setup.no_words")))[0]
	err = d.ask(ctx, question{text: text, suggested: no, accept: func(answer string) error {
		yes = isIn(core.Say("setup.yes_words"), answer)
		if !yes && !isIn(core.Say("setup.no_words"), answer) {
			return core.Say("setup.yes_or_no")
		}
		return nil
	}})
	return yes, err
}

// secret reads a line that a terminal does not show. At the end of the input the error is io.EOF.
func (d *Dialogue) secret(ctx context.Context, text core.Phrase) (string, error) {
	fmt.Fprint(d.out, d.printer.Say(text)+": ")
	defer fmt.Fprintln(d.out)
	file, isFile := d.in.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return d.read(ctx, d.nextLine)
	}
	terminal := int(file.Fd())
	before, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	// Without this, an interrupt would leave the terminal's echo off.
	defer func() { _ = term.Restore(terminal, before) }()
	return d.read(ctx, func() (string, error) {
		typed, err := term.ReadPassword(terminal)
		return string(typed), err
	})
}

func (d *Dialogue) nextLine() (string, error) {
	if !d.lines.Scan() {
		return "", cmp.Or(d.lines.Err(), io.EOF)
	}
	return d.lines.Text(), nil
}

// read calls next, and returns early when ctx ends. A blocked read cannot be cancelled, so its goroutine
// is left behind.
func (d *Dialogue) read(ctx context.Context, next func() (string, error)) (string, error) {
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = next()
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")), err
	case <-ctx.Done():
		return "", core.Say("setup.interrupted")
	}
}
