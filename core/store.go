package core

import "encoding/json"

// Store keeps every record. It has a single writer.
type Store interface {
	// Update runs change in one transaction and syncs it to disk. Nothing is kept when change
	// or any access inside it fails. It must not be called from inside another Update.
	Update(change func(*Tx) error) error
	// View runs read on a snapshot.
	View(read func(*Tx) error) error
}

// KeyValues is the ordered map that a Store lends to one transaction.
type KeyValues interface {
	// Get returns nil for a missing key.
	Get(key string) ([]byte, error)
	Set(key string, value []byte) error
	Delete(key string) error
	// Scan visits the keys of a range until visit returns false. A value is valid only during
	// its visit. Writes made during a scan are not seen by it.
	Scan(keys KeyRange, visit func(key string, value []byte) bool) error
}

// KeyRange is every key with a prefix, optionally starting past one of them.
type KeyRange struct {
	Prefix string
	// Past is where to start, itself excluded, without the prefix. Empty is the first key.
	Past     string
	Backward bool
}

// Tx gives typed access to the records inside one transaction.
//
// Its first error is sticky, so callers need not check each access: later reads find nothing,
// and the Update or View fails as a whole.
type Tx struct {
	data    KeyValues
	err     error
	effects []func()
	// written is about how many bytes the transaction has written.
	written int

	stepsOverDamage bool
	damaged         []DamagedRecord
}

// NewTx is for implementations of Store.
func NewTx(data KeyValues) *Tx { return &Tx{data: data} }

// Err is the first failed access.
func (tx *Tx) Err() error { return tx.err }

// IsFull reports whether the transaction has written so much that work which grows with the data must go on in
// another. The store takes several times as much, so the item that is under way can always be finished.
func (tx *Tx) IsFull() bool {
	const full = 96 << 10
	return tx.written >= full
}

// OnCommit runs effect once the transaction is on disk, and never if it fails. Effects run in
// commit order while the writer is still held: they must not block, nor call Update.
func (tx *Tx) OnCommit(effect func()) { tx.effects = append(tx.effects, effect) }

// Committed runs the effects. It is for implementations of Store.
func (tx *Tx) Committed() {
	for _, effect := range tx.effects {
		effect()
	}
}

// Read returns what query finds in a snapshot.
func Read[T any](store Store, query func(*Tx) T) (T, error) {
	var found T
	err := store.View(func(tx *Tx) error {
		found = query(tx)
		return nil
	})
	return found, err
}

// try makes one access unless an earlier one failed, and reports whether all is still well.
func (tx *Tx) try(access func() error) bool {
	if tx.err != nil {
		return false
	}
	if err := access(); err != nil && tx.err == nil {
		tx.err = err
	}
	return tx.err == nil
}

// get returns nil for a missing key.
func (tx *Tx) get(key string) (data []byte) {
	tx.try(func() (err error) {
		data, err = tx.data.Get(key)
		return err
	})
	return data
}

func (tx *Tx) scan(keys KeyRange, visit func(key string, value []byte) bool) {
	tx.try(func() error { return tx.data.Scan(keys, visit) })
}

func save[V any](tx *Tx, key string, value V) {
	tx.try(func() error {
		data, err := json.Marshal(value)
		if err != nil {
			return err
		}
		const keysAndIndexes = 200
		tx.written += len(data) + keysAndIndexes
		return tx.data.Set(key, data)
	})
}
