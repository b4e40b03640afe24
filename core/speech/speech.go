// Package speech turns a sound file into words, with the program that the config's transcribe key names.
package speech

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/system/process"
)

const (
	// TimeLimit is how long the program may take for one file.
	TimeLimit = 2 * time.Minute
	// maxWordsBytes is about a quarter of an hour of speech.
	maxWordsBytes = 16 << 10
	// errorLength is how much is quoted of the last line that a program which failed wrote to its standard error.
	errorLength = 300
)

// ErrOff says that the config names no program.
var ErrOff = core.Say("words.no_transcribe")

// Transcriber runs the program for one file at a time, since a speech model takes much memory.
type Transcriber struct {
	live      *config.Live
	tracker   *process.Tracker
	environ   []string
	timeLimit time.Duration
	// busy holds a value while the program runs.
	busy chan struct{}
}

// New makes a Transcriber whose program gets the daemon's environment without the config's secrets.
func New(live *config.Live, tracker *process.Tracker, environ []string, timeLimit time.Duration) *Transcriber {
	return &Transcriber{
		live: live, tracker: tracker, environ: environ, timeLimit: timeLimit, busy: make(chan struct{}, 1),
	}
}

// FindProgram gives the path of a program that is named by its path, or is in the PATH.
func FindProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", core.Say("words.no_program").With("Program", name)
	}
	return path, nil
}

// Transcribe gives the words in the file at an absolute path, on one line. None of the program's processes is left
// when it returns.
func (t *Transcriber) Transcribe(ctx context.Context, path string) (string, error) {
	select {
	case t.busy <- struct{}{}:
		defer func() { <-t.busy }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	cfg := t.live.Current()
	if len(cfg.Transcribe) == 0 {
		return "", ErrOff
	}
	program, err := FindProgram(cfg.Transcribe[0])
	if err != nil {
		return "", err
	}
	// Some programs leave files in the folder that they work in.
	dir, err := os.MkdirTemp("", "veglia-speech-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	printed, err := t.run(ctx, core.Program{
		Path: program, Args: slices.Concat(cfg.Transcribe[1:], []string{path}), Dir: dir,
		Env: environ.WithoutSecrets(t.environ, cfg).With(environ.NoPrompts...),
	})
	words := strings.Join(strings.Fields(strings.ToValidUTF8(printed, "\ufffd")), " ")
	if err == nil && words == "" {
		err = core.Say("words.no_speech")
	}
	return words, err
}

// run gives what a program printed, if it ended well and within the limits.
func (t *Transcriber) run(ctx context.Context, program core.Program) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	tooSlow := core.Say("words.transcribe_slow").WithDuration("Limit", t.timeLimit)
	defer time.AfterFunc(t.timeLimit, func() { cancel(tooSlow) }).Stop()

	output, outputErr := newCapture(func(from io.Reader) []byte {
		// A read that fails ends the output, and the program's status says whether that was all.
		printed, _ := io.ReadAll(io.LimitReader(from, maxWordsBytes+1))
		if len(printed) > maxWordsBytes {
			cancel(core.Say("words.transcribe_long").Counting(maxWordsBytes >> 10))
		}
		return printed
	})
	complaints, complaintsErr := newCapture(readTail)
	err := errors.Join(outputErr, complaintsErr)
	var outcome string
	if err == nil {
		program.Stdout, program.Stderr = output.input, complaints.input
		outcome, err = t.runToEnd(ctx, program)
	}
	printed, complaint := output.finish(), strings.TrimSpace(complaints.finish())
	switch {
	case err != nil:
		return "", err
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case outcome == "exit status 0":
		return printed, nil
	}
	if complaint = t.live.Mask(complaint); complaint != "" {
		outcome += ": " + literal.Line(complaint[strings.LastIndexAny(complaint, "\r\n")+1:], errorLength)
	}
	return "", core.Say("words.transcribe_failed").With("Outcome", outcome)
}

func (t *Transcriber) runToEnd(ctx context.Context, program core.Program) (outcome string, _ error) {
	tree, err := t.tracker.Start(0, program)
	if err != nil {
		return "", err
	}
	select {
	case <-tree.Done():
	case <-ctx.Done():
	}
	err = tree.Stop()
	return tree.Outcome(), err
}
