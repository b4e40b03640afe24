// Package mcp serves two sets of tools over the Model Context Protocol: those of a running agent,
// and those of the owner's assistant. Both only forward to the daemon, and no server offers both.
package mcp

import (
	"context"
	"errors"
	"io"
	"runtime/debug"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// english words errors for models, whatever the owner's language.
var english = locales.For(core.Preferences{})

func newServer(instructions string) *sdk.Server {
	about := &sdk.Implementation{Name: "veglia", Version: "(unknown)"}
	if build, ok := debug.ReadBuildInfo(); ok {
		about.Version = build.Main.Version
	}
	return sdk.NewServer(about, &sdk.ServerOptions{Instructions: instructions})
}

// addTool offers a tool whose arguments are checked against the schema of In, and whose result is
// text. An error becomes a failed result, which the model reads.
func addTool[In any](server *sdk.Server, tool sdk.Tool, use func(context.Context, In) (string, error)) {
	sdk.AddTool(server, &tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		text, err := use(ctx, in)
		if err != nil {
			text = english.Error(err)
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, IsError: err != nil}, nil, nil
	})
}

// serve returns nil when the client hangs up or ctx ends.
func serve(ctx context.Context, server *sdk.Server, in io.Reader, out io.Writer) error {
	reader, ok := in.(io.ReadCloser)
	if !ok {
		reader = io.NopCloser(in)
	}
	err := server.Run(ctx, &sdk.IOTransport{Reader: reader, Writer: leftOpen{out}})
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }
