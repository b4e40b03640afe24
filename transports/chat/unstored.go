package chat

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

const (
	unstoredCondition = "unstored inputs"
	// storeRetry is the pause between tries at storing the inputs that are kept in memory.
	storeRetry = time.Second
	// The answers that say that an input is kept are limited, so that many of them do not delay that of a stop.
	keptAnswerBurst = 5
	keptAnswerEvery = 5 * time.Second
)

// unstoredInputs are the inputs, oldest first, that the store lacks or does not know to be done. There are any only
// while it refuses writes, as on a full disk.
type unstoredInputs struct {
	inputs []unstoredInput
	// retrying says that retryStoring is running.
	retrying    bool
	keptAnswers *rate.Limiter
}

type unstoredInput struct {
	transport core.Transport
	entry     core.InboxEntry
	// answered says that it has had the answer that it can get without the store.
	answered bool
}

func newUnstoredInputs() unstoredInputs {
	return unstoredInputs{keptAnswers: rate.NewLimiter(rate.Every(keptAnswerEvery), keptAnswerBurst)}
}

// add does nothing for a repeat.
func (u *unstoredInputs) add(input unstoredInput) {
	isSame := func(other unstoredInput) bool { return other.entry.Input.ID == input.entry.Input.ID }
	if !slices.ContainsFunc(u.inputs, isSame) {
		u.inputs = append(u.inputs, input)
	}
}

// onlyShows reports whether an input can be answered in full without a write.
func onlyShows(input core.Input) bool {
	return slices.Contains([]string{"status", "today", "help"}, input.Command)
}

// worksUnstored reports whether an input is carried out even while it cannot be stored. One that pauses is carried
// out again once it is stored, which changes nothing but its place among the inputs that had to wait.
func worksUnstored(input core.Input) bool { return onlyShows(input) || pauses(input) }

// keepInMemory answers the inputs that the store has refused, and has them stored as soon as it takes writes again.
// Until they have been acted on, no run starts, since one of them may be meant to prevent that. The caller holds mu.
func (c *Chat) keepInMemory(ctx context.Context, cause error) {
	// Strangers must not be able to fill the memory.
	c.unstored.inputs = slices.DeleteFunc(c.unstored.inputs, func(one unstoredInput) bool {
		return offersCode(one.entry.Input) && !one.entry.Done
	})
	if len(c.unstored.inputs) == 0 {
		return
	}
	c.Troubles.Set(trouble.Condition{
		Name: unstoredCondition, Trouble: core.Say("trouble.inputs_unstored").Because(cause), Blocks: true,
	})
	for i := range c.unstored.inputs {
		one := &c.unstored.inputs[i]
		if !one.answered {
			in := newInteraction(ctx, c, one.transport, one.entry)
			in.storeErr = cause
			c.start(in)
			one.answered, one.entry.Done = true, onlyShows(one.entry.Input)
		}
	}
	if !c.unstored.retrying {
		c.unstored.retrying = true
		c.background.Go(func() { c.retryStoring(ctx) })
	}
}

func (c *Chat) retryStoring(ctx context.Context) {
	for done := false; !done; {
		c.Clock.Sleep(ctx, c.Clock.Now().Add(storeRetry), nil)
		c.mu.Lock()
		err := c.storeAndStart(ctx)
		c.mu.Unlock()
		if err == nil {
			err = c.awaitStarted(ctx)
		}

		c.mu.Lock()
		done = ctx.Err() != nil || err == nil && len(c.unstored.inputs) == 0
		if done {
			c.unstored.retrying = false
			c.Troubles.Clear(unstoredCondition)
		}
		c.mu.Unlock()
	}
}

// sayKept answers an input that has to wait for the store.
func (in *interaction) sayKept() error {
	if in.isTap() {
		return in.confirm(core.Say("chat.tap_kept"))
	}
	if !in.unstored.keptAnswers.AllowN(in.Clock.Now(), 1) {
		return nil
	}
	kept := core.Say("chat.kept").With("Input", in.quoted()).WithDuration("Wait", staleAfter)
	return in.say(kept.Because(in.storeErr))
}

// answerUnstored sends the answer without the store.
func (in *interaction) answerUnstored() {
	if in.revision != nil {
		in.reply(core.Notice{Message: in.revision})
	}
	for _, notice := range in.replies {
		in.Outbox.PostUnstored(notice)
	}
}

// keepDone has a stored input marked as done once the store takes writes again, so that a restart does not carry out
// what the owner was told had failed.
func (in *interaction) keepDone(cause error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	entry := in.entry
	entry.Done = true
	in.unstored.add(unstoredInput{transport: in.transport, entry: entry, answered: true})
	in.keepInMemory(in.ctx, cause)
}
