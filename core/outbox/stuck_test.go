package outbox_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

const mailGetsAll = "notifiers: {mail: {type: webhook, url: \"http://127.0.0.1:1\", send: [message, report]}}\n"

func report(text string) core.Notice { return core.Notice{Kind: core.ReportNotice, Markdown: text} }

func numbered(prefix string, count int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprint(prefix, i))
	}
	return texts
}

func (r *rig) postMessages(texts ...string) {
	for _, text := range texts {
		r.post(agentMessage(text))
	}
}

// hangOn gives no answer to the calls whose text contains words.
func (s *service) hangOn(words string) {
	s.respondWith(func(ctx context.Context, envelope core.Envelope) error {
		if strings.Contains(envelope.Message.Text(), words) {
			<-ctx.Done()
		}
		return ctx.Err()
	})
}

func TestAMessageThatKeepsFailingStepsAsideAndIsNamed(t *testing.T) {
	for name, test := range map[string]struct {
		fail   func(*service)
		within time.Duration
	}{
		"an error":  {func(s *service) { s.failWith("poison", errDown) }, 10 * time.Second},
		"no answer": {func(s *service) { s.hangOn("poison") }, 35 * time.Second},
		"retry later": {func(s *service) {
			s.failWith("poison", &core.SendError{Err: errDown, RetryAfter: 10 * time.Second})
		}, 6 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, oneOwner, func(t *testing.T, r *rig) {
				r.telegram.limit = core.RateLimit{Every: time.Second, Burst: 3}
				test.fail(r.telegram)
				r.start()
				r.postMessages("poison", "one", "two")
				time.Sleep(test.within)
				assert.Equal(t, []string{"one"}, r.telegram.texts()[:min(1, len(r.telegram.texts()))])

				time.Sleep(20 * time.Minute)
				assert.Equal(t, []string{"one", "two"}, r.telegram.texts())
				require.Len(t, r.conditions(), 1)
				assert.Equal(t, "outbox.stuck", r.conditions()[0].ID)
				assert.Contains(t, r.conditions()[0].Error(), "poison")
				assert.Equal(t, []string{"outbox.stuck"}, r.recorded())

				r.telegram.respondWith(nil)
				time.Sleep(6 * time.Minute)
				assert.Equal(t, []string{"one", "two", "poison"}, r.telegram.texts())
				assert.Empty(t, r.conditions())
				assert.Equal(t, []string{"trouble.ended"}, r.recorded())
			})
		})
	}
}

func TestManyFailingMessagesHoldNoOtherEvenAfterARestart(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.limit = core.RateLimit{Every: time.Second, Burst: 3}
		r.telegram.failWith("poison", errDown)
		r.start()
		r.postMessages(append(numbered("poison ", 20), "one")...)
		time.Sleep(2 * time.Minute)
		assert.Equal(t, []string{"one"}, r.telegram.texts())

		r.restart()
		r.postMessages("two")
		time.Sleep(3 * time.Minute)
		assert.Equal(t, []string{"one", "two"}, r.telegram.texts())
		require.Len(t, r.conditions(), 1)
		assert.Contains(t, r.conditions()[0].Error(), "20")
	})
}

func TestAnOutageOfTheWholeChatKeepsTheOrderAndTheFiles(t *testing.T) {
	for name, fail := range map[string]func(*service){
		"errors":    func(s *service) { s.failWith("", errDown) },
		"no answer": func(s *service) { s.hangOn("") },
		"offline":   func(s *service) { s.failWith("", &core.SendError{Err: errDown, Offline: true}) },
		"blocked": func(s *service) {
			s.failWith("", &core.SendError{Err: errDown, Unreachable: core.Say("telegram.blocked")})
		},
	} {
		for _, length := range []time.Duration{
			2500 * time.Millisecond, 9500 * time.Millisecond, 47500 * time.Millisecond, 20*time.Minute + time.Second/2,
		} {
			t.Run(fmt.Sprint(name, " for ", length), func(t *testing.T) {
				withRig(t, oneOwner, func(t *testing.T, r *rig) {
					r.telegram.limit = core.RateLimit{Every: time.Second, Burst: 3}
					fail(r.telegram)
					r.start()
					want := numbered("", 5)
					// An upload that got no answer cannot be told from one that never will, so its text goes first.
					if name != "no answer" {
						r.post(withFile(agentMessage(""), "first", "log.txt"))
						want = append([]string{"[log.txt]", "first"}, want...)
					}
					r.postMessages(numbered("", 5)...)
					time.Sleep(length)
					assert.Empty(t, r.conditions(), "no message is blamed")
					r.telegram.respondWith(nil)
					time.Sleep(10 * time.Minute)
					assert.Equal(t, want, r.telegram.texts())
					isOutage := func(event core.Event) bool {
						return event.Kind == core.TroubleEnded && event.Text.ID == "outbox.was_failing"
					}
					assert.Equal(t, length > 10*time.Minute, slices.ContainsFunc(r.troubles.Take(100).Events, isOutage))
				})
			})
		}
	}
}

func TestAFailingPartOfALongMessageHoldsOnlyTheRestOfIt(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.failWith("poison", errDown)
		r.start()
		r.postMessages("before\npoison\nafter", "next")
		time.Sleep(10 * time.Second)
		assert.Equal(t, []string{"before", "next"}, r.telegram.texts())
		assert.Len(t, r.conditions(), 1)
		r.telegram.respondWith(nil)
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"before", "next", "poison", "after"}, r.telegram.texts())
	})
}

func TestAFailingEditHoldsNoOtherEditAndNoMessage(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.start()
		r.ask("a", core.Urgent)
		r.ask("b", core.Urgent)
		r.telegram.failWith("card a", errDown)
		r.settle("a", core.Expired)
		r.settle("b", core.Expired)
		r.postMessages("next")
		time.Sleep(10 * time.Second)
		assert.ElementsMatch(t, []string{"edit: card b expired", "next"}, r.telegram.texts()[2:])
		assert.Len(t, r.conditions(), 1)
		r.telegram.respondWith(nil)
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"edit: card a expired"}, r.telegram.texts()[4:])
		assert.Empty(t, r.conditions())
	})
}

func TestARejectedEditIsReportedUnlessItsMessageIsGone(t *testing.T) {
	for rejection, want := range map[error][]string{errDown: {"outbox.edit_rejected"}, core.ErrMessageGone: nil} {
		withRig(t, oneOwner, func(t *testing.T, r *rig) {
			r.start()
			r.ask("a", core.Urgent)
			r.telegram.failWith("", &core.SendError{Err: rejection, Rejected: true})
			r.settle("a", core.Expired)
			assert.Equal(t, want, r.recorded())
		})
	}
}

func TestAStuckCardIsAnnouncedOnceAndTriedOften(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.failWith("card a", errDown)
		r.start()
		r.ask("a", core.Urgent)
		r.ask("b", core.Urgent)
		time.Sleep(time.Hour)
		assert.Equal(t, []string{"card b", "outbox.stuck"}, r.telegram.texts())
		r.telegram.respondWith(nil)
		time.Sleep(31 * time.Second)
		assert.True(t, r.wasShown("a"))
	})
}

func TestAHeldNoticeThatKeepsFailingDoesNotHoldItsGroup(t *testing.T) {
	for _, texts := range [][]string{{"poison", "one"}, {"one", "poison"}} {
		withRig(t, oneOwner+quietNow, func(t *testing.T, r *rig) {
			r.telegram.failWith("poison", errDown)
			r.start()
			r.postMessages(texts...)
			time.Sleep(31 * time.Minute)
			assert.Equal(t, []string{"one"}, r.telegram.texts(), texts)
		})
	}
}

func TestANoticeThatANotifierKeepsFailingStepsAside(t *testing.T) {
	crash := &core.SendError{Err: errDown, Unreachable: core.Say("plugin.crashed")}
	for _, failure := range []error{errDown, crash} {
		withRig(t, oneOwner+mailGetsAll, func(t *testing.T, r *rig) {
			r.mail.failWith("poison", failure)
			r.start()
			r.postMessages("poison", "one", "two")
			time.Sleep(10 * time.Second)
			assert.Equal(t, []string{"one", "two"}, r.mail.texts())
			assert.Len(t, r.conditions(), 1)
		})
	}
}

func TestNoBacklogHoldsACardOrTheReport(t *testing.T) {
	const count = 60
	topic := func(id string) core.Address { return core.Address{Service: "telegram", Chat: "-100", Topic: id} }
	for name, backlog := range map[string]func(i int) core.Notice{
		"messages": func(i int) core.Notice {
			return core.Notice{Kind: core.MessageNotice, To: topic("2"), Markdown: fmt.Sprint(i)}
		},
		"replies": func(i int) core.Notice {
			return core.Notice{Kind: core.ReplyNotice, To: topic("2"), Markdown: fmt.Sprint(i)}
		},
		"messages in other topics of the chat": func(i int) core.Notice {
			return core.Notice{Kind: core.MessageNotice, To: topic(fmt.Sprint(3 + i%10)), Markdown: fmt.Sprint(i)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, oneOwner, func(t *testing.T, r *rig) {
				r.telegram.limit = core.RateLimit{Every: time.Second, Burst: 3}
				r.start()
				for i := range count {
					r.post(backlog(i))
				}
				r.write(func(tx *core.Tx) {
					tx.Requests().Put(core.Request{ID: "a"})
					r.Post(tx, core.Notice{Kind: core.ReportNotice, To: topic("2"), Markdown: "report"})
					r.Post(tx, core.Notice{Kind: core.RequestNotice, To: topic("2"), Request: "a"})
				})
				time.Sleep(5500 * time.Millisecond)
				assert.Subset(t, r.telegram.texts(), []string{"card a", "report"})
				time.Sleep(count * time.Second)
				assert.Len(t, r.telegram.texts(), count+2)
			})
		})
	}
}

func TestASlowUploadHoldsNoCard(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.slowDown(25 * time.Second)
		r.start()
		r.post(withFile(reply(""), "the log", "log.txt"))
		r.telegram.respondWith(nil)
		r.ask("a", core.Urgent)
		time.Sleep(2 * time.Second)
		assert.Equal(t, []string{"card a"}, r.telegram.texts())
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"card a", "[log.txt]", "the log"}, r.telegram.texts())
	})
}
