package api

import (
	"cmp"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/policy"
)

var (
	// ListGrants lists grants, oldest first.
	ListGrants = query("grants", OwnerOnly, listGrants)
	// AddGrant gives a job one more allow rule. It never covers a serious action.
	AddGrant = change("grants.add", OwnerOnly, addGrant)
	// RevokeGrant removes the grant whose number was typed, and returns it.
	RevokeGrant = change("grants.revoke", OwnerOnly, revokeGrant)

	grantOps = []Operation{ListGrants, AddGrant, RevokeGrant}
)

// Grant is an owner's "always for this job".
type Grant struct {
	ID  core.GrantID `json:"id,string"`
	Job string       `json:"job"`
	core.GrantScope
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

func grantRecord(grant core.Grant) Grant {
	return Grant{
		ID: grant.ID, Job: grant.Job, GrantScope: grant.Scope,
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

func revokeGrant(tx *opTx, typed string) (Grant, error) {
	id, err := parseID[core.GrantID](typed)
	if err != nil {
		return Grant{}, err
	}
	grant, err := approval.Revoke(tx.Tx, tx.by, id)
	return grantRecord(grant), err
}
