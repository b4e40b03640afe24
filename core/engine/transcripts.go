package engine

import (
	"errors"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// ExpireTranscripts has the agents remove their own transcripts of the runs that ended before an instant, but for those
// whose conversation is still wanted.
func (e *Engine) ExpireTranscripts(before time.Time) error {
	// Each batch is one transaction, and costs a start of the agent's plugin, which has a minute for it.
	const batchSize = squad.BatchSize
	type profile struct{ agent, host string }
	expired := map[profile][]core.Transcript{}
	err := e.View(func(tx *txn.Tx) error {
		for transcript := range tx.Transcripts().All() {
			if of := (profile{transcript.Agent, transcript.Host}); squad.IsExpired(tx, transcript, before) {
				expired[of] = append(expired[of], transcript)
			}
		}
		return nil
	})
	for _, transcripts := range expired {
		for batch := range slices.Chunk(transcripts, batchSize) {
			err = errors.Join(err, e.commit(func(tx *txn.Tx) error {
				// A reply may have taken one up since the snapshot.
				squad.Forget(tx, slices.DeleteFunc(batch, func(listed core.Transcript) bool {
					current, found := tx.Transcripts().Get(listed.ID())
					return !found || !squad.IsExpired(tx, current, before)
				}), before)
				return nil
			}))
		}
	}
	return err
}
