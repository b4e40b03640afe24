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
	// slowClient bounds the reading of a request, and how long an idle connection is kept.
	slowClient = 30 * time.Second
)

// ListenOwner serves the owner's tools over HTTP, at /mcp, to whoever has the token. It returns nil
// when ctx ends, and at once with a core.Phrase when it cannot listen.
func ListenOwner(ctx context.Context, daemon *control.Client, assistant config.Assistant) error {
	tools := newOwnerServer(daemon)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxRequestBytes,
		// A tunnel or a proxy keeps its public host name. The token is what keeps web pages out.
		DisableLocalhostProtection: true,
	})
	routes := http.NewServeMux()
	routes.Handle("/mcp", auth.RequireBearerToken(accepting(assistant.Token), nil)(handler))
	server := &http.Server{Addr: assistant.Listen, Handler: routes, ReadTimeout: slowClient}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return core.Say("mcp.cannot_listen").With("Address", assistant.Listen).With("Error", err.Error())
	}
	return nil
}

func accepting(token string) auth.TokenVerifier {
	return func(_ context.Context, given string, _ *http.Request) (*auth.TokenInfo, error) {
		if token == "" || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
			return nil, auth.ErrInvalidToken
		}
		// The SDK wants an expiry. This one covers the request.
		return &auth.TokenInfo{Expiration: time.Now().Add(time.Hour)}, nil
	}
}
