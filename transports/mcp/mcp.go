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

// english formats the errors that models read, whatever the owner's language is.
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
	handle := func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		text, err := use(ctx, in)
		if err != nil {
			text = english.Error(err)
		}
		content := []sdk.Content{&sdk.TextContent{Text: text}}
		return &sdk.CallToolResult{Content: content, IsError: err != nil}, nil, nil
	}
	sdk.AddTool(server, &tool, handle)
}

// serve returns nil when the client disconnects or ctx ends.
func serve(ctx context.Context, server *sdk.Server, in io.Reader, out io.Writer) error {
	reader, ok := in.(io.ReadCloser)
	if !ok {
		reader = io.NopCloser(in)
	}
	err := server.Run(ctx, &sdk.IOTransport{Reader: reader, Writer: nopWriteCloser{out}})
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }
