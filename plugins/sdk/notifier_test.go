package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// fakeNotifier does what a bulletin's title names.
type fakeNotifier struct{}

// waiting is closed inside the plugin's process when the bulletin "wait" has arrived.
var waiting = make(chan struct{})

func (fakeNotifier) Check(settings sdk.Settings) error {
	return settings.Decode(&struct{ Room string }{})
}

func (fakeNotifier) Notify(ctx context.Context, settings sdk.Settings, bulletin sdk.Bulletin) error {
	cause := errors.New("why")
	switch bulletin.Title {
	case "echo bulletin":
		return errors.New(asJSON(bulletin))
	case "echo settings":
		return errors.New(string(settings))
	case "plain":
		return cause
	case "wordless":
		return errors.New("")
	case "long":
		return errors.New(huge())
	case "rejected":
		return sdk.Rejected(cause)
	case "wrapped":
		return fmt.Errorf("sending: %w", sdk.Misconfigured(cause))
	case "later":
		return sdk.RetryAfter(cause, 90*time.Second)
	case "wait":
		close(waiting)
		<-ctx.Done()
		close(cancelled)
	case "await waiting":
		<-waiting
	case "await cancelled":
		<-cancelled
	case "panic":
		panic("the notifier's own bug")
	}
	return nil
}

func (p *plugin) notify(ctx context.Context, bulletin *protocol.Bulletin) (*protocol.NotifyReply, error) {
	settings := &protocol.Settings{Json: []byte(`{"room": "a"}`)}
	return protocol.NewNotifierClient(p).Notify(ctx, &protocol.NotifyRequest{Settings: settings, Bulletin: bulletin})
}

func (p *plugin) replyTo(t *testing.T, bulletin *protocol.Bulletin) *protocol.NotifyReply {
	t.Helper()
	reply, err := p.notify(p.ctx, bulletin)
	require.NoError(t, err)
	return reply
}

func TestCheckGivesTheNotifiersProblem(t *testing.T) {
	p := startPlugin(t, "notifier")
	for settings, want := range map[string]string{
		`{"room": "a"}`: "",
		`{"rom": "a"}`:  `unknown key "rom": this plugin's keys are room`,
	} {
		reply, err := protocol.NewNotifierClient(p).Check(p.ctx, &protocol.Settings{Json: []byte(settings)})
		require.NoError(t, err)
		assert.Equal(t, want, reply.GetProblem())
	}
}

func TestTheNotifierGetsItsSettingsAndAllOfTheBulletin(t *testing.T) {
	p := startPlugin(t, "notifier")
	assert.Equal(t, `{"room": "a"}`, p.replyTo(t, &protocol.Bulletin{Title: "echo settings"}).GetProblem())

	at := time.Date(2027, 3, 1, 6, 30, 0, 0, time.UTC)
	echoed := p.replyTo(t, &protocol.Bulletin{
		Key: "k", Kind: "report", At: at.UnixMilli(), Job: "j", Title: "echo bulletin", Text: "t", Html: "h",
		Files: []*protocol.File{{Name: "f", Data: []byte{0xff}}}, Silent: true,
	})
	assert.Equal(t, sdk.Bulletin{
		Key: "k", Kind: "report", At: at, Job: "j", Title: "echo bulletin", Text: "t", HTML: "h",
		Files: []sdk.File{{Name: "f", Data: []byte{0xff}}}, Silent: true,
	}, fromJSON[sdk.Bulletin](t, echoed.GetProblem()))

	echoed = p.replyTo(t, &protocol.Bulletin{Title: "echo bulletin"})
	assert.Zero(t, fromJSON[sdk.Bulletin](t, echoed.GetProblem()).At)
}

func TestANotifiersErrorSaysWhetherARetryCanHelp(t *testing.T) {
	p := startPlugin(t, "notifier")
	for title, want := range map[string]*protocol.NotifyReply{
		"sent":     {},
		"plain":    {Problem: "why"},
		"wordless": {Problem: "the notifier gave no reason"},
		"rejected": {Problem: "why", Rejected: true},
		"wrapped":  {Problem: "sending: why", Misconfigured: true},
		"later":    {Problem: "why", RetryAfterMs: 90_000},
	} {
		assertSameMessage(t, want, p.replyTo(t, &protocol.Bulletin{Title: title}))
	}
	assertClipped(t, p.replyTo(t, &protocol.Bulletin{Title: "long"}).GetProblem(), 1<<20)
	assert.ErrorIs(t, sdk.Rejected(context.Canceled), context.Canceled)
}

func TestANotifierTakesMessagesUpToTheProtocolsLimit(t *testing.T) {
	p := startPlugin(t, "notifier")
	withFile := func(size int) *protocol.Bulletin {
		return &protocol.Bulletin{Files: []*protocol.File{{Data: make([]byte, size)}}}
	}
	assert.Empty(t, p.replyTo(t, withFile(protocol.MaxToPlugin-1<<10)).GetProblem())
	_, err := p.notify(p.ctx, withFile(protocol.MaxToPlugin))
	assert.Equal(t, codes.ResourceExhausted, status.Code(err))
}

func TestGivingUpOnANotifyEndsItsContext(t *testing.T) {
	p := startPlugin(t, "notifier")
	ctx, giveUp := context.WithCancel(p.ctx)
	errs := make(chan error, 1)
	go func() {
		_, err := p.notify(ctx, &protocol.Bulletin{Title: "wait"})
		errs <- err
	}()
	p.replyTo(t, &protocol.Bulletin{Title: "await waiting"})
	giveUp()
	assert.Equal(t, codes.Canceled, status.Code(<-errs))
	assert.Empty(t, p.replyTo(t, &protocol.Bulletin{Title: "await cancelled"}).GetProblem())
}

func TestANotifiersPanicEndsTheProcessAndConfirmsNothing(t *testing.T) {
	p := startPlugin(t, "notifier")
	_, err := p.notify(p.ctx, &protocol.Bulletin{Title: "panic"})
	assert.Equal(t, codes.Unavailable, status.Code(err))
	assert.Contains(t, p.requireCrash(t), "panic: the notifier's own bug")
}

func TestANotifierIsNoAgent(t *testing.T) {
	p := startPlugin(t, "notifier")
	_, err := protocol.NewAgentClient(p).Check(p.ctx, &protocol.Profile{})
	assert.Equal(t, codes.Unimplemented, status.Code(err))
}
