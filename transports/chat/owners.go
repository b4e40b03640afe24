package chat

import (
	"cmp"
	"errors"
	"log/slog"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func ownerTopic() topic {
	return topic{
		commands: []command{{"owners", (*turn).owners, aRemoval}, {"pair", (*turn).pair, aCode}},
		buttons:  map[core.Verb]handler{pressRemoveOwner: (*turn).removeOwner},
	}
}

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
	if err := t.API.Pair(t.by, owner, t.Text); err != nil {
		t.responded = true
		if !errors.Is(err, api.ErrWrongCode) {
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
	invitation, err := call(t, api.Invite, api.None{})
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
	message, err := t.draw(func(s *cards.Sheet) {
		s.Line(core.Say("chat.pairing").With("When", s.When(invitation.Expires)))
		for _, way := range invitation.Ways {
			s.Add(core.TextBlock(core.Line, way))
		}
	})
	if err == nil {
		t.reply(core.Notice{To: to, Message: &message})
	}
	return err
}

// owners lists them, or takes "remove ID".
func (t *turn) owners() error {
	word, id := literal.FirstWord(t.Text)
	switch {
	case strings.EqualFold(word, "remove") && id != "":
		return t.remove(id)
	case word != "":
		return core.Say("chat.owners_usage")
	}
	return t.showOwners(core.Phrase{})
}

func (t *turn) removeOwner() error {
	return t.remove(core.Owner{Service: t.Press.Target, User: t.Press.Detail}.ID())
}

// remove never takes the sender: with a slip of the thumb they would lock themselves out.
func (t *turn) remove(id string) error {
	if id == t.Sender.ID || id == (core.Owner{Service: t.From.Service, User: t.Sender.ID}).ID() {
		return core.Say("chat.not_yourself")
	}
	owner, err := call(t, api.RemoveOwner, id)
	if err != nil {
		return err
	}
	return t.showOwners(core.Say("chat.owner_removed").With("Owner", nameOf(owner)))
}

// showOwners lists the owners, under a line about what has just changed if there is one.
func (t *turn) showOwners(changed core.Phrase) error {
	owners, err := call(t, api.ListOwners, api.None{})
	if err != nil {
		return err
	}
	return t.show(func(s *cards.Sheet) {
		s.Line(changed)
		s.Gap()
		t.drawOwners(s, owners)
	})
}

func (t *turn) drawOwners(s *cards.Sheet, owners []api.Owner) {
	s.Title(core.Say("chat.owners"))
	var removals []core.Button
	for _, owner := range owners {
		origin := core.Say("chat.owner_in_file")
		if !owner.Paired.IsZero() {
			origin = core.Say("chat.owner_paired").With("When", s.When(owner.Paired))
			if owner.Service != t.From.Service || owner.User != t.Sender.ID {
				remove := core.Press{Verb: pressRemoveOwner, Target: owner.Service, Detail: owner.User}
				removals = append(removals, s.ButtonFor(nameOf(owner), remove))
			}
		}
		s.Item(nameOf(owner), owner.ID, s.Say(origin))
	}
	s.Gap()
	s.Line(core.Say("chat.owners_usage"))
	s.Rows(2, removals)
}

func nameOf(owner api.Owner) string { return literal.Line(cmp.Or(owner.Name, owner.User), 40) }
