package chat

import (
	"cmp"
	"errors"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func ownerTopic() topic {
	return topic{
		commands: []command{{"owners", (*interaction).owners, aRemoval}, {"pair", (*interaction).pair, aCode}},
		buttons:  map[core.Verb]handler{pressRemoveOwner: (*interaction).removeOwner},
	}
}

// offersCode reports whether an input could be a pairing code.
func offersCode(input core.Input) bool {
	const longestCode = 64
	return (input.Command == "start" || input.Command == "pair") && input.Text != "" && len(input.Text) <= longestCode
}

// handleStranger makes the sender of the right pairing code an owner. Any other input from someone who is not
// an owner gets no answer, not even an acknowledgement.
func (in *interaction) handleStranger() error {
	if !offersCode(in.Input) || in.entry.Executed {
		in.responded = true
		return nil
	}
	owner := core.Owner{Service: in.From.Service, User: in.Sender.ID, Name: in.Sender.Name}
	if err := in.API.Pair(in.by, owner, in.Text); err != nil {
		in.responded = true
		if !errors.Is(err, api.ErrWrongCode) {
			in.Troubles.Record(core.Say("trouble.pairing_failed").Because(err))
		}
		return nil
	}
	return in.say(core.Say("chat.welcome"))
}

// pair gives an owner a code for someone else, in private, since whoever reads it can use it.
func (in *interaction) pair() error {
	if in.argument() != "" {
		return in.say(core.Say("chat.already_owner"))
	}
	invitation, err := call(in, api.Invite, api.None{})
	if err != nil {
		return err
	}
	to := in.From
	if !in.isPrivate() {
		to = core.Address{Service: in.From.Service, User: in.Sender.ID}
		if err := in.say(core.Say("chat.code_in_private")); err != nil {
			return err
		}
	}
	message, err := in.render(func(s *cards.Sheet) {
		s.Line(core.Say("chat.pairing").With("When", s.When(invitation.Expires)))
		for _, way := range invitation.Ways {
			s.Add(core.TextBlock(core.Line, way))
		}
	})
	if err == nil {
		in.reply(core.Notice{To: to, Message: &message})
	}
	return err
}

// owners lists them, or takes "remove ID".
func (in *interaction) owners() error {
	word, id := literal.FirstWord(in.Text)
	switch {
	case strings.EqualFold(word, "remove") && id != "":
		return in.remove(id)
	case word != "":
		return core.Say("chat.owners_usage")
	}
	return in.showOwners(core.Phrase{})
}

func (in *interaction) removeOwner() error {
	return in.remove(core.Owner{Service: in.Press.Target, User: in.Press.Detail}.ID())
}

// remove removes an owner. It refuses to remove the sender, who could lock themselves out with one mistaken
// tap.
func (in *interaction) remove(id string) error {
	if id == in.Sender.ID || id == (core.Owner{Service: in.From.Service, User: in.Sender.ID}).ID() {
		return core.Say("chat.not_yourself")
	}
	owner, err := call(in, api.RemoveOwner, id)
	if err != nil {
		return err
	}
	return in.showOwners(core.Say("chat.owner_removed").With("Owner", nameOf(owner)))
}

// showOwners lists the owners, under a line about what has just changed if there is one.
func (in *interaction) showOwners(changed core.Phrase) error {
	owners, err := call(in, api.ListOwners, api.None{})
	if err != nil {
		return err
	}
	return in.show(func(s *cards.Sheet) {
		s.Line(changed)
		s.Gap()
		in.renderOwners(s, owners)
	})
}

func (in *interaction) renderOwners(s *cards.Sheet, owners []api.Owner) {
	s.Title(core.Say("chat.owners"))
	var removals []core.Button
	for _, owner := range owners {
		origin := core.Say("chat.owner_in_file")
		if !owner.Paired.IsZero() {
			origin = core.Say("chat.owner_paired").With("When", s.When(owner.Paired))
			if owner.Service != in.From.Service || owner.User != in.Sender.ID {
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
