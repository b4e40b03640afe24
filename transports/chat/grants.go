package chat

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func grantTopic() topic {
	return topic{
		commands: []command{{"grants", (*interaction).grants, jobOrGrant}},
		buttons: map[core.Verb]handler{
			pressRevoke:         (*interaction).revoke,
			core.PressKeep:      (*interaction).grantAction,
			core.PressNever:     (*interaction).grantAction,
			core.PressGrantRule: (*interaction).grantSuggested,
		},
	}
}

// grants lists them, or takes "add JOB RULE" or "revoke NUMBER".
func (in *interaction) grants() error {
	word, rest := literal.FirstWord(in.Text)
	switch strings.ToLower(word) {
	case "add":
		return in.addGrant(literal.FirstWord(rest))
	case "revoke":
		return in.revokeGrant(rest)
	}
	return listing(grantList)(in)
}

func (in *interaction) addGrant(job, rule string) error {
	if rule == "" {
		return core.Say("chat.grants_usage")
	}
	grant, err := call(in, api.AddGrant, api.NewGrant{Job: job, Rule: rule})
	if err != nil {
		return err
	}
	return in.write(func(s *cards.Sheet) {
		s.Line(core.Say("chat.granted").With("Job", grant.Job).With("Rule", literal.Visible(rule)))
		for _, warning := range grant.Warnings {
			s.Add(core.TextBlock(core.Line, warning))
		}
		s.Row(s.Button(core.Press{Verb: pressRevoke, Target: digits(grant.ID)}))
	})
}

func (in *interaction) grantAction() error {
	wanted := api.ActionGrant{Request: in.Press.Target, Forbids: in.Press.Verb == core.PressNever}
	return in.saySaved(call(in, api.GrantAction, wanted))
}

func (in *interaction) grantSuggested() error {
	wanted := api.SuggestedGrant{Request: in.Press.Target, Number: in.Press.Detail}
	return in.saySaved(call(in, api.GrantSuggested, wanted))
}

func (in *interaction) saySaved(grant api.Grant, err error) error {
	if err != nil {
		return err
	}
	return in.say(grant.Saved(), core.Press{Verb: pressRevoke, Target: digits(grant.ID)})
}

func (in *interaction) revoke() error {
	if err := in.revokeGrant(in.Press.Target); err != nil {
		return err
	}
	return in.showPageAt(grantList, in.Press.Detail)
}

func (in *interaction) revokeGrant(number string) error {
	if number == "" {
		return core.Say("chat.grants_usage")
	}
	grant, err := call(in, api.RevokeGrant, number)
	if err != nil {
		return err
	}
	return in.confirm(core.Say("chat.revoked").With("Grant", digits(grant.ID)))
}

func fillGrants(p *page) {
	var revokeButtons []core.Button
	for _, grant := range pageItems(p, 4, api.ListGrants) {
		number, by := "#"+digits(grant.ID), api.Person{Name: grant.By, Via: grant.Via}
		p.Item(number+" "+grant.Job, by.Text(p.Printer), p.When(grant.At))
		p.Add(core.TextBlock(core.Preformatted, p.Excerpt(grant.Describe(p.Printer), 300)))
		p.Detail(p.Excerpt(grant.Dir, 100))
		revoke := core.Press{Verb: pressRevoke, Target: digits(grant.ID), Detail: pagePosition(p.number, p.job)}
		revokeButtons = append(revokeButtons, p.ButtonFor(number, revoke))
	}
	if len(revokeButtons) > 0 {
		p.Gap()
		p.Line(core.Say("chat.grants_usage"))
		p.Rows(2, revokeButtons)
	}
}
