package core

import (
	"encoding/binary"
	"iter"
	"slices"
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
}

// In opens the table in a transaction.
func (s *Schema[K, V]) In(tx *Tx) Table[K, V] { return Table[K, V]{tx, s} }

// NumberKey is the Key of a table whose ids are numbers.
func NumberKey[K ~uint64](id K) string { return string(binary.BigEndian.AppendUint64(nil, uint64(id))) }

// TextKey is the Key of a table whose ids are text.
func TextKey[K ~string](id K) string { return string(id) }

// NextNumber advances a named counter. It counts from 1 and never repeats a number, even after
// deletions. A table's counter has the table's name.
func NextNumber[K ~uint64](tx *Tx, counter string) K {
	key := "counter/" + counter
	last, _ := load[uint64](tx, key)
	save(tx, key, last+1)
	return K(last + 1)
}

// Table is the records of one kind, ordered by id. Changing it while listing it is safe: a
// listing has the ids that were there when it began.
type Table[K comparable, V any] struct {
	tx     *Tx
	schema *Schema[K, V]
}

// Get finds one record.
func (t Table[K, V]) Get(id K) (V, bool) { return load[V](t.tx, t.prefix()+t.schema.Key(id)) }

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
	t.scan(KeyRange{Prefix: t.indexPrefix(index)}, func(string, []byte) bool {
		count++
		return true
	})
	return count
}

func (t Table[K, V]) prefix() string { return t.schema.Name + "/" }

func (t Table[K, V]) indexPrefix(index Index[V]) string {
	return t.schema.Name + "#" + string(index) + "\x00"
}

func (t Table[K, V]) reindex(id K, wanted []Index[V]) {
	var present []Index[V]
	if old, found := t.Get(id); found {
		present = t.schema.Indexes(old)
	}
	key := t.schema.Key(id)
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

func (t Table[K, V]) scan(keys KeyRange, visit func(key string, value []byte) bool) {
	t.tx.try(func() error { return t.tx.data.Scan(keys, visit) })
}

func (t Table[K, V]) records(keys KeyRange) iter.Seq[V] {
	return func(yield func(V) bool) {
		t.scan(keys, func(key string, data []byte) bool {
			record, ok := decode[V](t.tx, key, data)
			return ok && yield(record)
		})
	}
}

func (t Table[K, V]) indexed(keys KeyRange) iter.Seq[V] {
	return func(yield func(V) bool) {
		t.scan(keys, func(key string, _ []byte) bool {
			record, found := load[V](t.tx, t.prefix()+key[len(keys.Prefix):])
			return !found || yield(record)
		})
	}
}

// Cell is a record of which there is only one.
type Cell[V any] struct {
	tx   *Tx
	name string
}

// CellIn opens a cell in a transaction. The name is part of the store's format.
func CellIn[V any](tx *Tx, name string) Cell[V] { return Cell[V]{tx, name} }

// Get returns the zero value until the first Put.
func (c Cell[V]) Get() V {
	value, _ := load[V](c.tx, "cell/"+c.name)
	return value
}

// Put replaces the record.
func (c Cell[V]) Put(value V) { save(c.tx, "cell/"+c.name, value) }
