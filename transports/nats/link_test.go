package nats

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func done(run core.RunID, summary string) core.Update {
	return core.Update{Run: run, End: &core.Ending{Status: core.RunDone, Summary: summary}}
}

func TestAnOrderThatComesAgainStartsNothing(t *testing.T) {
	r := newRig(t)
	daemon, _ := r.dial(DaemonName)
	copies, err := daemon.SubscribeSync(ordersSubject("office"))
	require.NoError(t, err)
	require.NoError(t, daemon.Flush())
	w := r.worker("office", storagetest.Open(t))
	run := r.startRun(w)
	start, err := copies.NextMsg(timeout)
	require.NoError(t, err)

	_, err = daemon.streams.Publish(t.Context(), start.Subject, start.Data)
	require.NoError(t, err)
	later := core.Order{Run: run, ToolResult: &core.ToolResult{Text: "later"}}
	storagetest.Write(t, r.store, func(tx *core.Tx) { r.fleet.Send(tx, "office", later) })
	assert.Equal(t, later, next(t, w.orders))
}

func TestARunWhoseEndNeverComesIsGivenUp(t *testing.T) {
	r, store := newRig(t), storagetest.Open(t)
	first := r.worker("office", store)
	run := r.startRun(first)
	first.stop()
	// As when the server's files are lost with the run's last messages in them.
	storagetest.Write(t, store, func(tx *core.Tx) { activeRunTable(tx).Delete(run) })

	r.worker("office", store)
	assert.Equal(t, core.RunInterrupted, r.run(run).Status)
	assert.Equal(t, "nats.run_lost", r.run(run).Reason.ID)
}

func TestStopallReachesAWorkerAndItsUpdatesWaitWhileTheDaemonsDiskIsFull(t *testing.T) {
	r := newRig(t)
	w := r.worker("office", storagetest.Open(t))
	run := r.startRun(w)

	r.store.full.Store(true)
	require.NoError(t, w.enqueue(workerMessage{Mail: &core.Mail{From: "bob", To: "ada", Text: "Hello."}}))
	_, err := r.engine.StopAll(core.Actor{})
	require.Error(t, err)
	w.heartbeatNow.Wake()
	assert.Equal(t, core.Order{Run: run, Stop: new(core.Say("stop.all"))}, next(t, w.orders))
	w.HandleUpdate(core.Update{Run: run, End: &core.Ending{Status: core.RunStopped}})
	r.eventually(func() bool { return storagetest.Read(t, w.Store, w.outbox.isEmpty) })

	r.store.full.Store(false)
	r.eventually(func() bool { return r.run(run).Status == core.RunStopped })
	messages, err := r.engine.MailHistory("ada", 10)
	require.NoError(t, err)
	assert.Len(t, messages, 1)
}

func TestAWorkerWhoseLeaseIsOverInterruptsItsRun(t *testing.T) {
	r := newRig(t)
	w := r.worker("office", storagetest.Open(t))
	run := r.startRun(w)

	// With heartbeats held back, nothing renews the lease.
	w.heartbeatMu.Lock()
	w.runs.renew(time.Now())
	reason := next(t, w.orders).Interrupt
	w.heartbeatMu.Unlock()
	require.NotNil(t, reason)
	w.HandleUpdate(core.Update{Run: run, End: &core.Ending{Status: core.RunInterrupted, Reason: *reason}})
	r.eventually(func() bool { return r.run(run).Status.HasEnded() })
	assert.Equal(t, core.RunInterrupted, r.run(run).Status)
	assert.Equal(t, "nats.lease_over", r.run(run).Reason.ID)
}

func TestAWorkerIsBusyWhileItHasARun(t *testing.T) {
	r := newRig(t)
	w := r.worker("office", storagetest.Open(t))
	run := r.startRun(w)
	r.eventually(w.busy.Load)
	w.HandleUpdate(done(run, ""))
	r.eventually(func() bool { return !w.busy.Load() })
}

func TestALongMessageIsPutTogetherOnceAcrossRepeats(t *testing.T) {
	t.Parallel()
	sender, receiver := storagetest.Open(t), storagetest.Open(t)
	out, err := openOutbox(sender, updatesSubject)
	require.NoError(t, err)
	summaries := []string{"first", strings.Repeat("é<\x01", 300_000), "last"}
	storagetest.Write(t, sender, func(tx *core.Tx) {
		for _, summary := range summaries {
			data, err := json.Marshal(workerMessage{Update: new(done(1, summary))})
			require.NoError(t, err)
			out.put(tx, "office", data, false)
		}
	})

	var received []string
	failed := false
	in := inbox[workerMessage]{
		store: receiver, troubles: newTracker(), host: "office", subject: updatesSubject("office"),
	}
	in.handle = func(_ context.Context, message workerMessage, _ cursor) error {
		if failed = !failed; failed {
			return os.ErrClosed
		}
		received = append(received, message.Update.End.Summary)
		return nil
	}
	nextBatch := func() []packet { return storagetest.Read(t, sender, out.nextBatch) }
	for next := nextBatch(); len(next) > 0; next = nextBatch() {
		data, err := json.Marshal(batch{Subject: in.subject, Origin: out.origin, Packets: next})
		require.NoError(t, err)
		assert.Less(t, len(data), 1<<20)
		for range len(summaries) + 2 {
			err = in.handleBatch(t.Context(), data)
		}
		require.NoError(t, err)
		out.sent.Store(uint64(next[len(next)-1].ID))
	}
	assert.True(t, assert.ObjectsAreEqual(summaries, received))
	storagetest.Write(t, receiver, func(tx *core.Tx) {
		_, left := core.First(pieceTable(tx, sourceOf("office", out.origin)).All())
		assert.False(t, left)
	})
}

func TestTheServerKeepsAWorkerToItsOwnSubjects(t *testing.T) {
	r := newRig(t)
	barn, refusals := r.dial("barn")
	for _, subject := range []string{
		ordersSubject("office"), ordersSubject("barn"), updatesSubject("office"), callSubject("office", "beat"),
		rollCallSubject, replyPrefix("office") + ".x", "$JS.API.CONSUMER.MSG.NEXT." + ordersStream + ".office",
		"$JS.API.CONSUMER.CREATE." + ordersStream + ".barn", "$JS.API.STREAM.PURGE." + updatesStream,
		"$JS.ACK." + ordersStream + ".office.1.1.1.1.0",
	} {
		require.NoError(t, barn.Publish(subject, nil))
		assert.ErrorContains(t, next(t, refusals), `Publish to "`+subject+`"`)
	}
	for _, subject := range []string{
		">", ordersSubject("office"), updatesSubject("office"), replyPrefix("office") + ".>", "_INBOX.>",
	} {
		_, err := barn.SubscribeSync(subject)
		require.NoError(t, err)
		assert.ErrorContains(t, next(t, refusals), `Subscription to "`+subject+`"`)
	}
}

func TestTheServerWantsCredentialsAndIsKnownByItsCertificate(t *testing.T) {
	r := newRig(t)
	login := *r.config("office", "").NATS
	require.NoError(t, Check(t.Context(), login))
	require.NoError(t, Check(t.Context(), *r.live.Current().NATS))
	wrong := login
	wrong.User = "barn"
	require.ErrorContains(t, Check(t.Context(), wrong), "Authorization Violation")

	other, err := Server{Dir: t.TempDir()}.certificate(members{Address: "127.0.0.1:4222"})
	require.NoError(t, err)
	login.Authority = string(other)
	require.ErrorContains(t, Check(t.Context(), login), "certificate")
}

func TestAWorkerCannotSpeakForAnothersRun(t *testing.T) {
	r := newRig(t)
	office, barn := r.worker("office", storagetest.Open(t)), r.worker("barn", storagetest.Open(t))
	run := r.startRun(office)

	barn.HandleUpdate(done(run, "from the barn"))
	require.NoError(t, barn.enqueue(workerMessage{Lost: run}))
	require.NoError(t, barn.enqueue(workerMessage{Log: &logChange{Run: run, Data: []byte("from the barn")}}))
	require.NoError(t, barn.enqueue(workerMessage{Mail: &core.Mail{From: "barn", To: "ada", Text: "That was all."}}))
	r.eventually(func() bool {
		messages, _ := r.engine.MailHistory("ada", 1)
		return len(messages) == 1
	})
	assert.Equal(t, core.RunRunning, r.run(run).Status)
	assert.NoFileExists(t, r.live.Current().LogFile(run))
}

func TestAMessageThatWasSentToAnotherSubjectIsDropped(t *testing.T) {
	t.Parallel()
	acted := 0
	in := inbox[core.Order]{
		store: storagetest.Open(t), troubles: newTracker(), host: "office", subject: ordersSubject("office"),
	}
	in.handle = func(context.Context, core.Order, cursor) error {
		acted++
		return nil
	}
	for i, host := range []string{"barn", "office"} {
		data, err := json.Marshal(batch{Subject: ordersSubject(host), Packets: []packet{{ID: 1, Data: []byte("{}")}}})
		require.NoError(t, err)
		require.NoError(t, in.handleBatch(t.Context(), data))
		assert.Equal(t, i, acted)
	}
	assert.NoError(t, in.handleBatch(t.Context(), []byte("not JSON")))
}

func TestTheDaemonsCopyOfALogFollowsALostMiddle(t *testing.T) {
	r := newRig(t)
	w := r.worker("office", storagetest.Open(t))
	run, cfg := r.startRun(w), w.Live.Current()
	require.NoError(t, os.MkdirAll(cfg.LogDir(), 0o700))
	for _, text := range []string{"head\n", "head\n" + strings.Repeat("middle\n", 300_000), "head\ngap\ntail\n"} {
		require.NoError(t, os.WriteFile(cfg.LogFile(run), []byte(text), 0o600))
		r.eventually(func() bool {
			copied, _ := os.ReadFile(r.live.Current().LogFile(run))
			return string(copied) == text
		})
	}
	w.HandleUpdate(done(run, ""))
	assert.NoFileExists(t, cfg.LogFile(run))
}

func TestAFullQueueRefusesAtTheSenderButTakesWhatWasKept(t *testing.T) {
	r := newRig(t)
	storagetest.Write(t, r.store, func(tx *core.Tx) {
		tx.MailQueues().Put(core.MailQueue{Name: "ada", Depth: mailbox.MaxQueueDepth, Moved: time.Now()})
	})
	w, mail := r.worker("office", storagetest.Open(t)), core.Mail{From: "bob", To: "ada", Text: "Hello."}
	_, err := w.SendMail(core.Actor{}, mail)
	require.ErrorIs(t, err, core.Say("error.mail_full"))

	w.stop()
	kept, err := w.SendMail(core.Actor{}, mail)
	require.NoError(t, err)
	assert.Zero(t, kept.ID)
	w.outbox.pendingMail.Store(mailbox.MaxQueueDepth)
	_, err = w.SendMail(core.Actor{}, mail)
	require.ErrorIs(t, err, core.Say("nats.mail_full"))

	r.worker("office", w.Store)
	r.eventually(func() bool {
		messages, _ := r.engine.MailHistory("ada", 10)
		return len(messages) == 1
	})
}

func TestTheLongestMailMessagesCrossAndOnlyWhatIsWrittenIsTaken(t *testing.T) {
	r := newRig(t)
	w, text := r.worker("office", storagetest.Open(t)), "x"+strings.Repeat("\x01", mailbox.MaxMailBytes-1)
	for range 5 {
		_, err := w.SendMail(core.Actor{}, core.Mail{From: "bob", To: "ada", Text: text})
		require.NoError(t, err)
	}
	history, err := w.MailHistory("ada", 4)
	require.NoError(t, err)
	assert.Equal(t, []core.MailID{2, 3, 4, 5}, mailbox.IDs(history))

	err = w.ReadMail(t.Context(), "ada", func(_ context.Context, messages []core.Mail) (int, error) {
		if messages[0].ID > 2 {
			return 0, os.ErrClosed
		}
		return 1, nil
	})
	require.ErrorIs(t, err, os.ErrClosed)
	var remaining []core.Mail
	collect := func(_ context.Context, messages []core.Mail) (int, error) {
		remaining = append(remaining, messages...)
		return len(messages), nil
	}
	require.NoError(t, r.engine.ReadMail(t.Context(), "ada", collect))
	require.Equal(t, []core.MailID{3, 4, 5}, mailbox.IDs(remaining))
	assert.True(t, remaining[0].Text == text)
}

func TestSilenceIsNotCountedWhileTheDaemonIsNotRunning(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newPresence(10 * time.Minute)
		assert.Equal(t, workerStatus{}, r.statusOf("office"), "just started")
		r.connected()
		time.Sleep(time.Second)
		assert.True(t, r.recordHeartbeat("office", heartbeat{}))
		assert.False(t, r.recordHeartbeat("office", heartbeat{}))
		assert.True(t, r.statusOf("office").present)

		r.disconnected(os.ErrClosed)
		assert.False(t, r.statusOf("office").present)
		time.Sleep(time.Hour)
		r.connected()
		time.Sleep(time.Minute)
		assert.Equal(t, workerStatus{gone: true, silent: time.Hour + time.Minute, silentWhileLinked: time.Minute},
			r.statusOf("office"))

		r.recordWakeUp()
		assert.Equal(t, workerStatus{}, r.statusOf("office"))
		r.recordHeartbeat("office", heartbeat{Leaving: true})
		assert.Equal(t, workerStatus{gone: true}, r.statusOf("office"))
	})
}
