package chat

import (
	"cmp"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// grants lists them, or takes "add JOB RULE" or "revoke NUMBER".
func (t *turn) grants() error {
	word, rest := firstWord(t.Text)
	switch strings.ToLower(word) {
	case "add":
		return t.addGrant(firstWord(rest))
	case "revoke":
		return t.revokeGrant(rest)
	}
	return listing(grantList)(t)
}

func (t *turn) addGrant(name, rule string) error {
	if rule == "" {
		return core.Say("chat.grants_usage")
	}
	job, err := t.job(name)
	if err != nil {
		return err
	}
	grant, err := t.Engine.AddGrant(t.by, job, rule)
	if err != nil {
		return err
	}
	return t.write(func(s *cards.Sheet) {
		s.Line(core.Say("chat.granted").With("Job", job).With("Rule", literal.Visible(rule)))
		for _, warning := range policy.Warnings(core.Rules{Allow: []core.Rule{{Text: rule, Source: "/grants"}}}) {
			s.Line(warning)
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
	id := numbered[core.GrantID](number)
	if id == 0 {
		return core.Say("chat.grants_usage")
	}
	if _, err := t.Engine.RevokeGrant(t.by, id); err != nil {
		return err
	}
	return t.confirm(core.Say("chat.revoked").With("Grant", digits(id)))
}

func fillGrants(p *page) {
	all := p.Tx.Grants().Newest()
	if p.job != "" {
		all = p.Tx.Grants().NewestIn(core.GrantsOfJob(p.job))
	}
	var revokeButtons []core.Button
	for _, grant := range take(p, 4, ranged(all)) {
		number, scope := "#"+digits(grant.ID), grant.Scope
		p.Item(number+" "+grant.Job, p.Who(grant.By), p.When(grant.At))
		covered := cmp.Or(scope.Rule, scope.Tool+": "+scope.Exact+strings.Join(scope.Paths, ", "))
		p.Add(core.TextBlock(core.Preformatted, p.Excerpt(covered, 300)))
		p.Detail(p.Excerpt(scope.Dir, 100))
		revokeButtons = append(revokeButtons,
			p.ButtonFor(number, core.Press{Verb: pressRevoke, Target: digits(grant.ID), Detail: place(p.number, p.job)}))
	}
	if len(revokeButtons) > 0 {
		p.Gap()
		p.Line(core.Say("chat.grants_usage"))
		p.Rows(2, revokeButtons)
	}
}
