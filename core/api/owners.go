package api

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

var (
	// ListOwners lists the people whose commands are accepted in the chats.
	ListOwners = query("owners", OwnerOnly, listOwners)
	// RemoveOwner removes a paired owner, named by Owner.ID or by the user's id alone.
	RemoveOwner = change("owners.remove", OwnerOnly, removeOwner)
	// Invite gives out a one-time code, in place of any earlier one. Service.Pair takes it.
	Invite = compound("pair", OwnerOnly, invite)

	ownerOps = []Operation{ListOwners, RemoveOwner, Invite}
)

const (
	pairingLife  = 15 * time.Minute
	pairingTries = 5
	// codeLength gives a pairing code 60 random bits.
	codeLength = 12
	// linkTimeout is how long a chat service may take to give its link.
	linkTimeout = 10 * time.Second
)

// ErrWrongCode is a pairing code that is wrong, used or expired.
var ErrWrongCode = core.Say("error.pairing_code")

// Owner is a person who may command and approve.
type Owner struct {
	ID string `json:"id"`
	core.Owner
}

// Invitation is a one-time code that makes its sender an owner.
type Invitation struct {
	Code    string    `json:"code"`
	Expires time.Time `json:"expires"`
	// Ways say how to send it, one for each chat.
	Ways []string `json:"ways"`
}

func ownerRecord(owner core.Owner) Owner { return Owner{owner.ID(), owner} }

func listOwners(tx *opTx, _ None) ([]Owner, error) {
	return recordsOf(tx.live.Owners(tx.records()), ownerRecord), nil
}

func removeOwner(tx *opTx, typed string) (Owner, error) {
	owners := tx.live.Owners(tx.records())
	at := slices.IndexFunc(owners, func(owner core.Owner) bool { return owner.ID() == typed || owner.User == typed })
	if at < 0 {
		return Owner{}, core.Say("error.no_owner").With("Owner", shortened(typed))
	}
	owner := owners[at]
	if owner.Paired.IsZero() {
		return Owner{}, core.Say("error.owner_in_file").With("Owner", typed).With("File", tx.Config.Path)
	}
	tx.PairedOwners().Delete(owner.ID())
	tx.logins().Prune()
	tx.LogAction(tx.by, core.Event{Text: core.Say("acted.removed_owner").With("Owner", owner.ID())})
	tx.OnCommit(tx.Outbox.Wake)
	return ownerRecord(owner), nil
}

// invite gives the code even when a chat cannot be reached just now, and says so in place of its link.
func invite(c *call, _ None) (Invitation, error) {
	isConsole := func(chat core.Transport) bool { return chat.Name() == core.Console }
	chats := slices.DeleteFunc(slices.Clone(c.Chats()), isConsole)
	if len(chats) == 0 {
		return Invitation{}, core.Say("control.no_chat")
	}
	pairing, err := write(c, func(tx *opTx) (core.Pairing, error) {
		pairing := core.Pairing{Code: rand.Text()[:codeLength], Expires: tx.Now.Add(pairingLife), Tries: pairingTries}
		tx.Pairing().Put(pairing)
		tx.LogAction(tx.by, core.Event{Text: core.Say("acted.invited")})
		return pairing, nil
	})
	if err != nil {
		return Invitation{}, err
	}
	c.beforeWait()
	printer := c.Printer()
	return Invitation{pairing.Code, pairing.Expires, recordsOf(chats, func(chat core.Transport) string {
		ctx, cancel := context.WithTimeout(c.ctx, linkTimeout)
		defer cancel()
		way, err := chat.Invitation(ctx, pairing.Code)
		if err != nil {
			way = core.Say("control.no_link").With("Chat", chat.Name()).With("Code", pairing.Code).
				With("Cause", c.Live.Current().Mask(printer.Error(err)))
		}
		return printer.Say(way)
	})}, nil
}

// Pair makes the sender of the right code an owner. A wrong code uses up one try. It is not an Op,
// because its caller is still a stranger and has only the code.
func (s *Service) Pair(by core.Actor, owner core.Owner, code string) error {
	isRight := false
	err := s.Engine.Execute(by, func(tx *txn.Tx) error {
		pairing := tx.Pairing().Get()
		if !pairing.IsOpen(tx.Now) {
			return ErrWrongCode
		}
		typed := strings.ToUpper(strings.TrimSpace(code))
		isRight = subtle.ConstantTimeCompare([]byte(typed), []byte(pairing.Code)) == 1
		if !isRight {
			pairing.Tries--
			tx.Pairing().Put(pairing)
			return nil
		}
		tx.Pairing().Put(core.Pairing{})
		owner.Paired = tx.Now
		tx.PairedOwners().Put(owner)
		tx.LogAction(by, core.Event{Text: core.Say("acted.paired").With("Owner", owner.ID())})
		tx.OnCommit(tx.Outbox.Wake)
		return nil
	})
	if err == nil && !isRight {
		return ErrWrongCode
	}
	return err
}
