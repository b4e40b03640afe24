package approval

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/txn"
)

// Grant saves a grant for a job, unless the job already has it. It applies at once, also for
// the job's live runs.
func Grant(tx *txn.Tx, by core.Actor, job string, scope core.GrantScope) core.Grant {
	for grant := range tx.Grants().In(core.GrantsOfJob(job)) {
		if reflect.DeepEqual(grant.Scope, scope) {
			return grant
		}
	}
	grant := tx.AddGrant(core.Grant{Job: job, Scope: scope, By: by, At: tx.Now})
	announceGrants(tx, by, grant, core.Say("acted.granted"))
	return grant
}

// grantLate leaves the request expired, since what it asked for was not done.
func grantLate(tx *txn.Tx, by core.Actor, request core.Request) core.Request {
	Grant(tx, by, request.Job, *request.Grant)
	request.GrantedLate, request.By = true, by
	tx.Requests().Put(request)
	tx.Outbox.Refresh(tx.Tx, core.RequestSubject(request.ID))
	return request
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
	grants := slices.AppendSeq([]core.Grant{}, tx.Grants().In(core.GrantsOfJob(job)))
	for run := range tx.Runs().In(core.UnfinishedRunsOfJob(job)) {
		if run.Status.IsLive() {
			tx.Order(run, core.Order{Grants: &grants})
		}
	}
}
