package core

import (
	"encoding/binary"
	"strings"
	"time"
)

const counterPrefix = "counter/"

// NextNumber advances a named counter. It counts from 1 and never repeats a number, even after
// deletions or a restore. A table's counter has the table's name.
func NextNumber[K ~uint64](tx *Tx, name string) K {
	counter := counterIn(tx, name)
	last := counter.Get()
	if last == 0 {
		last = tx.Generation().Get().Floor
	}
	counter.Put(last + 1)
	return K(last + 1)
}

func counterIn(tx *Tx, name string) Cell[uint64] {
	substitute := func(tx *Tx) uint64 { return aboveAnyNumber(tx, name) }
	return Cell[uint64]{tx: tx, key: counterPrefix + name, substitute: substitute}
}

// aboveAnyNumber stands in for a damaged counter. The highest id in its table is not enough, since higher ones may
// have been deleted. No counter keeps up with the seconds that have passed since before Veglia's first release.
func aboveAnyNumber(tx *Tx, table string) uint64 {
	const margin = 100_000
	beforeAnyStore := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	highest := max(uint64(max(lastActivity(tx).Sub(beforeAnyStore).Seconds(), 0)), tx.Generation().Get().Floor)
	tx.scan(KeyRange{Prefix: table + "/", Backward: true}, func(key string, _ []byte) bool {
		if id := key[len(table)+1:]; len(id) == 8 && id[0] == 0 {
			highest = max(highest, binary.BigEndian.Uint64([]byte(id)))
		}
		return false
	})
	return highest + margin
}

func counters(tx *Tx) (all []Cell[uint64]) {
	tx.scan(KeyRange{Prefix: counterPrefix}, func(key string, _ []byte) bool {
		all = append(all, counterIn(tx, strings.TrimPrefix(key, counterPrefix)))
		return true
	})
	return all
}

// HighestNumber is the highest number that any counter has given or skipped.
func HighestNumber(tx *Tx) uint64 {
	highest := tx.Generation().Get().Floor
	for _, counter := range counters(tx) {
		highest = max(highest, counter.Get())
	}
	return highest
}
