package core

import "time"

// Owner is a person who may command and approve in one chat service.
type Owner struct {
	Service string `json:"channel"`
	// User is the service's id for the person.
	User string `json:"user"`
	Name string `json:"name,omitempty"`
	// Paired is zero for an owner listed in the config file.
	Paired time.Time `json:"paired,omitzero"`
}

// ID is the owner's key in PairedOwners.
func (o Owner) ID() string { return o.Service + ":" + o.User }

var pairedOwners = &Schema[string, Owner]{Name: "owner", ID: Owner.ID, Key: TextKey[string]}

// PairedOwners holds the owners that were added by pairing.
func (tx *Tx) PairedOwners() Table[string, Owner] { return pairedOwners.In(tx) }

// Pairing is the one-time code that makes its sender an owner.
type Pairing struct {
	Code    string    `json:"code,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	// Tries is how many wrong codes may still be sent.
	Tries int `json:"tries,omitempty"`
}

// IsOpen reports whether the code can still be used: it has not expired, and has tries left.
func (p Pairing) IsOpen(now time.Time) bool { return p.Tries > 0 && now.Before(p.Expires) }

// Pairing is the code that was last given out.
func (tx *Tx) Pairing() Cell[Pairing] { return CellIn[Pairing](tx, "pairing") }
