package api

import (
	"cmp"
	"strconv"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/locales"
)

var (
	// ListGrants lists grants, oldest first.
	ListGrants = query("grants", OwnerOnly, listGrants)
	// AddGrant gives a job one more allow rule. It never covers a serious action.
	AddGrant = change("grants.add", OwnerOnly, addGrant)
	// RevokeGrant removes the grant whose number was typed, and returns it.
	RevokeGrant = change("grants.revoke", OwnerOnly, revokeGrant)
	// GrantAction has the action of a request that expired, or was put to the judge, always allowed for its job, or
	// never.
	GrantAction = change("grants.judged", OwnerOnly, grantAction)
	// GrantSuggested gives a job the rule that was suggested for an expired request.
	GrantSuggested = change("grants.suggested", OwnerOnly, grantSuggested)

	grantOps = []Operation{ListGrants, AddGrant, RevokeGrant, GrantAction, GrantSuggested}
)

// Grant is an owner's "always for this job" or, with Forbids, their "never".
type Grant struct {
	ID  core.GrantID `json:"id,string"`
	Job string       `json:"job"`
	core.GrantScope
	Forbids bool `json:"forbids,omitempty"`
	// By is who gave it, and Via through what.
	By  string    `json:"by"`
	Via string    `json:"via,omitempty"`
	At  time.Time `json:"at"`
	// Warnings, which only AddGrant sets, say that the rule allows more than it seems to.
	Warnings []string `json:"warnings,omitempty"`
}

// NewGrant is an allow rule for a job.
type NewGrant struct {
	Job  string `json:"job"`
	Rule string `json:"rule"`
}

// ActionGrant is the owner's "always" or "never" for the request whose id was typed.
type ActionGrant struct {
	Request string `json:"request"`
	Forbids bool   `json:"forbids,omitempty"`
}

// SuggestedGrant names a suggestion by its request and its number, both as they were typed.
type SuggestedGrant struct {
	Request string `json:"request"`
	Number  string `json:"number"`
}

// Describe is what a grant covers, marked if the grant forbids it.
func (g Grant) Describe(printer locales.Printer) string {
	if g.Forbids {
		return printer.Say(core.Say("judge.never_grant").With("Grant", g.Text()))
	}
	return g.Text()
}

// Saved tells the owner what their "always" or "never" has done.
func (g Grant) Saved() core.Phrase {
	saved := core.Say("judge.saved_always")
	if g.Forbids {
		saved = core.Say("judge.saved_never")
	}
	return saved.With("Job", g.Job).With("Grant", literal.Line(g.Text(), detailLength))
}

func grantRecord(grant core.Grant) Grant {
	return Grant{
		ID: grant.ID, Job: grant.Job, GrantScope: grant.Scope, Forbids: grant.Forbids,
		By: cmp.Or(grant.By.Name, grant.By.Via), Via: grant.By.Via, At: grant.At,
	}
}

func listGrants(tx *opTx, listing Listing) ([]Grant, error) {
	job, err := tx.jobOrAll(listing.Job)
	if err != nil {
		return nil, err
	}
	if job == "" {
		return page(listing, tx.Grants().All(), grantRecord), nil
	}
	return page(listing, tx.Grants().In(core.GrantsOfJob(job)), grantRecord), nil
}

func addGrant(tx *opTx, input NewGrant) (Grant, error) {
	job, err := tx.Config.FindJob(input.Job)
	if err != nil {
		return Grant{}, err
	}
	if err := policy.CheckRule(input.Rule); err != nil {
		return Grant{}, err
	}
	record := grantRecord(approval.Grant(tx.Tx, tx.by, job.Name, core.GrantScope{Rule: input.Rule}))
	warnings := policy.Warnings(core.Rules{Allow: []core.Rule{{Text: input.Rule, Source: job.Name}}})
	record.Warnings = recordsOf(warnings, tx.printer.Say)
	return record, nil
}

func grantAction(tx *opTx, input ActionGrant) (Grant, error) {
	request, err := tx.findRequest(input.Request)
	if err != nil {
		return Grant{}, err
	}
	grant, err := approval.GrantAction(tx.Tx, tx.by, request, input.Forbids)
	return grantRecord(grant), err
}

func grantSuggested(tx *opTx, input SuggestedGrant) (Grant, error) {
	request, err := tx.findRequest(input.Request)
	if err != nil {
		return Grant{}, err
	}
	// What is no number reads as 0, which no rule has.
	number, _ := strconv.Atoi(input.Number)
	grant, err := approval.GrantRule(tx.Tx, tx.by, request, number)
	return grantRecord(grant), err
}

func revokeGrant(tx *opTx, typed string) (Grant, error) {
	id, err := parseID[core.GrantID](typed)
	if err != nil {
		return Grant{}, err
	}
	grant, err := approval.Revoke(tx.Tx, tx.by, id)
	return grantRecord(grant), err
}
