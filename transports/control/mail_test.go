package control

import (
	"io"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

func (f *fixture) send(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		_, err := Call(t.Context(), f.Client, api.SendMail, api.NewMail{To: "bob", Text: text})
		require.NoError(t, err)
	}
}

// watch gives each text as the watcher writes it, and then why it ended.
func (f *fixture) watch(t *testing.T, takeOver bool) (<-chan string, <-chan error) {
	texts, ended := make(chan string), make(chan error, 1)
	go func() {
		ended <- f.deliver(t, api.WatchMail, takeOver, func(messages []api.Mail) (int, error) {
			for written, message := range messages {
				select {
				case texts <- message.Text:
				case <-t.Context().Done():
					return written, io.ErrClosedPipe
				}
			}
			return len(messages), nil
		})
	}()
	return texts, ended
}

func TestOnlyWhatWasWrittenLeavesTheQueue(t *testing.T) {
	f := newFixture(t, nil)
	var want []string
	for i := range 120 {
		want = append(want, strconv.Itoa(i))
	}
	f.send(t, want...)
	err := f.deliver(t, api.ReadMail, false, func([]api.Mail) (int, error) { return 2, io.ErrClosedPipe })
	require.ErrorIs(t, err, io.ErrClosedPipe)

	// The queue is free as soon as the failed read has returned.
	var got []string
	require.NoError(t, f.deliver(t, api.ReadMail, false, func(messages []api.Mail) (int, error) {
		for _, message := range messages {
			got = append(got, message.Text)
		}
		return len(messages), nil
	}))
	assert.Equal(t, want[2:], got)

	status, err := Call(t.Context(), f.Client, api.GetStatus, api.None{})
	require.NoError(t, err)
	assert.Empty(t, status.Mail)
	history, err := Call(t.Context(), f.Client, api.MailHistory, api.Queue{Name: "bob"})
	require.NoError(t, err)
	assert.Len(t, history, len(want))
}

func TestAQueueHasOneReader(t *testing.T) {
	f := newFixture(t, nil)
	first, firstEnded := f.watch(t, true)
	f.send(t, "one")
	require.Equal(t, "one", <-first)

	held := core.Say("error.mail_held")
	require.ErrorIs(t, f.deliver(t, api.ReadMail, false, nil), held)
	_, politeEnded := f.watch(t, false)
	require.ErrorIs(t, <-politeEnded, held)

	second, _ := f.watch(t, true)
	require.ErrorIs(t, <-firstEnded, core.Say("error.mail_taken_over"))
	f.send(t, "two")
	assert.Equal(t, "two", <-second)
}

func TestAStuckWatcherIsTakenOverAndLosesNothing(t *testing.T) {
	f := newFixture(t, nil)
	f.send(t, "one", "two")
	stuck, _ := f.watch(t, true)
	require.Equal(t, "one", <-stuck)

	next, _ := f.watch(t, true)
	assert.Equal(t, []string{"one", "two"}, []string{<-next, <-next})
}

// deliver has bob's mail handed to write.
func (f *fixture) deliver(t *testing.T, op api.Op[api.Queue, api.None], takeOver bool, write WriteMail) error {
	_, err := CallLong(t.Context(), f.Client, op, api.Queue{Name: "bob", TakeOver: takeOver}, write)
	return err
}
