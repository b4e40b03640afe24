package storage

import (
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"

	"github.com/veglia-bot/veglia/core"
)

// keyValues implements core.KeyValues on one transaction.
type keyValues struct {
	store *Store
	txn   *badger.Txn
	// isSnapshot says that the transaction does not hold the writer, so it has the time to release pages.
	isSnapshot bool
	// written counts the bytes that a commit would add.
	written uint64
	// isWatched says that a key was written which the store's observer watches.
	isWatched bool
}

func (s *Store) begin(writes bool) *keyValues {
	trapFatal()
	return &keyValues{store: s, txn: s.db.NewTransaction(writes), isSnapshot: !writes}
}

func (kv *keyValues) Get(key string) ([]byte, error) {
	var item *badger.Item
	var err error
	if fault := kv.store.guard(func() { item, err = kv.txn.Get([]byte(key)) }); fault != nil {
		return nil, fault
	}
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return kv.copyValue(item, []byte{})
}

// copyValue reuses buffer if it is large enough.
func (kv *keyValues) copyValue(item *badger.Item, buffer []byte) (value []byte, err error) {
	value = buffer[:0]
	if fault := kv.store.guard(func() {
		err = item.Value(func(stored []byte) error {
			value = append(value, stored...)
			return nil
		})
	}); fault != nil {
		return nil, fault
	}
	if kv.isSnapshot {
		kv.store.pages.noteRead(kv.store.dir, len(value))
	}
	// Badger gives an empty value, and no error, when it cannot read a value log.
	if err == nil && len(value) == 0 && item.ValueSize() > 0 {
		return nil, kv.store.failRead(fmt.Sprintf("no value for %q", item.Key()))
	}
	return value, err
}

func (kv *keyValues) Set(key string, value []byte) error {
	// Badger's own error for this would quote the start of the record, which may be private.
	if len(value) > valueLogSize {
		return fmt.Errorf("the record %q has %d bytes, and the store takes at most %d", key, len(value), valueLogSize)
	}
	kv.noteWrite(key, len(value))
	return kv.txn.Set([]byte(key), value)
}

func (kv *keyValues) Delete(key string) error {
	kv.noteWrite(key, 0)
	return kv.txn.Delete([]byte(key))
}

func (kv *keyValues) noteWrite(key string, size int) {
	kv.written += uint64(len(key) + size)
	if watches := kv.store.observer.Watches; watches != nil && watches(key) {
		kv.isWatched = true
	}
}

func (kv *keyValues) Scan(keys core.KeyRange, visit func(key string, value []byte) bool) (err error) {
	start := keys.Prefix + keys.Past
	if keys.Backward && keys.Past == "" {
		// A backward scan must start above every key of the prefix. No key has 0xff after its prefix:
		// the rest is UTF-8, or a number far below 2^63.
		start += "\xff"
	}
	var items *badger.Iterator
	if err := kv.store.guard(func() {
		items = kv.txn.NewIterator(badger.IteratorOptions{Prefix: []byte(keys.Prefix), Reverse: keys.Backward})
	}); err != nil {
		return err
	}
	defer items.Close()

	var value []byte
	err = kv.store.guard(func() { items.Seek([]byte(start)) })
	for ; err == nil && items.Valid(); err = kv.store.guard(items.Next) {
		key := string(items.Item().Key())
		if keys.Past != "" && key == start || key == lastCommitKey {
			continue
		}
		if value, err = kv.copyValue(items.Item(), value); err != nil || !visit(key, value) {
			break
		}
	}
	return err
}

func (kv *keyValues) discard() {
	// This fails only after a read of the transaction has, with the same error.
	_ = kv.store.guard(kv.txn.Discard)
}
