package daemon

import (
	"context"
	"maps"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

// damagedRecords tells the owner once of each damaged record that a transaction meets, and then sets it aside.
type damagedRecords struct {
	store    core.Store
	troubles *trouble.Tracker
	found    core.Waker

	mu sync.Mutex
	// told has the keys that the owner has been told of, and waiting the records that are not yet set aside.
	told    map[string]bool
	waiting map[string]core.DamagedRecord
}

func newDamagedRecords(store core.Store, troubles *trouble.Tracker) *damagedRecords {
	return &damagedRecords{
		store: store, troubles: troubles, found: core.NewWaker(),
		told: map[string]bool{}, waiting: map[string]core.DamagedRecord{},
	}
}

// note never blocks, and may be called inside a transaction.
func (d *damagedRecords) note(records []core.DamagedRecord) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var news []core.DamagedRecord
	for _, record := range records {
		if !d.told[record.Key] {
			d.told[record.Key] = true
			news = append(news, record)
		}
		if _, isWaiting := d.waiting[record.Key]; !isWaiting {
			d.waiting[record.Key] = record
			d.found.Wake()
		}
	}
	for _, damage := range core.DescribeDamage(news) {
		d.troubles.Announce(damage)
	}
}

// run sets records aside until ctx ends. One that cannot be set aside, as on a full disk, is tried again when it is
// next met. The store itself says why it refuses the write.
func (d *damagedRecords) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.found:
		}
		for record, found := d.next(); found && ctx.Err() == nil; record, found = d.next() {
			_ = d.store.Update(func(tx *core.Tx) error {
				record.SetAside(tx)
				return nil
			})
			d.mu.Lock()
			delete(d.waiting, record.Key)
			d.mu.Unlock()
		}
	}
}

func (d *damagedRecords) next() (record core.DamagedRecord, found bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return core.First(maps.Values(d.waiting))
}
