// Package protocol is the gRPC protocol between Veglia and its plugins. A plugin written in Go
// needs only package sdk.
package protocol

import "time"

//go:generate go run -C ../tools .

// Version changes only when old plugins can no longer be served.
const Version = 1

// Veglia sets the variable CookieName to CookieValue when it starts a plugin.
const (
	CookieName  = "VEGLIA_PLUGIN"
	CookieValue = "night-watch"
)

// The largest messages, in bytes.
const (
	MaxToPlugin   = 64 << 20
	MaxFromPlugin = 16 << 20
)

// Millis is an instant on the wire. The zero time is zero.
func Millis(at time.Time) int64 {
	if at.IsZero() {
		return 0
	}
	return at.UnixMilli()
}

// Time undoes Millis.
func Time(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}
