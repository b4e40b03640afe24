package core

import (
	"crypto/rand"
	"encoding/base64"
	"time"
)

// Generation is the stretch of a store's life in which a number means one record. A new one begins with a new store
// and with each restore, since the numbers that were given after the backup are then forgotten.
type Generation struct {
	// Tag is on each button that names a record by number. It is empty in a store from a release that had no tags,
	// as it is on that store's buttons.
	Tag string `json:"tag,omitempty"`
	// Floor is the number above which every counter began.
	Floor uint64 `json:"floor,omitempty"`
	// Restored is when the restore took place, and zero for a new store.
	Restored time.Time `json:"restored,omitzero"`
	// Untold is what the restore lost and kept. It stays until a daemon has stopped the backup's unfinished runs and
	// has told the owner.
	Untold []Phrase `json:"untold,omitempty"`
}

// Generation is the store's present generation.
func (tx *Tx) Generation() Cell[Generation] { return CellIn[Generation](tx, "generation") }

// BeginGeneration gives a generation a new tag and stores it, and raises every counter to its floor.
func (tx *Tx) BeginGeneration(next Generation) {
	// Four characters are what the longest button has room for.
	var random [3]byte
	_, _ = rand.Read(random[:]) // It never fails.
	next.Tag = base64.RawURLEncoding.EncodeToString(random[:])
	for _, counter := range counters(tx) {
		counter.Put(max(counter.Get(), next.Floor))
	}
	tx.Generation().Put(next)
}
