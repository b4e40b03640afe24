//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// crashChecks are the guarantees that the crash trial checks. Each comes with a fault to inject into
// the evidence, which the check must notice: that shows that the check can fail.
var crashChecks = []struct {
	guarantee   string
	faults      func(*evidence) []string
	injectFault func(*evidence)
}{
	{
		guarantee:   "the store always opens",
		faults:      func(e *evidence) []string { return e.failedStarts },
		injectFault: func(e *evidence) { e.failedStarts = []string{"exit status 1"} },
	},
	{
		guarantee:   "no process is left",
		faults:      (*evidence).processesLeft,
		injectFault: func(e *evidence) { e.leftProcesses = []nighttest.ProcessInfo{{}} },
	},
	{
		guarantee:   "no slot runs twice",
		faults:      (*evidence).repeatedSlots,
		injectFault: func(e *evidence) { e.executions["ruled-0"]++ },
	},
	{
		guarantee:   "each slot has one true record",
		faults:      (*evidence).misrecordedSlots,
		injectFault: func(e *evidence) { e.executions["ruled-0"] = 0 },
	},
	{
		guarantee:   "nothing runs without a rule or an answer",
		faults:      (*evidence).unallowedActions,
		injectFault: func(e *evidence) { e.answers["asking-0"] = core.Denied },
	},
	{
		guarantee:   "no decision is lost",
		faults:      (*evidence).lostDecisions,
		injectFault: func(e *evidence) { e.requests = nil },
	},
	{
		guarantee:   "no grant is lost",
		faults:      (*evidence).lostGrants,
		injectFault: func(e *evidence) { e.storedGrants = e.storedGrants[1:] },
	},
	{
		guarantee:   "mail is stored once, and stays until it is read",
		faults:      (*evidence).lostMail,
		injectFault: func(e *evidence) { e.readMail = nil },
	},
	{
		guarantee:   "no notice is lost",
		faults:      (*evidence).lostNotices,
		injectFault: func(e *evidence) { e.messages["discord"] = nil },
	},
	{
		guarantee: "every card is closed",
		faults:    (*evidence).openCards,
		injectFault: func(e *evidence) {
			e.copies = append(slices.Clone(e.copies), outbox.SentMessage{
				To:     core.Address{Service: "discord"},
				Ref:    core.MessageRef{ID: "open"},
				Notice: core.Notice{Kind: core.RequestNotice},
			})
			open := transporttest.Message{ID: "open", Buttons: [][]transporttest.Button{{{Label: "Allow"}}}}
			e.messages["discord"] = append(slices.Clone(e.messages["discord"]), open)
		},
	},
	{
		guarantee:   "no notice is recorded as sent twice",
		faults:      (*evidence).repeatedNotices,
		injectFault: func(e *evidence) { e.copies = slices.Concat(e.copies, e.copies) },
	},
	{
		guarantee:   "a message doubles only for a cause that cannot be avoided",
		faults:      (*evidence).avoidableDuplicates,
		injectFault: func(e *evidence) { e.copies = e.copies[1:] },
	},
}

func (e *evidence) processesLeft() (faults []string) {
	for _, process := range e.leftProcesses {
		faults = append(faults, fmt.Sprint(process))
	}
	return faults
}

func (e *evidence) repeatedSlots() (faults []string) {
	for job, count := range e.executions {
		if count > 1 {
			faults = append(faults, fmt.Sprintf("%s ran %d times", job, count))
		}
	}
	return faults
}

func (e *evidence) misrecordedSlots() (faults []string) {
	for _, job := range e.jobs {
		runs := slices.DeleteFunc(slices.Clone(e.runs), func(run core.Run) bool { return run.Job != job })
		ran := e.executions[job] > 0
		switch {
		case len(runs) != 1:
			faults = append(faults, fmt.Sprintf("%s has %d runs", job, len(runs)))
		case !ran && runs[0].Status == core.RunDone, ran && runs[0].Started.IsZero():
			faults = append(faults, fmt.Sprintf("%s is %s, and ran %d times", job, runs[0].Status, e.executions[job]))
		}
	}
	return faults
}

func (e *evidence) unallowedActions() (faults []string) {
	for job, count := range e.executions {
		stored := slices.ContainsFunc(e.requests, func(r core.Request) bool {
			return r.Job == job && r.Outcome.Permits()
		})
		if strings.HasPrefix(job, "asking") && (count > 0 && !stored || stored && e.answers[job] != core.Allowed) {
			faults = append(faults, fmt.Sprintf("%s ran %d times; the owner said %q; stored as allowed: %t",
				job, count, e.answers[job], stored))
		}
	}
	return faults
}

// lostDecisions checks that the store has every outcome that the command line or a card confirmed.
func (e *evidence) lostDecisions() (faults []string) {
	expect := func(id core.RequestID, outcome core.Outcome) {
		isExpected := func(r core.Request) bool { return r.ID == id && r.Outcome == outcome }
		if !slices.ContainsFunc(e.requests, isExpected) {
			faults = append(faults, fmt.Sprintf("request %s is not stored as %s", id, outcome))
		}
	}
	for id, outcome := range e.confirmed {
		expect(id, outcome)
	}
	for _, sent := range e.copies {
		card, _ := e.messageOf(sent)
		switch {
		case sent.Notice.Kind != core.RequestNotice:
		case strings.Contains(card.Text, "Allowed by"):
			expect(sent.Notice.Request, core.Allowed)
		case strings.Contains(card.Text, "Denied by"):
			expect(sent.Notice.Request, core.Denied)
		}
	}
	return faults
}

func (e *evidence) lostGrants() []string {
	return slices.DeleteFunc(slices.Clone(e.grants), func(rule string) bool {
		return slices.ContainsFunc(e.storedGrants, func(grant core.Grant) bool { return grant.Scope.Rule == rule })
	})
}

func (e *evidence) lostMail() (faults []string) {
	for _, text := range e.queuedMail {
		messages := slices.DeleteFunc(slices.Clone(e.mail), func(mail core.Mail) bool { return mail.Text != text })
		if len(messages) != 1 {
			faults = append(faults, fmt.Sprintf("%s is stored %d times", text, len(messages)))
		} else if !messages[0].Taken.IsZero() && !slices.Contains(e.readMail, text) {
			faults = append(faults, text+" left its queue unread")
		}
	}
	return faults
}

func (e *evidence) lostNotices() (faults []string) {
	for _, entry := range e.setAside {
		faults = append(faults, fmt.Sprintf("%+v was set aside", entry.Notice))
	}
	for chat, messages := range e.messages {
		texts := slices.Clone(e.ownerMail)
		for _, run := range e.runs {
			if strings.HasPrefix(run.Job, "ruled") {
				texts = append(texts, run.Job+" · "+string(run.Status))
			}
		}
		for _, text := range texts {
			hasText := func(m transporttest.Message) bool { return strings.Contains(m.Text, text) }
			if !slices.ContainsFunc(messages, hasText) {
				faults = append(faults, chat+" never had "+text)
			}
		}
		for _, id := range e.reports {
			if len(e.delivered(chat, func(notice core.Notice) bool { return notice.Report == id })) == 0 {
				faults = append(faults, fmt.Sprint(chat, " never had report ", id))
			}
		}
	}
	return faults
}

func (e *evidence) openCards() (faults []string) {
	isRequest := func(notice core.Notice) bool { return notice.Kind == core.RequestNotice }
	for chat := range e.messages {
		for _, card := range e.delivered(chat, isRequest) {
			if slices.Contains(card.Labels(), "Allow") {
				faults = append(faults, chat+" still offers: "+card.Text)
			}
		}
	}
	return faults
}

// repeatedNotices leaves replies out, since two may rightly read the same.
func (e *evidence) repeatedNotices() (faults []string) {
	seen := map[string]bool{}
	for _, sent := range e.copies {
		message, _ := e.messageOf(sent)
		key := fmt.Sprintln(sent.To.Service, sent.Notice.Subject(), sent.Notice.Run, message.Text, len(message.Files))
		if seen[key] && sent.Notice.Kind != core.ReplyNotice {
			faults = append(faults, key)
		}
		seen[key] = true
	}
	return faults
}

// avoidableDuplicates lists the messages that the store does not know, and that nothing excuses.
// Discord takes a key with each message and ignores a repeat, so there only the card of a request
// that has since been closed is excused.
func (e *evidence) avoidableDuplicates() (faults []string) {
	for chat, messages := range e.messages {
		causes := e.unrecorded(chat)
		for _, message := range messages {
			cause, found := causes[message.ID]
			if cause == noCause || found && chat == "discord" && !isCard(message) {
				faults = append(faults, fmt.Sprintf("%s, %s: %s", chat, cause, message.Text))
			}
		}
	}
	return faults
}
