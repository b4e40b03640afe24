package core

// Cell is a record of which there is only one.
type Cell[V any] struct {
	tx  *Tx
	key string
	// substitute, if set, is read in place of a damaged record, and effect says what that means for the owner.
	substitute func(*Tx) V
	effect     Phrase
}

// CellIn opens a cell in a transaction. The name is part of the store's format.
func CellIn[V any](tx *Tx, name string) Cell[V] { return Cell[V]{tx: tx, key: "cell/" + name} }

// ifDamaged is for a cell whose zero value is not a safe guess.
func (c Cell[V]) ifDamaged(substitute func(*Tx) V, effect Phrase) Cell[V] {
	c.substitute, c.effect = substitute, effect
	return c
}

// Get returns the zero value until the first Put.
func (c Cell[V]) Get() (value V) {
	data := c.tx.get(c.key)
	if data == nil {
		return value
	}
	value, ok := decode[V](data)
	if ok {
		return value
	}
	record := DamagedRecord{Key: c.key, effect: c.effect, data: data, replace: c.rewrite}
	if c.tx.stepOver(record) && c.substitute != nil {
		return c.substitute(c.tx)
	}
	return value
}

// rewrite stores what another transaction reads.
func (c Cell[V]) rewrite(tx *Tx) {
	c.tx = tx
	c.Put(c.Get())
}

// Put replaces the record.
func (c Cell[V]) Put(value V) { save(c.tx, c.key, value) }
