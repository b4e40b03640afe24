package chat

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// offersCode reports whether an input could be a pairing code.
func offersCode(input core.Input) bool {
	const longestCode = 64
	return (input.Command == "start" || input.Command == "pair") && input.Text != "" && len(input.Text) <= longestCode
}

// stranger lets in the sender of the right code. Whoever else gets here hears nothing.
func (t *turn) stranger() error {
	if !offersCode(t.Input) || t.entry.Executed {
		t.responded = true
		return nil
	}
	owner := core.Owner{Service: t.From.Service, User: t.Sender.ID, Name: t.Sender.Name}
	if err := t.Engine.Pair(t.by, owner, t.Text); err != nil {
		if t.responded = true; !errors.Is(err, engine.ErrWrongCode) {
			slog.Error("pairing an owner", "error", err)
		}
		return nil
	}
	return t.say(core.Say("chat.welcome"))
}

// pair gives an owner a code for someone else, in private, since whoever reads it can use it.
func (t *turn) pair() error {
	if t.argument() != "" {
		return t.say(core.Say("chat.already_owner"))
	}
	pairing, err := t.Engine.OpenPairing(t.by)
	if err != nil {
		return err
	}
	to := t.From
	if !t.isPrivate() {
		to = core.Address{Service: t.From.Service, User: t.Sender.ID}
		if err := t.say(core.Say("chat.code_in_private")); err != nil {
			return err
		}
	}
	t.stepAside()
	invitations := t.invitations(pairing.Code)
	message, err := t.draw(func(s *cards.Sheet) {
		s.Line(core.Say("chat.pairing").With("When", s.When(pairing.Expires)))
		for _, invitation := range invitations {
			s.Add(core.TextBlock(core.Line, invitation))
		}
	})
	if err == nil {
		t.reply(core.Notice{To: to, Message: &message})
	}
	return err
}

// invitations says how to send a code in each chat, or why that is not known.
func (t *turn) invitations(code string) (lines []string) {
	ctx, cancel := context.WithTimeout(t.ctx, respondTimeout)
	defer cancel()
	printer := t.printer()
	for _, transport := range t.Transports {
		if transport.Name() == core.Console && len(t.Transports) > 1 {
			continue
		}
		if invitation, err := transport.Invitation(ctx, code); err != nil {
			lines = append(lines, printer.Error(err))
		} else {
			lines = append(lines, printer.Say(invitation))
		}
	}
	return lines
}

// owners lists them, or takes "remove ID".
func (t *turn) owners() error {
	switch word, id := firstWord(t.Text); {
	case strings.EqualFold(word, "remove") && id != "":
		return t.remove(id)
	case word != "":
		return core.Say("chat.owners_usage")
	}
	return t.write(t.drawOwners)
}

func (t *turn) removeOwner() error {
	return t.remove(core.Owner{Service: t.Press.Target, User: t.Press.Detail}.ID())
}

// remove never takes the sender: with a slip of the thumb they would lock themselves out.
func (t *turn) remove(id string) error {
	if id == t.Sender.ID || id == (core.Owner{Service: t.From.Service, User: t.Sender.ID}).ID() {
		return core.Say("chat.not_yourself")
	}
	owner, err := t.Engine.RemoveOwner(t.by, id)
	if err != nil {
		return err
	}
	return t.show(func(s *cards.Sheet) {
		s.Line(core.Say("chat.owner_removed").With("Owner", nameOf(owner)))
		s.Gap()
		t.drawOwners(s)
	})
}

func (t *turn) drawOwners(s *cards.Sheet) {
	s.Title(core.Say("chat.owners"))
	var removals []core.Button
	for _, owner := range t.Live.Owners(s.Tx) {
		origin := core.Say("chat.owner_in_file")
		if !owner.Paired.IsZero() {
			origin = core.Say("chat.owner_paired").With("When", s.When(owner.Paired))
			if owner.Service != t.From.Service || owner.User != t.Sender.ID {
				removals = append(removals, s.ButtonFor(nameOf(owner), core.Press{Verb: pressRemoveOwner, Target: owner.Service, Detail: owner.User}))
			}
		}
		s.Item(nameOf(owner), owner.ID(), s.Say(origin))
	}
	s.Gap()
	s.Line(core.Say("chat.owners_usage"))
	s.Rows(2, removals)
}

func nameOf(owner core.Owner) string { return literal.Line(cmp.Or(owner.Name, owner.User), 40) }
