package nats

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

const (
	dialTime = 5 * time.Second
	// The pause after a failure doubles from firstPause up to longestPause.
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
)

// connection is never reopened, so nothing that was meant for one moment is sent at a later one.
type connection struct {
	*nats.Conn
	streams jetstream.JetStream
}

// keepConnected calls use with one connection after another, until ctx ends. The context that use
// gets ends with its connection. Each failure is given to failed.
func keepConnected(ctx context.Context, server config.NATS, own []nats.Option, use func(context.Context, *connection) error, failed func(error)) {
	for retry := (backoff{}); ctx.Err() == nil; retry.wait(ctx, nil) {
		if err := connect(ctx, server, own, use); ctx.Err() == nil {
			retry.note("the NATS server cannot be used", err)
			failed(err)
		}
	}
}

func connect(ctx context.Context, server config.NATS, own []nats.Option, use func(context.Context, *connection) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	options := append(loginOptions(server),
		nats.NoReconnect(), nats.Timeout(dialTime), nats.PingInterval(core.MaxSleep),
		nats.ClosedHandler(func(c *nats.Conn) { cancel(cmp.Or(c.LastError(), nats.ErrConnectionClosed)) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				cancel(err)
			}
		}))
	conn, err := nats.Connect(server.URL, append(options, own...)...)
	if err != nil {
		return err
	}
	defer conn.Close()
	streams, err := jetstream.New(conn)
	if err == nil {
		err = use(ctx, &connection{conn, streams})
	}
	return cmp.Or(context.Cause(ctx), err)
}

func loginOptions(server config.NATS) (options []nats.Option) {
	if server.User != "" {
		options = append(options, nats.UserInfo(server.User, server.Password))
	}
	if server.Credentials != "" {
		options = append(options, nats.UserCredentials(server.Credentials))
	}
	if server.CA != "" {
		options = append(options, nats.RootCAs(server.CA))
	}
	if server.Cert != "" {
		options = append(options, nats.ClientCert(server.Cert, server.Key))
	}
	if server.Authority != "" {
		options = append(options, nats.ClientTLSConfig(nil, func() (*x509.CertPool, error) {
			pool := x509.NewCertPool()
			if !pool.AppendCertsFromPEM([]byte(server.Authority)) {
				return nil, errors.New("the join file's certificate is damaged")
			}
			return pool, nil
		}))
	}
	return options
}

// backoff paces the tries at something that may stay out of reach all night.
type backoff struct {
	pause  time.Duration
	began  time.Time
	logged string
}

// note logs a failure, unless it only repeats the last. A try that lasted had worked, and clears the slate.
func (b *backoff) note(what string, err error) {
	if time.Since(b.began) > callTime+dialTime {
		*b = backoff{}
	}
	if b.logged != err.Error() {
		b.logged = err.Error()
		slog.Warn(what, "error", inEnglish(err))
	}
}

func (b *backoff) wait(ctx context.Context, wake <-chan struct{}) {
	b.pause = min(max(2*b.pause, firstPause), longestPause)
	rest(ctx, b.pause, wake)
	b.began = time.Now()
}

// rest waits for a while or for wake, and reports whether to go on.
func rest(ctx context.Context, while time.Duration, wake <-chan struct{}) bool {
	select {
	case <-time.After(while):
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// crew is goroutines that all end once one of them has.
type crew struct {
	ctx     context.Context
	dismiss context.CancelCauseFunc
	members sync.WaitGroup
}

func newCrew(ctx context.Context) *crew {
	c := &crew{}
	c.ctx, c.dismiss = context.WithCancelCause(ctx)
	return c
}

func (c *crew) add(work func(context.Context) error) { c.members.Go(func() { c.dismiss(work(c.ctx)) }) }

// wait returns why they ended.
func (c *crew) wait() error {
	<-c.ctx.Done()
	c.members.Wait()
	return context.Cause(c.ctx)
}
