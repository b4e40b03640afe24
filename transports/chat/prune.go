package chat

import (
	"errors"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

const (
	// inputRetention is how long an input is kept to recognise a repeat. A service may repeat one for up to a
	// day.
	inputRetention = 72 * time.Hour
	pruneEvery     = time.Hour
	pruneBatch     = 200
)

// pruneIfDue deletes old inputs and drafts of jobs, and the ticks of settled questions. It is called only when an
// input arrives, so that an idle chat does no work.
func (c *Chat) pruneIfDue() {
	now := c.Clock.Now()
	if now.Before(c.nextPrune) {
		return
	}
	c.nextPrune = now.Add(pruneEvery)
	after := c.lastOther
	c.background.Go(func() {
		<-after
		if err := c.prune(now.Add(-inputRetention)); err != nil {
			c.Troubles.Record(core.Say("trouble.inbox_not_cleared").Because(err))
		}
	})
}

func (c *Chat) prune(before time.Time) error {
	var old []core.InputID
	var settled []core.RequestID
	var drafts []string
	if err := c.Store.View(func(tx *core.Tx) error {
		for entry := range tx.Inbox().All() {
			if entry.Received.Before(before) {
				old = append(old, entry.Input.ID)
			}
		}
		for draft := range jobDrafts.In(tx).All() {
			if draft.At.Before(before) {
				drafts = append(drafts, draft.ID)
			}
		}
		for ticks := range cards.TickTable.In(tx).All() {
			request, found := tx.Requests().Get(ticks.Request)
			if !found || !request.IsOpen() && !request.CanAnswerLate() {
				settled = append(settled, ticks.Request)
			}
		}
		return nil
	}); err != nil {
		return err
	}
	return errors.Join(deleteInBatches(c.Store, jobDrafts.In, drafts),
		deleteInBatches(c.Store, (*core.Tx).Inbox, old), deleteInBatches(c.Store, cards.TickTable.In, settled))
}

func deleteInBatches[K comparable, V any](store core.Store, table func(*core.Tx) core.Table[K, V], ids []K) error {
	for batch := range slices.Chunk(ids, pruneBatch) {
		if err := store.Update(func(tx *core.Tx) error {
			for _, id := range batch {
				table(tx).Delete(id)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
