package core

// Watch marks a squad that has a live message because an owner asked to watch it.
type Watch struct {
	Squad RunID `json:"squad"`
}

var watches = &Schema[RunID, Watch]{Name: "watch", ID: func(w Watch) RunID { return w.Squad }, Key: NumberKey[RunID]}

// Watches holds the marks of the squads that have not expired.
func (tx *Tx) Watches() Table[RunID, Watch] { return watches.In(tx) }
