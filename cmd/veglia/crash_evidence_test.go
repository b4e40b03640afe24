//go:build linux

package main

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// evidence is all that the crash trial saw of one data folder.
type evidence struct {
	// What the users did. Of the lists, each holds only what the daemon or Telegram confirmed.
	jobs                                    []string
	words                                   int
	ownerMail, queuedMail, readMail, grants []string
	reports                                 []core.ReportID
	// answers is what the owner said to each job, and confirmed what the command line was told.
	answers   map[string]core.Outcome
	confirmed map[core.RequestID]core.Outcome

	// What happened on the machine. A kill's time is after the dead daemon's last call.
	kills         []time.Time
	failedStarts  []string
	leftProcesses []nighttest.ProcessInfo
	// executions counts how often each job's command ran.
	executions map[string]int
	counts     counters

	// What the chats hold, by their names.
	messages map[string][]transporttest.Message
	calls    map[string][]transporttest.Call

	// What the store holds.
	runs         []core.Run
	requests     []core.Request
	mail         []core.Mail
	storedGrants []core.Grant
	copies       []outbox.SentMessage
	setAside     []outbox.Entry
}

func newEvidence() *evidence {
	return &evidence{
		answers:    map[string]core.Outcome{},
		confirmed:  map[core.RequestID]core.Outcome{},
		executions: map[string]int{},
		counts:     counters{},
		messages:   map[string][]transporttest.Message{},
		calls:      map[string][]transporttest.Call{},
	}
}

// gather reads the chats, the files and the store of a stopped daemon, and counts what it left to do.
func (e *evidence) gather(c *crashTrial) (waiting int) {
	for name, chat := range c.chats {
		e.messages[name], e.calls[name] = chat.Base().Messages(), chat.Base().Calls(transporttest.AnyCall)
	}
	for _, job := range e.jobs {
		e.executions[job] = strings.Count(c.ReadFile("ran/"+job), "\n")
	}
	store, err := storage.Open(c.Path("data/store"))
	require.NoError(c.t, err)
	defer store.Close()
	require.NoError(c.t, store.View(func(tx *core.Tx) error {
		e.runs, e.requests = slices.Collect(tx.Runs().All()), slices.Collect(tx.Requests().All())
		e.mail, e.storedGrants = slices.Collect(tx.Mail().All()), slices.Collect(tx.Grants().All())
		e.copies, e.setAside = outbox.SentMessages(tx), outbox.SetAside(tx)
		// A card that the daemon first learned of through a tap counts as one whose sending was not recorded.
		e.copies = slices.DeleteFunc(e.copies, func(sent outbox.SentMessage) bool {
			return sent.Notice.Request != "" && sent.Notice.At.IsZero()
		})
		waiting = outbox.Pending(tx) +
			tx.Inbox().Count(core.UnfinishedInputs) +
			tx.Runs().Count(core.QueuedRuns) + tx.Runs().Count(core.LiveRuns)
		return nil
	}))
	return waiting
}

// withFault returns a copy with a fault put in. The function may change maps, but must replace slices.
func (e evidence) withFault(injectFault func(*evidence)) *evidence {
	e.answers, e.confirmed, e.executions = maps.Clone(e.answers), maps.Clone(e.confirmed), maps.Clone(e.executions)
	e.messages = maps.Clone(e.messages)
	injectFault(&e)
	return &e
}

// isCopy reports whether a stored record stands for a message. Discord's references begin with the channel.
func isCopy(sent outbox.SentMessage, message transporttest.Message) bool {
	return path.Base(sent.Ref.ID) == message.ID
}

// messageOf finds in its chat a message that the store knows.
func (e *evidence) messageOf(sent outbox.SentMessage) (transporttest.Message, bool) {
	messages := e.messages[sent.To.Service]
	at := slices.IndexFunc(messages, func(m transporttest.Message) bool { return isCopy(sent, m) })
	if at < 0 {
		return transporttest.Message{}, false
	}
	return messages[at], true
}

// delivered lists the messages of a chat that the store has as copies of some notices.
func (e *evidence) delivered(chat string, wanted func(core.Notice) bool) (messages []transporttest.Message) {
	for _, sent := range e.copies {
		if sent.To.Service == chat && wanted(sent.Notice) {
			if message, found := e.messageOf(sent); found {
				messages = append(messages, message)
			}
		}
	}
	return messages
}

// The causes for which a chat can hold a message that the store does not know.
const (
	answerDropped = "the service dropped its answer"
	killedBetween = "a kill fell between its acceptance and our commit"
	noCause       = "no cause"
)

// unrecorded gives the cause of each message of a chat that the store does not know. Such a message
// is sent again, and so doubles, unless it is the card of a request that has since been closed.
func (e *evidence) unrecorded(chat string) map[string]string {
	causes := map[string]string{}
	// A tap that a later daemon takes up has its toast sent as a silent line, outside the outbox.
	notices := slices.DeleteFunc(slices.Clone(e.messages[chat]), func(m transporttest.Message) bool {
		return m.Silent && len(m.Files) == 0 && !strings.Contains(m.Text, "\n")
	})
	for at, message := range notices {
		known := slices.ContainsFunc(e.copies, func(sent outbox.SentMessage) bool {
			return sent.To.Service == chat && isCopy(sent, message)
		})
		dropped := slices.ContainsFunc(e.calls[chat], func(call transporttest.Call) bool {
			return call.Kind == transporttest.Send && call.Fault == transporttest.DropAfter &&
				isBetween(message.At, call.At, call.Handled)
		})
		switch {
		case known:
		case dropped:
			causes[message.ID] = answerDropped
		case e.wasLastBeforeAKill(chat, notices[at:]):
			causes[message.ID] = killedBetween
		default:
			causes[message.ID] = noCause
		}
	}
	return causes
}

// wasLastBeforeAKill reports whether the first of some notices was a daemon's last call to a chat. The
// outbox commits each call before it makes the next, so only the last can have gone unrecorded.
func (e *evidence) wasLastBeforeAKill(chat string, notices []transporttest.Message) bool {
	sent := notices[0].At
	kill, _ := slices.BinarySearchFunc(e.kills, sent, time.Time.Compare)
	if kill == len(e.kills) || len(notices) > 1 && notices[1].At.Before(e.kills[kill]) {
		return false
	}
	return !slices.ContainsFunc(e.calls[chat], func(call transporttest.Call) bool {
		return call.Kind == transporttest.Edit && isBetween(call.At, sent, e.kills[kill])
	})
}

func isCard(message transporttest.Message) bool { return strings.Contains(message.Text, "Folder:") }

func isBetween(at, from, to time.Time) bool { return !at.Before(from) && !at.After(to) }

func (e *evidence) figures() counters {
	figures := maps.Clone(e.counts)
	figures["kills of the daemon"] = len(e.kills)
	figures["mail confirmed"] = len(e.ownerMail) + len(e.queuedMail)
	figures["grants confirmed"], figures["reports confirmed"] = len(e.grants), len(e.reports)
	for _, run := range e.runs {
		figures["runs "+string(run.Status)]++
	}
	for _, request := range e.requests {
		figures[strings.TrimSpace("requests "+string(request.Outcome)+" "+request.By.Via)]++
	}
	for chat, messages := range e.messages {
		figures[chat+": messages"] = len(messages)
		causes := e.unrecorded(chat)
		for _, message := range messages {
			what := "doubled"
			if isCard(message) {
				what = "cards unconfirmed"
			}
			if cause, found := causes[message.ID]; found {
				figures[fmt.Sprintf("%s: %s, because %s", chat, what, cause)]++
			}
		}
		for _, call := range e.calls[chat] {
			if call.Fault != "" {
				figures["calls that met "+string(call.Fault)]++
			}
		}
	}
	return figures
}

// counters are figures by name.
type counters map[string]int

func (c counters) add(more counters) {
	for name, count := range more {
		c[name] += count
	}
}

func (c counters) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c)) {
		fmt.Fprintf(&text, "%6d  %s\n", c[name], name)
	}
	return text.String()
}
