package core

import (
	"context"
	"time"
)

// Notifier is a service that only sends, such as e-mail.
type Notifier interface {
	// Notify returns once the service has accepted the notification. Errors are as for Transport.Send.
	Notify(ctx context.Context, notification Notification) error
}

// Notification is a notice as a notifier gets it.
type Notification struct {
	// Key is an idempotency key: it is the same on every try.
	Key  string
	Kind NoticeKind
	At   time.Time
	Job  string
	// Report is the one that a ReportNotice is about.
	Report ReportID
	// Title is one line. Text and HTML each hold the whole message. HTML is empty when an earlier try was
	// rejected, in case the markup was the cause.
	Title  string
	Text   string
	HTML   string
	Files  []File
	Silent bool
}
