package control

import (
	"io"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func (b *bench) send(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		_, err := b.SendMail(t.Context(), core.Mail{To: "bob", Text: text})
		require.NoError(t, err)
	}
}

// watch gives each text as the watcher writes it, and then why it ended.
func (b *bench) watch(t *testing.T, takeOver bool) (<-chan string, <-chan error) {
	texts, ended := make(chan string), make(chan error, 1)
	go func() {
		ended <- b.WatchMail(t.Context(), "bob", takeOver, func(letters []Letter) (int, error) {
			for written, letter := range letters {
				select {
				case texts <- letter.Text:
				case <-t.Context().Done():
					return written, io.ErrClosedPipe
				}
			}
			return len(letters), nil
		})
	}()
	return texts, ended
}

func TestOnlyWhatWasWrittenLeavesTheQueue(t *testing.T) {
	b := newBench(t, nil)
	var want []string
	for i := range 120 {
		want = append(want, strconv.Itoa(i))
	}
	b.send(t, want...)
	err := b.ReadMail(t.Context(), "bob", func([]Letter) (int, error) { return 2, io.ErrClosedPipe })
	require.ErrorIs(t, err, io.ErrClosedPipe)

	// The queue is free as soon as the failed read has returned.
	var got []string
	require.NoError(t, b.ReadMail(t.Context(), "bob", func(letters []Letter) (int, error) {
		got = append(got, recordsOf(letters, func(letter Letter) string { return letter.Text })...)
		return len(letters), nil
	}))
	assert.Equal(t, want[2:], got)

	status, err := b.Status(t.Context())
	require.NoError(t, err)
	assert.Empty(t, status.Mail)
	history, err := b.MailHistory(t.Context(), "bob", 0)
	require.NoError(t, err)
	assert.Len(t, history, len(want))
}

func TestAQueueHasOneReader(t *testing.T) {
	b := newBench(t, nil)
	first, firstEnded := b.watch(t, true)
	b.send(t, "one")
	require.Equal(t, "one", <-first)

	held := core.Say("error.mail_held")
	require.ErrorIs(t, b.ReadMail(t.Context(), "bob", nil), held)
	_, politeEnded := b.watch(t, false)
	require.ErrorIs(t, <-politeEnded, held)

	second, _ := b.watch(t, true)
	require.ErrorIs(t, <-firstEnded, core.Say("error.mail_taken_over"))
	b.send(t, "two")
	assert.Equal(t, "two", <-second)
}

func TestAStuckWatcherIsTakenOverAndLosesNothing(t *testing.T) {
	b := newBench(t, nil)
	b.send(t, "one", "two")
	stuck, _ := b.watch(t, true)
	require.Equal(t, "one", <-stuck)

	next, _ := b.watch(t, true)
	assert.Equal(t, []string{"one", "two"}, []string{<-next, <-next})
}
