package outbox

import (
	"maps"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// rememberSettings copies to memory the records that say who the owners are, and what they have set from a chat.
// If the store cannot be read, the earlier copy stays.
func (o *Outbox) rememberSettings() error {
	records := memoryRecords{}
	err := o.store.View(func(tx *core.Tx) error {
		copied := core.NewTx(records)
		copied.Overrides().Put(tx.Overrides().Get())
		for owner := range tx.PairedOwners().All() {
			copied.PairedOwners().Put(owner)
		}
		return copied.Err()
	})
	if err == nil {
		o.settings.Store(&records)
	}
	return err
}

// RememberedSettings is a transaction that shows only the paired owners and the overrides, as they were last
// read. It is for reading, and serves to address and render a notice without the store.
func (o *Outbox) RememberedSettings() *core.Tx {
	if records := o.settings.Load(); records != nil {
		return core.NewTx(*records)
	}
	return core.NewTx(memoryRecords{})
}

// memoryRecords is a core.KeyValues for a few records.
type memoryRecords map[string][]byte

func (m memoryRecords) Get(key string) ([]byte, error) { return m[key], nil }

func (m memoryRecords) Set(key string, value []byte) error {
	m[key] = value
	return nil
}

func (m memoryRecords) Delete(key string) error {
	delete(m, key)
	return nil
}

func (m memoryRecords) Scan(keys core.KeyRange, visit func(key string, value []byte) bool) error {
	sorted := slices.Sorted(maps.Keys(m))
	if keys.Backward {
		slices.Reverse(sorted)
	}
	for _, key := range sorted {
		rest, inRange := strings.CutPrefix(key, keys.Prefix)
		isPast := keys.Past == "" || keys.Backward && rest < keys.Past || !keys.Backward && rest > keys.Past
		if inRange && isPast && !visit(key, m[key]) {
			break
		}
	}
	return nil
}
