package core

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"
)

// Index names a subset of a table that can be listed without reading the rest.
type Index[V any] string

// Schema says how one kind of record is stored. The package that owns the records declares it once.
type Schema[K comparable, V any] struct {
	// Name is part of the store's format, and differs from that of every other schema.
	Name string
	ID   func(V) K
	// Key encodes an id so that the bytes sort in the order in which records are listed.
	Key func(K) string
	// Indexes, if set, names the indexes that a record is in.
	Indexes func(V) []Index[V]
	// Substitute, if set, is read in place of a damaged record, which otherwise counts as missing. It is for a
	// table in which a missing record would allow or repeat something. It is given the encoded id.
	Substitute func(tx *Tx, key string) V
}

// In opens the table in a transaction.
func (s *Schema[K, V]) In(tx *Tx) Table[K, V] { return Table[K, V]{tx, s} }

// NumberKey is the Key of a table whose ids are numbers.
func NumberKey[K ~uint64](id K) string { return string(binary.BigEndian.AppendUint64(nil, uint64(id))) }

// TextKey is the Key of a table whose ids are text.
func TextKey[K ~string](id K) string { return string(id) }

// Table is the records of one kind, ordered by id. Changing it while listing it is safe: a
// listing has the ids that were there when it began.
type Table[K comparable, V any] struct {
	tx     *Tx
	schema *Schema[K, V]
}

// Get finds one record.
func (t Table[K, V]) Get(id K) (V, bool) { return t.load(t.schema.Key(id)) }

// Encoded is a record's JSON, or nil if there is no record. It is for finding out cheaply that a large record is not
// worth decoding.
func (t Table[K, V]) Encoded(id K) []byte { return t.tx.get(t.prefix() + t.schema.Key(id)) }

// Put adds or replaces a record.
func (t Table[K, V]) Put(record V) {
	id := t.schema.ID(record)
	if t.schema.Indexes != nil {
		t.reindex(id, t.schema.Indexes(record))
	}
	save(t.tx, t.prefix()+t.schema.Key(id), record)
}

// Delete removes a record if it is there.
func (t Table[K, V]) Delete(id K) {
	if t.schema.Indexes != nil {
		t.reindex(id, nil)
	}
	t.tx.try(func() error { return t.tx.data.Delete(t.prefix() + t.schema.Key(id)) })
}

// All lists every record, lowest id first.
func (t Table[K, V]) All() iter.Seq[V] { return t.records(KeyRange{Prefix: t.prefix()}) }

// Newest lists every record, highest id first.
func (t Table[K, V]) Newest() iter.Seq[V] {
	return t.records(KeyRange{Prefix: t.prefix(), Backward: true})
}

// After lists the records above an id, lowest first.
func (t Table[K, V]) After(id K) iter.Seq[V] {
	return t.records(KeyRange{Prefix: t.prefix(), Past: t.schema.Key(id)})
}

// Before lists the records below an id, highest first.
func (t Table[K, V]) Before(id K) iter.Seq[V] {
	return t.records(KeyRange{Prefix: t.prefix(), Past: t.schema.Key(id), Backward: true})
}

// In lists the records of an index, lowest id first.
func (t Table[K, V]) In(index Index[V]) iter.Seq[V] {
	return t.indexed(KeyRange{Prefix: t.indexPrefix(index)})
}

// NewestIn lists the records of an index, highest id first.
func (t Table[K, V]) NewestIn(index Index[V]) iter.Seq[V] {
	return t.indexed(KeyRange{Prefix: t.indexPrefix(index), Backward: true})
}

// BeforeIn lists the records of an index that are below an id, highest first.
func (t Table[K, V]) BeforeIn(index Index[V], id K) iter.Seq[V] {
	return t.indexed(KeyRange{Prefix: t.indexPrefix(index), Past: t.schema.Key(id), Backward: true})
}

// Count is the size of an index. It decodes no record.
func (t Table[K, V]) Count(index Index[V]) (count int) {
	t.tx.scan(KeyRange{Prefix: t.indexPrefix(index)}, func(string, []byte) bool {
		count++
		return true
	})
	return count
}

func (t Table[K, V]) prefix() string { return t.schema.Name + "/" }

func (t Table[K, V]) indexPrefix(index Index[V]) string {
	return t.schema.Name + "#" + string(index) + "\x00"
}

func (t Table[K, V]) load(key string) (record V, found bool) {
	data := t.tx.get(t.prefix() + key)
	if data == nil {
		return record, false
	}
	return t.read(key, data)
}

// read decodes a record, or steps over it.
func (t Table[K, V]) read(key string, data []byte) (record V, found bool) {
	if record, isWhole := t.decode(key, data); isWhole {
		return record, true
	}
	if !t.stepOver(key, data) || t.schema.Substitute == nil {
		return record, false
	}
	return t.schema.Substitute(t.tx, key), true
}

// decode also refuses a record that has lost its id.
func (t Table[K, V]) decode(key string, data []byte) (record V, isWhole bool) {
	var none K
	record, isWhole = decode[V](data)
	return record, isWhole && (t.schema.ID(record) != none || t.schema.Key(none) == key)
}

func (t Table[K, V]) stepOver(key string, data []byte) bool {
	replace := func(tx *Tx) { t.schema.In(tx).replaceIfDamaged(key) }
	return t.tx.stepOver(DamagedRecord{Key: t.prefix() + key, data: data, replace: replace})
}

func (t Table[K, V]) replaceIfDamaged(key string) {
	data := t.tx.get(t.prefix() + key)
	if _, isWhole := t.decode(key, data); isWhole || data == nil {
		return
	}
	t.dropFromIndexes(key)
	t.tx.try(func() error { return t.tx.data.Delete(t.prefix() + key) })
	if t.schema.Substitute != nil {
		t.Put(t.schema.Substitute(t.tx, key))
	}
}

// dropFromIndexes reads every index of the table, since a damaged record cannot say which of them it is in.
func (t Table[K, V]) dropFromIndexes(key string) {
	t.tx.scan(KeyRange{Prefix: t.schema.Name + "#"}, func(entry string, _ []byte) bool {
		_, indexed, _ := strings.Cut(entry, "\x00")
		return indexed != key || t.tx.try(func() error { return t.tx.data.Delete(entry) })
	})
}

func (t Table[K, V]) reindex(id K, wanted []Index[V]) {
	var present []Index[V]
	key := t.schema.Key(id)
	if data := t.tx.get(t.prefix() + key); data != nil {
		if old, isWhole := t.decode(key, data); isWhole {
			present = t.schema.Indexes(old)
		} else if t.stepOver(key, data) {
			t.dropFromIndexes(key)
		}
	}
	for _, index := range present {
		if !slices.Contains(wanted, index) {
			t.tx.try(func() error { return t.tx.data.Delete(t.indexPrefix(index) + key) })
		}
	}
	for _, index := range wanted {
		if !slices.Contains(present, index) {
			t.tx.try(func() error { return t.tx.data.Set(t.indexPrefix(index)+key, nil) })
		}
	}
}

func (t Table[K, V]) records(keys KeyRange) iter.Seq[V] {
	return func(yield func(V) bool) {
		t.tx.scan(keys, func(key string, data []byte) bool {
			record, found := t.read(key[len(t.schema.Name)+len("/"):], data)
			return t.tx.err == nil && (!found || yield(record))
		})
	}
}

func (t Table[K, V]) indexed(keys KeyRange) iter.Seq[V] {
	return func(yield func(V) bool) {
		t.tx.scan(keys, func(key string, _ []byte) bool {
			record, found := t.load(key[len(keys.Prefix):])
			return !found || yield(record)
		})
	}
}
