package nats

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

const dialTimeout = 5 * time.Second

// retryBackoff is the wait between tries at anything that has failed.
var retryBackoff = core.Backoff{First: 100 * time.Millisecond, Longest: 5 * time.Second}

// connection is never reopened, so nothing that was meant for one moment is sent at a later one.
type connection struct {
	*nats.Conn
	streams jetstream.JetStream
}

// connectionUser works with a connection until it fails. Its context ends when the connection does.
type connectionUser func(context.Context, *connection) error

// keepConnected calls use with one connection after another, until ctx ends. Each failure is given to failed.
func keepConnected(
	ctx context.Context, server config.NATS, extra []nats.Option, use connectionUser, failed func(error),
) {
	for retry := (retrier{}); ctx.Err() == nil; retry.wait(ctx, nil) {
		err := connect(ctx, server, extra, use)
		if ctx.Err() == nil {
			retry.logFailure("the NATS server cannot be used", err)
			failed(err)
		}
	}
}

func connect(ctx context.Context, server config.NATS, extra []nats.Option, use connectionUser) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	options := append(loginOptions(server),
		nats.NoReconnect(), nats.Timeout(dialTimeout), nats.PingInterval(core.MaxSleep),
		nats.ClosedHandler(func(c *nats.Conn) { cancel(cmp.Or(c.LastError(), nats.ErrConnectionClosed)) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				cancel(err)
			}
		}))
	conn, err := nats.Connect(server.URL, append(options, extra...)...)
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

// retrier spaces out the tries at something that may stay out of reach all night, and keeps them from filling
// the log.
type retrier struct {
	failures int
	// began is when the current try started, and logged the last error that was logged.
	began  time.Time
	logged string
}

// logFailure logs a failed try at connecting, unless it only repeats the last. The owner hears of the outage from
// the daemon. A try that lasted longer than any timeout must have worked for a while, so the back-off starts again
// after it.
func (r *retrier) logFailure(what string, err error) {
	if time.Since(r.began) > callTimeout+dialTimeout {
		*r = retrier{}
	}
	if r.logged != err.Error() {
		r.logged = err.Error()
		slog.Info(what, "error", inEnglish(err))
	}
}

// wait sleeps until the next try is due, or until wake delivers.
func (r *retrier) wait(ctx context.Context, wake <-chan struct{}) {
	r.failures++
	sleep(ctx, retryBackoff.After(r.failures), wake)
	r.began = time.Now()
}

// sleep waits for a duration or until wake delivers. It returns false once ctx has ended.
func sleep(ctx context.Context, duration time.Duration, wake <-chan struct{}) bool {
	select {
	case <-time.After(duration):
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
