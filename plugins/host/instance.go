package host

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// instance is one started plugin.
type instance struct {
	host       *Host
	entry      core.Plugin
	process    *pluginProcess
	connection *grpc.ClientConn
	stderr     stderrTail

	stopping sync.Once
	stopErr  error
}

// stop returns once no process of the plugin is left.
func (i *instance) stop() error {
	i.stopping.Do(func() {
		i.stopErr = i.process.stop()
		if i.connection != nil {
			i.connection.Close()
		}
	})
	return i.stopErr
}

func (i *instance) hasEnded() bool {
	select {
	case <-i.process.tree.Done():
		return true
	default:
		return false
	}
}

func (i *instance) checkAndStop(ctx context.Context, check func(context.Context) (*protocol.CheckReply, error)) error {
	defer func() { _ = i.stop() }()
	reply, err := call(ctx, i, i.host.limits.answer, check)
	if err != nil || reply.GetProblem() == "" {
		return err
	}
	return pluginError(i.entry, core.Say("plugin.settings").With("Detail", i.sanitize(reply.GetProblem())))
}

// call makes one call within a time limit, and explains its failure.
func call[Reply any](
	ctx context.Context, plugin *instance, limit time.Duration, do func(context.Context) (Reply, error),
) (Reply, error) {
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(limit, cancel)
	defer timer.Stop()
	reply, err := do(limited)
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case limited.Err() != nil:
		return reply, pluginError(plugin.entry, core.Say("plugin.silent").WithDuration("Wait", limit))
	}
	return reply, plugin.explain(err)
}

// explain turns the error of a call into what the owner should read.
func (i *instance) explain(err error) error {
	code := status.Code(err)
	switch {
	case code == codes.Unimplemented:
		return pluginError(i.entry, core.Say("plugin.wrong_kind"))
	case code == codes.Unavailable:
		_ = i.stop()
		return pluginError(i.entry, core.Say("plugin.crashed").With("Detail", i.describeExit()))
	case errors.Is(err, io.EOF):
		return pluginError(i.entry, core.Say("plugin.no_result"))
	}
	return pluginError(i.entry, core.Say("plugin.failed").With("Detail", i.sanitize(status.Convert(err).Message())))
}

// describeExit gives a stopped plugin's exit status and the end of its standard error.
func (i *instance) describeExit() string {
	words := i.process.tree.Outcome()
	if said := i.stderr.String(); said != "" {
		words += ": " + said
	}
	return i.sanitize(words)
}

// sanitize makes a plugin's words fit for a message: short, valid, and without the config's secrets.
func (i *instance) sanitize(text string) string {
	const longest = 600
	return literal.Shorten(i.host.live.Current().Mask(text), longest)
}

func validUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// pluginError words a problem with the plugin's name and its place in the config.
func pluginError(entry core.Plugin, problem core.Phrase) core.Phrase {
	name := entry.Name
	if entry.Source != "" {
		name += " (" + entry.Source + ")"
	}
	return core.Say("plugin.about").With("Plugin", name).WithPhrase("Problem", problem)
}
