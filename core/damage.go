package core

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// DamagedRecord is a stored record that cannot be decoded. A transaction takes it for missing, or where that would
// allow or repeat something, reads a cautious substitute in its place.
type DamagedRecord struct {
	Key string
	// effect tells the owner what the substitute does, if that needs saying.
	effect Phrase
	data   []byte
	// replace removes the record, or stores its substitute.
	replace func(*Tx)
}

// StepOverDamage has the transaction go on past damaged records, which would otherwise fail it. It is for an
// implementation of Store, which must then see to it that the owner is told of Damaged.
func (tx *Tx) StepOverDamage() { tx.stepsOverDamage = true }

// Damaged lists the damaged records that the transaction has met so far.
func (tx *Tx) Damaged() []DamagedRecord { return tx.damaged }

// stepOver notes a damaged record, and reports whether the transaction may go on.
func (tx *Tx) stepOver(record DamagedRecord) bool {
	// Any more are noted by a later transaction, once these have been set aside.
	const mostRecords, mostBytes = 200, 64 << 10
	if !tx.stepsOverDamage {
		return tx.try(func() error { return fmt.Errorf("stored record %q is damaged", record.Key) })
	}
	isSame := func(other DamagedRecord) bool { return other.Key == record.Key }
	if len(tx.damaged) < mostRecords && !slices.ContainsFunc(tx.damaged, isSame) {
		record.data = slices.Clone(record.data[:min(len(record.data), mostBytes)])
		tx.damaged = append(tx.damaged, record)
	}
	return true
}

// SetAside keeps the record's bytes under another key, where a backup has them, and takes it out of use.
func (r DamagedRecord) SetAside(tx *Tx) {
	save(tx, "damaged/"+r.Key, r.data)
	r.replace(tx)
}

// name is the key, with a number in it written out.
func (r DamagedRecord) name() string {
	if table, id, _ := strings.Cut(r.Key, "/"); len(id) == 8 && id[0] == 0 {
		return table + "/" + strconv.FormatUint(binary.BigEndian.Uint64([]byte(id)), 10)
	}
	return r.Key
}

// DescribeDamage tells the owner of some damaged records.
func DescribeDamage(records []DamagedRecord) (phrases []Phrase) {
	const mostNames = 10
	var names []string
	for _, record := range records {
		names = append(names, record.name())
		if !record.effect.IsZero() {
			phrases = append(phrases, record.effect.Blaming(StorePart))
		}
	}
	if len(names) == 0 {
		return nil
	}
	if len(names) > mostNames {
		names = append(names[:mostNames], "…")
	}
	all := Say("store.records_damaged").Counting(len(records)).With("Names", strings.Join(names, ", "))
	return slices.Insert(phrases, 0, all.Blaming(StorePart))
}

// decode reports false for anything that save cannot have written.
func decode[V any](data []byte) (value V, ok bool) {
	if json.Unmarshal(data, &value) != nil {
		var zero V
		return zero, false
	}
	if string(data) == "null" {
		zero, err := json.Marshal(value)
		return value, err == nil && string(zero) == "null"
	}
	return value, true
}
