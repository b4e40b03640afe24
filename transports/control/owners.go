package control

import (
	"context"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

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

var (
	opOwners      = operation[nothing, []Owner]{"owners", ownerAlone}
	opRemoveOwner = operation[string, Owner]{"owners.remove", ownerAlone}
	opPair        = operation[nothing, Invitation]{"pair", ownerAlone}
)

// Owners lists who is heard in the chats.
func (c *Client) Owners(ctx context.Context) ([]Owner, error) {
	return ask(ctx, c, opOwners, nothing{})
}

// RemoveOwner removes a paired owner, named by Owner.ID or by the user's id alone.
func (c *Client) RemoveOwner(ctx context.Context, id string) (Owner, error) {
	return ask(ctx, c, opRemoveOwner, id)
}

// Pair gives out a one-time code, in place of any earlier one.
func (c *Client) Pair(ctx context.Context) (Invitation, error) { return ask(ctx, c, opPair, nothing{}) }

func (s *Server) handleOwners(d *Daemon) {
	handleList(s, opOwners, ownerRecord, func(nothing) ([]core.Owner, error) { return d.Engine.Owners() })
	handleOne(s, opRemoveOwner, ownerRecord, func(c *call, id string) (core.Owner, error) { return d.Engine.RemoveOwner(c.actor, id) })
	handle(s, opPair, func(c *call, _ nothing) (Invitation, error) { return d.invite(c.ctx, c.actor) })
}

// invite gives the code even when a chat cannot be reached just now, and says so in place of its link.
func (d *Daemon) invite(ctx context.Context, by core.Actor) (Invitation, error) {
	const patience = 10 * time.Second
	chats := slices.DeleteFunc(slices.Clone(d.Transports()), func(chat core.Transport) bool { return chat.Name() == core.Console })
	if len(chats) == 0 {
		return Invitation{}, core.Say("control.no_chat")
	}
	pairing, err := d.Engine.OpenPairing(by)
	if err != nil {
		return Invitation{}, err
	}
	printer := locales.For(d.preferences())
	return Invitation{pairing.Code, pairing.Expires, recordsOf(chats, func(chat core.Transport) string {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		way, err := chat.Invitation(ctx, pairing.Code)
		if err != nil {
			way = core.Say("control.no_link").With("Chat", chat.Name()).With("Code", pairing.Code).
				With("Cause", d.Live.Current().Mask(printer.Error(err)))
		}
		return printer.Say(way)
	})}, nil
}

func ownerRecord(_ locales.Printer, owner core.Owner) Owner { return Owner{owner.ID(), owner} }
