package approval

import (
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/txn"
)

// Grant saves a grant that allows something, unless the job already has it. It applies at once, also for
// the job's live runs.
func Grant(tx *txn.Tx, by core.Actor, job string, scope core.GrantScope) core.Grant {
	return saveGrant(tx, core.Grant{Job: job, Scope: scope, By: by}, core.Say("acted.granted"))
}

// Forbid is Grant for what the job must never do.
func Forbid(tx *txn.Tx, by core.Actor, job string, scope core.GrantScope) core.Grant {
	return saveGrant(tx, core.Grant{Job: job, Scope: scope, By: by, Forbids: true}, core.Say("acted.forbade"))
}

// saveGrant replaces a grant that says the opposite.
func saveGrant(tx *txn.Tx, grant core.Grant, what core.Phrase) core.Grant {
	if old, found := tx.GrantFor(grant.Job, grant.Scope); found && old.Forbids == grant.Forbids {
		return old
	} else if found {
		tx.Grants().Delete(old.ID)
	}
	grant.At = tx.Now
	grant = tx.AddGrant(grant)
	announceGrants(tx, grant.By, grant, what)
	return grant
}

// Revoke removes a grant. That too applies at once to the job's live runs.
func Revoke(tx *txn.Tx, by core.Actor, id core.GrantID) (core.Grant, error) {
	grant, found := tx.Grants().Get(id)
	if !found {
		return grant, core.Say("error.no_grant").With("ID", strconv.FormatUint(uint64(id), 10))
	}
	tx.Grants().Delete(id)
	announceGrants(tx, by, grant, core.Say("acted.revoked"))
	return grant, nil
}

func announceGrants(tx *txn.Tx, by core.Actor, changed core.Grant, what core.Phrase) {
	job := changed.Job
	detail := literal.Line(tx.Config.Mask(changed.Scope.Text()), 200)
	tx.LogAction(by, core.Event{Job: job, Text: what.With("Job", job), Detail: detail})
	tx.RefreshReport()
	grants := slices.AppendSeq([]core.Grant{}, tx.Grants().In(core.GrantsOfJob(job)))
	for run := range tx.Runs().In(core.UnfinishedRunsOfJob(job)) {
		if run.Status.IsLive() {
			tx.Order(run, core.Order{Grants: &grants})
		}
	}
}
