package remote

import (
	"errors"
	"net"
)

// IsOffline reports whether a request failed because no connection could be made, to the service or to a proxy.
// It needs the error as it was before Scrub.
func IsOffline(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && (failed.Op == "dial" || failed.Op == "proxyconnect")
}

// ErrNoMessageID is the failure of a send whose answer claims success and names no message.
var ErrNoMessageID = errors.New("the answer names no message")
