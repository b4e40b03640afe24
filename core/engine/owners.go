package engine

import (
	"crypto/rand"
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	pairingLife  = 15 * time.Minute
	pairingTries = 5
	// codeLength gives a pairing code 60 random bits.
	codeLength = 12
)

// ErrWrongCode is a pairing code that is wrong, used or expired.
var ErrWrongCode = core.Say("error.pairing_code")

// Owners lists who is heard in the chats.
func (e *Engine) Owners() ([]core.Owner, error) { return core.Read(e.parts.Store, e.parts.Live.Owners) }

// OpenPairing gives out a one-time code, in place of any earlier one.
func (e *Engine) OpenPairing(by core.Actor) (core.Pairing, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Pairing, error) {
		pairing := core.Pairing{Code: rand.Text()[:codeLength], Expires: tx.Now.Add(pairingLife), Tries: pairingTries}
		tx.Pairing().Put(pairing)
		return pairing, nil
	})
}

// Pair makes the sender of the right code an owner. A wrong code uses up one try.
func (e *Engine) Pair(by core.Actor, owner core.Owner, code string) error {
	paired, err := obeyFor(e, by, func(tx *txn.Tx) (bool, error) {
		pairing := tx.Pairing().Get()
		if !pairing.IsOpen(tx.Now) {
			return false, ErrWrongCode
		}
		if subtle.ConstantTimeCompare([]byte(strings.ToUpper(strings.TrimSpace(code))), []byte(pairing.Code)) == 0 {
			pairing.Tries--
			tx.Pairing().Put(pairing)
			return false, nil
		}
		tx.Pairing().Put(core.Pairing{})
		owner.Paired = tx.Now
		tx.PairedOwners().Put(owner)
		tx.Log(core.Event{Kind: core.OwnerActed, By: by, Text: core.Say("acted.paired").With("Owner", owner.ID())})
		tx.OnCommit(tx.Outbox.Wake)
		return true, nil
	})
	if err == nil && !paired {
		return ErrWrongCode
	}
	return err
}

// RemoveOwner removes a paired owner, named by core.Owner.ID or by the user's id alone.
func (e *Engine) RemoveOwner(by core.Actor, id string) (core.Owner, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Owner, error) {
		owners := e.parts.Live.Owners(tx.Tx)
		i := slices.IndexFunc(owners, func(owner core.Owner) bool { return owner.ID() == id || owner.User == id })
		if i < 0 {
			return core.Owner{}, core.Say("error.no_owner").With("Owner", id)
		}
		owner := owners[i]
		tx.PairedOwners().Delete(owner.ID())
		if owner.Paired.IsZero() {
			return owner, core.Say("error.owner_in_file").With("Owner", id).With("File", tx.Config.Path)
		}
		tx.Log(core.Event{Kind: core.OwnerActed, By: by, Text: core.Say("acted.removed_owner").With("Owner", owner.ID())})
		tx.OnCommit(tx.Outbox.Wake)
		return owner, nil
	})
}
