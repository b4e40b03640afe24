//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// crashChecks are the trial's promises. Each comes with a way to spoil the evidence that it must notice.
var crashChecks = []struct {
	promise string
	faults  func(*evidence) []string
	spoil   func(*evidence)
}{
	{"the store always opens", func(e *evidence) []string { return e.failedStarts },
		func(e *evidence) { e.failedStarts = []string{"exit status 1"} }},
	{"no process is left", (*evidence).processesLeft, func(e *evidence) { e.leftProcesses = []nighttest.Resident{{}} }},
	{"no slot runs twice", (*evidence).repeatedSlots, func(e *evidence) { e.executions["ruled-0"]++ }},
	{"each slot has one true record", (*evidence).misrecordedSlots, func(e *evidence) { e.executions["ruled-0"] = 0 }},
	{"nothing runs without a rule or an answer", (*evidence).unallowedActions, func(e *evidence) { e.answers["asking-0"] = core.Denied }},
	{"no decision is lost", (*evidence).lostDecisions, func(e *evidence) { e.requests = nil }},
	{"no grant is lost", (*evidence).lostGrants, func(e *evidence) { e.storedGrants = e.storedGrants[1:] }},
	{"mail is stored once, and stays until it is read", (*evidence).lostMail, func(e *evidence) { e.readMail = nil }},
	{"no notice is lost", (*evidence).lostNotices, func(e *evidence) { e.messages[core.Discord] = nil }},
	{"every card is closed", (*evidence).openCards, func(e *evidence) {
		e.copies = append(slices.Clone(e.copies), core.Copy{
			To: core.Address{Service: core.Discord}, Ref: core.MessageRef{ID: "open"}, Notice: core.Notice{Kind: core.RequestNotice},
		})
		open := transporttest.Message{ID: "open", Buttons: [][]transporttest.Button{{{Label: "Allow"}}}}
		e.messages[core.Discord] = append(slices.Clone(e.messages[core.Discord]), open)
	}},
	{"no notice is recorded as sent twice", (*evidence).repeatedNotices, func(e *evidence) { e.copies = slices.Concat(e.copies, e.copies) }},
	{"a message doubles only for a cause that cannot be avoided", (*evidence).needlessDoubles, func(e *evidence) { e.copies = e.copies[1:] }},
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
		switch ran := e.executions[job] > 0; {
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
		stored := slices.ContainsFunc(e.requests, func(r core.Request) bool { return r.Job == job && r.Outcome.Permits() })
		if strings.HasPrefix(job, "asking") && (count > 0 && !stored || stored && e.answers[job] != core.Allowed) {
			faults = append(faults, fmt.Sprintf("%s ran %d times; the owner said %q; stored as allowed: %t", job, count, e.answers[job], stored))
		}
	}
	return faults
}

// lostDecisions holds the store to what the command line and the cards have told the owner.
func (e *evidence) lostDecisions() (faults []string) {
	expect := func(id core.RequestID, outcome core.Outcome) {
		if !slices.ContainsFunc(e.requests, func(r core.Request) bool { return r.ID == id && r.Outcome == outcome }) {
			faults = append(faults, fmt.Sprintf("request %s is not stored as %s", id, outcome))
		}
	}
	for id, outcome := range e.confirmed {
		expect(id, outcome)
	}
	for _, sent := range e.copies {
		switch card, _ := e.messageOf(sent); {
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
		messages := slices.DeleteFunc(slices.Clone(e.letters), func(mail core.Mail) bool { return mail.Text != text })
		if len(messages) != 1 {
			faults = append(faults, fmt.Sprintf("%s is stored %d times", text, len(messages)))
		} else if !messages[0].Taken.IsZero() && !slices.Contains(e.readMail, text) {
			faults = append(faults, text+" left its queue unread")
		}
	}
	return faults
}

func (e *evidence) lostNotices() (faults []string) {
	for _, parcel := range e.setAside {
		faults = append(faults, fmt.Sprintf("%+v was set aside", parcel.Notice))
	}
	for chat, messages := range e.messages {
		texts := slices.Clone(e.ownerMail)
		for _, run := range e.runs {
			if strings.HasPrefix(run.Job, "ruled") {
				texts = append(texts, run.Job+" · "+string(run.Status))
			}
		}
		for _, text := range texts {
			if !slices.ContainsFunc(messages, func(m transporttest.Message) bool { return strings.Contains(m.Text, text) }) {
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
	for chat := range e.messages {
		for _, card := range e.delivered(chat, func(notice core.Notice) bool { return notice.Kind == core.RequestNotice }) {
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

// needlessDoubles allows Discord nothing but the cards of closed requests: it takes a key with each
// message, and ignores a repeat.
func (e *evidence) needlessDoubles() (faults []string) {
	for chat, messages := range e.messages {
		causes := e.unrecorded(chat)
		for _, message := range messages {
			cause, found := causes[message.ID]
			if cause == noCause || found && chat == core.Discord && !isCard(message) {
				faults = append(faults, fmt.Sprintf("%s, %s: %s", chat, cause, message.Text))
			}
		}
	}
	return faults
}
