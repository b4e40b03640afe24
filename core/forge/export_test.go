package forge

import (
	"context"
	"time"
)

func init() { retryPauses = []time.Duration{0, 0} }

// Addresses gives a forge's page and the root of its API.
func Addresses(found Forge) (page, api string) {
	return found.(*repository).site.Page.String(), found.(*repository).api.String()
}

// TokenOf gives the token that a call would send, and contacts no server.
func TokenOf(ctx context.Context, found Forge) (string, error) {
	return found.(*repository).usableToken(ctx)
}

func WithTimeLimit(found Forge, limit time.Duration) Forge {
	found.(*repository).timeLimit = limit
	return found
}
