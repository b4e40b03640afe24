package storage

import (
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"

	"github.com/veglia-bot/veglia/core"
)

// keyValues implements core.KeyValues on one transaction.
type keyValues struct {
	txn *badger.Txn
	// written counts the bytes that a commit would add.
	written uint64
}

func (kv *keyValues) Get(key string) ([]byte, error) {
	item, err := kv.txn.Get([]byte(key))
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return item.ValueCopy(nil)
}

func (kv *keyValues) Set(key string, value []byte) error {
	// Badger's own error for this would quote the start of the record, which may be private.
	if len(value) > valueLogSize {
		return fmt.Errorf("the record %q has %d bytes, and the store takes at most %d", key, len(value), valueLogSize)
	}
	kv.written += uint64(len(key) + len(value))
	return kv.txn.Set([]byte(key), value)
}

func (kv *keyValues) Delete(key string) error {
	kv.written += uint64(len(key))
	return kv.txn.Delete([]byte(key))
}

func (kv *keyValues) Scan(keys core.KeyRange, visit func(key string, value []byte) bool) error {
	items := kv.txn.NewIterator(badger.IteratorOptions{Prefix: []byte(keys.Prefix), Reverse: keys.Backward})
	defer items.Close()

	start := keys.Prefix + keys.Past
	if keys.Backward && keys.Past == "" {
		// A backward scan must start above every key of the prefix. No key has 0xff after its prefix:
		// the rest is UTF-8, or a number far below 2^63.
		start += "\xff"
	}
	more := true
	for items.Seek([]byte(start)); more && items.Valid(); items.Next() {
		key := string(items.Item().Key())
		if keys.Past != "" && key == start {
			continue
		}
		if err := items.Item().Value(func(value []byte) error {
			more = visit(key, value)
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
