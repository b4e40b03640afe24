//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/control"
)

// errand is something that a user does. What the daemon confirms goes into the evidence.
type errand func(*crashTrial, context.Context)

var everyErrand = []errand{
	(*crashTrial).mailOwner, (*crashTrial).mailQueue, (*crashTrial).mailFromChat,
	(*crashTrial).readQueue, (*crashTrial).grant, (*crashTrial).report,
}

func planErrands(dice *rand.Rand) (errands []errand) {
	for _, at := range dice.Perm(len(everyErrand))[:2] {
		errands = append(errands, everyErrand[at])
	}
	return errands
}

// word is a text that is used once, and is no part of another.
func (c *crashTrial) word() string {
	c.seen.words++
	return fmt.Sprintf("word%dx", c.seen.words)
}

func (c *crashTrial) mailOwner(ctx context.Context) {
	if letter, err := c.Client().SendMail(ctx, core.Mail{From: "trial", To: core.OwnerMailbox, Text: c.word()}); err == nil {
		c.seen.ownerMail = append(c.seen.ownerMail, letter.Text)
	}
}

func (c *crashTrial) mailQueue(ctx context.Context) {
	if letter, err := c.Client().SendMail(ctx, core.Mail{From: "trial", To: "box", Text: c.word()}); err == nil {
		c.seen.queuedMail = append(c.seen.queuedMail, letter.Text)
	}
}

// mailFromChat needs no confirmation: Telegram keeps a message until the bot has taken it.
func (c *crashTrial) mailFromChat(context.Context) {
	word := c.word()
	c.telegram.Owner().Type("/mail box " + word)
	c.seen.queuedMail = append(c.seen.queuedMail, word)
}

func (c *crashTrial) readQueue(ctx context.Context) {
	_ = c.Client().ReadMail(ctx, "box", func(letters []control.Letter) (int, error) {
		for _, letter := range letters {
			c.seen.readMail = append(c.seen.readMail, letter.Text)
		}
		return len(letters), nil
	})
}

func (c *crashTrial) grant(ctx context.Context) {
	rule := "Bash(make " + c.word() + ")"
	if _, err := c.Client().AddGrant(ctx, "idle", rule); err == nil {
		c.seen.grants = append(c.seen.grants, rule)
	}
}

func (c *crashTrial) report(ctx context.Context) {
	if report, err := c.Client().WriteReport(ctx); err == nil {
		c.seen.reports = append(c.seen.reports, report.ID)
	}
}

// verdict is what the owner answers, and where. With no outcome, the owner sleeps.
type verdict struct {
	outcome core.Outcome
	via     string
}

func planVerdict(dice *rand.Rand) verdict {
	return verdict{
		[]core.Outcome{core.Allowed, core.Allowed, core.Denied, ""}[dice.IntN(4)],
		[]string{core.Telegram, core.Discord, core.ViaCommandLine}[dice.IntN(3)],
	}
}

// answer gives each new request its verdict, and reports whether there was one.
func (c *crashTrial) answer(ctx context.Context) (answered bool) {
	pending, _ := c.Client().Pending(ctx)
	for _, request := range pending {
		if verdict := c.verdicts[request.Job]; verdict.via == core.ViaCommandLine && verdict.outcome != "" {
			c.seen.answers[request.Job], answered = verdict.outcome, true
			if _, err := c.Client().Answer(ctx, request.ID, core.Answer{Outcome: verdict.outcome}); err == nil {
				c.seen.confirmed[request.ID] = verdict.outcome
			}
		}
	}
	return c.tapCards() || answered
}

// tapCards also taps the cards of daemons that are dead, and a stranger always taps Allow first.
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
			if verdict := c.verdicts[job]; verdict.via == name && verdict.outcome != "" {
				c.seen.answers[job], answered = verdict.outcome, true
				chat.Owner().Tap(card, labels[verdict.outcome])
				c.seen.counts["taps by the owner"]++
			}
		}
	}
	return answered
}
