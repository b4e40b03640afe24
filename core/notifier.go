package core

import (
	"context"
	"time"
)

// Notifier is a channel that only sends, such as e-mail.
type Notifier interface {
	// Notify returns once the service has the bulletin. Errors are as for Transport.Send.
	Notify(ctx context.Context, notification Notification) error
}

// Notification is a notice as a notifier gets it.
type Notification struct {
	// Key is the same on every try.
	Key  string
	Kind NoticeKind
	At   time.Time
	Job  string
	// Title is one line. Text and HTML each hold the whole message, but HTML is empty after a rejection.
	Title  string
	Text   string
	HTML   string
	Files  []File
	Silent bool
}
