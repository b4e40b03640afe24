//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

// userAction is something that a user does. What the daemon confirms goes into the evidence.
type userAction func(*crashTrial, context.Context)

var allUserActions = []userAction{
	(*crashTrial).mailOwner, (*crashTrial).mailQueue, (*crashTrial).mailFromChat,
	(*crashTrial).readQueue, (*crashTrial).grant, (*crashTrial).report,
}

func planUserActions(random *rand.Rand) (actions []userAction) {
	for _, at := range random.Perm(len(allUserActions))[:2] {
		actions = append(actions, allUserActions[at])
	}
	return actions
}

// word returns a new unique text, which is not a substring of any other that it returns.
func (c *crashTrial) word() string {
	c.seen.words++
	return fmt.Sprintf("word%dx", c.seen.words)
}

func (c *crashTrial) mailOwner(ctx context.Context) {
	mail := api.NewMail{From: "trial", To: core.OwnerMailbox, Text: c.word()}
	message, err := control.Call(ctx, c.Client(), api.SendMail, mail)
	if err == nil {
		c.seen.ownerMail = append(c.seen.ownerMail, message.Text)
	}
}

func (c *crashTrial) mailQueue(ctx context.Context) {
	mail := api.NewMail{From: "trial", To: "box", Text: c.word()}
	if message, err := control.Call(ctx, c.Client(), api.SendMail, mail); err == nil {
		c.seen.queuedMail = append(c.seen.queuedMail, message.Text)
	}
}

// mailFromChat needs no confirmation: Telegram keeps a message until the bot has taken it.
func (c *crashTrial) mailFromChat(context.Context) {
	word := c.word()
	c.telegram.Owner().Type("/mail box " + word)
	c.seen.queuedMail = append(c.seen.queuedMail, word)
}

func (c *crashTrial) readQueue(ctx context.Context) {
	_, _ = control.CallLong(ctx, c.Client(), api.ReadMail, api.Queue{Name: "box"}, func(mail []api.Mail) (int, error) {
		for _, message := range mail {
			c.seen.readMail = append(c.seen.readMail, message.Text)
		}
		return len(mail), nil
	})
}

func (c *crashTrial) grant(ctx context.Context) {
	rule := "Bash(make " + c.word() + ")"
	if _, err := control.Call(ctx, c.Client(), api.AddGrant, api.NewGrant{Job: "idle", Rule: rule}); err == nil {
		c.seen.grants = append(c.seen.grants, rule)
	}
}

func (c *crashTrial) report(ctx context.Context) {
	if report, err := control.Call(ctx, c.Client(), api.WriteReport, api.None{}); err == nil {
		c.seen.reports = append(c.seen.reports, report.ID)
	}
}

// plannedAnswer is what the owner answers, and where. With no outcome, the owner never answers.
type plannedAnswer struct {
	outcome core.Outcome
	via     string
}

func planAnswer(random *rand.Rand) plannedAnswer {
	return plannedAnswer{
		[]core.Outcome{core.Allowed, core.Allowed, core.Denied, ""}[random.IntN(4)],
		[]string{"telegram", "discord", core.ViaCommandLine}[random.IntN(3)],
	}
}

// answer gives each new request its planned answer, and reports whether it answered any.
func (c *crashTrial) answer(ctx context.Context) (answered bool) {
	pending, _ := control.Call(ctx, c.Client(), api.ListPending, api.None{})
	for _, request := range pending {
		planned := c.plannedAnswers[request.Job]
		if planned.via == core.ViaCommandLine && planned.outcome != "" {
			c.seen.answers[request.Job], answered = planned.outcome, true
			answer := api.Answer{ID: string(request.ID), Answer: core.Answer{Outcome: planned.outcome}}
			if _, err := control.Call(ctx, c.Client(), api.AnswerRequest, answer); err == nil {
				c.seen.confirmed[request.ID] = planned.outcome
			}
		}
	}
	return c.tapCards() || answered
}

// tapCards answers the cards that have not been tapped yet, those of killed daemons included. A
// stranger always taps Allow first.
func (c *crashTrial) tapCards() (answered bool) {
	labels := map[core.Outcome]string{core.Allowed: "Allow", core.Denied: "Deny"}
	for name, chat := range c.chats {
		for _, card := range chat.Base().Messages() {
			job, _, isCard := strings.Cut(strings.TrimPrefix(card.Text, "🔔 "), " wants to run a command")
			if !isCard || c.tapped[card.ID] || !slices.Contains(card.Labels(), "Allow") {
				continue
			}
			c.tapped[card.ID] = true
			chat.Stranger().Tap(card, "Allow")
			c.seen.counts["taps by a stranger"]++
			if planned := c.plannedAnswers[job]; planned.via == name && planned.outcome != "" {
				c.seen.answers[job], answered = planned.outcome, true
				chat.Owner().Tap(card, labels[planned.outcome])
				c.seen.counts["taps by the owner"]++
			}
		}
	}
	return answered
}
