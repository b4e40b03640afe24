package sdk

import (
	"context"
	"time"
)

// Notifier is a channel that only sends, such as e-mail. Its errors are shown to the owner, so
// they name the fix and hold no secret.
type Notifier interface {
	// Check says what is wrong with the notifier's keys. It contacts nobody.
	Check(settings Settings) error
	// Notify returns once the service has the bulletin. After an error Veglia tries again, with
	// back-off, unless Rejected, Misconfigured or RetryAfter says otherwise.
	Notify(ctx context.Context, settings Settings, bulletin Bulletin) error
}

// Bulletin is one notice for the owner.
type Bulletin struct {
	// Key is the same on every try, for services that can drop a repeat.
	Key string
	// Kind is request, result, report, alert or message.
	Kind string
	At   time.Time
	Job  string
	// Title is one line. Text and HTML each hold the whole message, but HTML is empty after a rejection.
	Title string
	Text  string
	HTML  string
	Files []File
	// Silent asks for no sound.
	Silent bool
}

// File is a named file's content.
type File struct {
	Name string
	Data []byte
}

// SendError is a failed Notify for which trying again soon will not help. One of the fields after
// Err is set.
type SendError struct {
	Err           error
	Rejected      bool
	Misconfigured bool
	RetryAfter    time.Duration
}

func (e *SendError) Error() string { return e.Err.Error() }

func (e *SendError) Unwrap() error { return e.Err }

// Rejected says that this bulletin will never be accepted. Veglia tries it once more without its
// HTML, then sets it aside and reports that.
func Rejected(err error) error { return &SendError{Err: err, Rejected: true} }

// Misconfigured says that no bulletin will be accepted until the owner changes something. Veglia
// keeps them all, and shows the error in its status.
func Misconfigured(err error) error { return &SendError{Err: err, Misconfigured: true} }

// RetryAfter says that the service wants to be left alone for a while.
func RetryAfter(err error, wait time.Duration) error { return &SendError{Err: err, RetryAfter: wait} }
