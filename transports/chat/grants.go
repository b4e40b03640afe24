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
		commands: []command{{"grants", (*turn).grants, jobOrGrant}},
		buttons:  map[core.Verb]handler{pressRevoke: (*turn).revoke},
	}
}

// grants lists them, or takes "add JOB RULE" or "revoke NUMBER".
func (t *turn) grants() error {
	word, rest := literal.FirstWord(t.Text)
	switch strings.ToLower(word) {
	case "add":
		return t.addGrant(literal.FirstWord(rest))
	case "revoke":
		return t.revokeGrant(rest)
	}
	return listing(grantList)(t)
}

func (t *turn) addGrant(job, rule string) error {
	if rule == "" {
		return core.Say("chat.grants_usage")
	}
	grant, err := call(t, api.AddGrant, api.NewGrant{Job: job, Rule: rule})
	if err != nil {
		return err
	}
	return t.write(func(s *cards.Sheet) {
		s.Line(core.Say("chat.granted").With("Job", grant.Job).With("Rule", literal.Visible(rule)))
		for _, warning := range grant.Warnings {
			s.Add(core.TextBlock(core.Line, warning))
		}
		s.Row(s.Button(core.Press{Verb: pressRevoke, Target: digits(grant.ID)}))
	})
}

func (t *turn) revoke() error {
	if err := t.revokeGrant(t.Press.Target); err != nil {
		return err
	}
	return t.showPlace(grantList, t.Press.Detail)
}

func (t *turn) revokeGrant(number string) error {
	if number == "" {
		return core.Say("chat.grants_usage")
	}
	grant, err := call(t, api.RevokeGrant, number)
	if err != nil {
		return err
	}
	return t.confirm(core.Say("chat.revoked").With("Grant", digits(grant.ID)))
}

func fillGrants(p *page) {
	var revokeButtons []core.Button
	for _, grant := range take(p, 4, api.ListGrants) {
		number, by := "#"+digits(grant.ID), api.Person{Name: grant.By, Via: grant.Via}
		p.Item(number+" "+grant.Job, by.Text(p.Printer), p.When(grant.At))
		p.Add(core.TextBlock(core.Preformatted, p.Excerpt(grant.Text(), 300)))
		p.Detail(p.Excerpt(grant.Dir, 100))
		revoke := core.Press{Verb: pressRevoke, Target: digits(grant.ID), Detail: place(p.number, p.job)}
		revokeButtons = append(revokeButtons, p.ButtonFor(number, revoke))
	}
	if len(revokeButtons) > 0 {
		p.Gap()
		p.Line(core.Say("chat.grants_usage"))
		p.Rows(2, revokeButtons)
	}
}
