package mcp

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/control"
)

const (
	maxRequestBytes = 64 << 10
	// readTimeout bounds the reading of a request, and how long an idle connection is kept.
	readTimeout = 30 * time.Second
)

// ListenOwner serves the owner's tools over HTTP, at /mcp, to whoever has the token. It returns nil
// when ctx ends, and at once with a core.Phrase when it cannot listen.
func ListenOwner(ctx context.Context, daemon *control.Client, assistant config.Assistant) error {
	tools := newOwnerServer(daemon)
	getServer := func(*http.Request) *sdk.Server { return tools }
	handler := sdk.NewStreamableHTTPHandler(getServer, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxRequestBytes,
		// The SDK's check of the Host header is off, because a tunnel or a proxy passes on its public host
		// name. The token already keeps web pages out.
		DisableLocalhostProtection: true,
	})
	routes := http.NewServeMux()
	routes.Handle("/mcp", auth.RequireBearerToken(verifyToken(assistant.Token), nil)(handler))
	server := &http.Server{Addr: assistant.Listen, Handler: routes, ReadTimeout: readTimeout}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return core.Say("mcp.cannot_listen").With("Address", assistant.Listen).With("Error", err.Error())
	}
	return nil
}

func verifyToken(token string) auth.TokenVerifier {
	return func(_ context.Context, given string, _ *http.Request) (*auth.TokenInfo, error) {
		if token == "" || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
			return nil, auth.ErrInvalidToken
		}
		// The SDK wants an expiry. This one covers the request.
		return &auth.TokenInfo{Expiration: time.Now().Add(time.Hour)}, nil
	}
}
