package nats

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// readWait is how long one readRequest waits for mail.
	readWait = 15 * time.Second
	// readerLife is how long a reader that makes no request keeps its queue.
	readerLife = readWait + callTimeout
	// receiptTimeout is how long a reader that is being ended may still confirm what it was writing.
	receiptTimeout = 2 * time.Second
)

var errNoReader = errors.New("the daemon has let this reader go")

func (s *session) post(_ context.Context, host string, p postRequest) (postAnswer, error) {
	early, err := core.Read(s.store, func(tx *core.Tx) bool {
		return readUpTo(tx, sourceOf(host, p.Origin)) < p.After
	})
	if early || err != nil {
		return postAnswer{Early: true}, err
	}
	mail, err := s.sendMail(p.Mail)
	return postAnswer{Mail: mail}, err
}

func (f *Fleet) sendMail(mail core.Mail) (core.Mail, error) {
	return f.engine.SendMail(core.Actor{Via: core.ViaCommandLine}, mail)
}

func (s *session) history(_ context.Context, _ string, h historyRequest) ([]core.Mail, error) {
	messages, err := s.engine.MailHistory(h.Name, h.Limit)
	return firstPage(slices.DeleteFunc(messages, func(mail core.Mail) bool { return mail.ID <= h.After })), err
}

// firstPage is as many messages, from the first, as one NATS message holds even if JSON escapes every byte.
func firstPage(messages []core.Mail) []core.Mail {
	const room, envelope = 128 << 10, 256
	size := 0
	for i, mail := range messages {
		size += len(mail.Text) + len(mail.Key) + envelope
		if size > room && i > 0 {
			return messages[:i]
		}
	}
	return messages
}

// remoteReaders read queues at the daemon on behalf of the commands that read mail on workers.
type remoteReaders struct {
	mu sync.Mutex
	// latest has the newest reader for each worker and queue. A worker allows only one at a time.
	latest map[[2]string]*remoteReader
}

type remoteReader struct {
	id       string
	mail     chan []core.Mail
	receipts chan int
	stop     context.CancelFunc
	expiry   *time.Timer
	// done is closed once the queue is given up, for the reason in err.
	done chan struct{}
	err  error
}

func (s *session) read(ctx context.Context, host string, request readRequest) (readAnswer, error) {
	reader := s.readerOf(ctx, host, request)
	if reader == nil {
		return readAnswer{}, errNoReader
	}
	reader.expiry.Reset(readerLife)
	if request.Written != nil {
		reader.confirm(*request.Written)
	}
	switch {
	case request.Close:
		reader.stop()
		reader.confirm(0)
		<-reader.done
		return readAnswer{Done: true}, nil
	case request.TakeOver && request.Open:
		// The worker must learn at once that it has taken the queue over, or after a lost connection it would
		// take it over again, from a newer reader.
		return readAnswer{}, nil
	}
	select {
	case messages := <-reader.mail:
		return readAnswer{Messages: messages}, nil
	case <-reader.done:
		return readAnswer{Done: true}, reader.err
	case <-time.After(readWait):
		return readAnswer{}, nil
	}
}

func (s *session) readerOf(ctx context.Context, host string, request readRequest) *remoteReader {
	s.readers.mu.Lock()
	defer s.readers.mu.Unlock()
	key := [2]string{host, core.FoldName(request.Name)}
	previous := s.readers.latest[key]
	if !request.Open {
		if previous == nil || previous.id != request.Reader {
			return nil
		}
		return previous
	}
	ctx, stop := context.WithCancel(ctx)
	reader := &remoteReader{
		id: request.Reader, mail: make(chan []core.Mail), receipts: make(chan int, 1), stop: stop,
		expiry: time.AfterFunc(readerLife, stop), done: make(chan struct{}),
	}
	s.readers.latest[key] = reader
	s.group.Go(func() error {
		defer close(reader.done)
		defer stop()
		if previous != nil {
			previous.stop()
			previous.confirm(0)
			<-previous.done
		}
		// A reader's failure goes to its worker, and does not end the session.
		reader.err = s.serveReader(ctx, request, reader)
		return nil
	})
	return reader
}

func (s *session) serveReader(ctx context.Context, first readRequest, reader *remoteReader) error {
	// WatchMail takes the queue from any other reader, whereas ReadMail fails if there is one. So a reader that
	// must not take over reads first.
	if !first.TakeOver {
		if err := s.engine.ReadMail(ctx, first.Name, reader.deliver); err != nil || !first.Watch {
			return err
		}
	}
	return s.engine.WatchMail(ctx, first.Name, reader.deliver)
}

func (r *remoteReader) confirm(written int) {
	select {
	case r.receipts <- max(written, 0):
	default:
	}
}

func (r *remoteReader) deliver(ctx context.Context, messages []core.Mail) (int, error) {
	messages = firstPage(messages)
	select {
	case r.mail <- messages:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	select {
	case written := <-r.receipts:
		return min(written, len(messages)), nil
	case <-ctx.Done():
	}
	select {
	case written := <-r.receipts:
		return min(written, len(messages)), ctx.Err()
	case <-time.After(receiptTimeout):
		return 0, ctx.Err()
	}
}
