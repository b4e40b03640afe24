package engine

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/txn"
)

// ErrSettled means that a request already had its outcome, and the answer changed nothing.
var ErrSettled = approval.ErrSettled

// Pending lists the open requests, oldest first, held ones too.
func (e *Engine) Pending() ([]core.Request, error) {
	return query(e, func(tx *txn.Tx) ([]core.Request, error) { return tx.RequestsByAge(core.OpenRequests), nil })
}

// Answer settles a request. The agent is released before it returns, and before any chat is told.
// With ErrSettled, it returns the request as the first answer left it.
func (e *Engine) Answer(by core.Actor, id core.RequestID, answer core.Answer) (core.Request, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Request, error) { return approval.Answer(tx, by, id, answer) })
}

// Grants lists the grants of one job, or of all when job is empty, oldest first.
func (e *Engine) Grants(job string) ([]core.Grant, error) {
	return query(e, func(tx *txn.Tx) ([]core.Grant, error) {
		if job == "" {
			return slices.Collect(tx.Grants().All()), nil
		}
		found, err := tx.Config.FindJob(job)
		if err != nil {
			return nil, err
		}
		return slices.Collect(tx.Grants().In(core.GrantsOfJob(found.Name))), nil
	})
}

// AddGrant gives a job one more allow rule. It never covers a serious action.
func (e *Engine) AddGrant(by core.Actor, job, rule string) (core.Grant, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Grant, error) {
		found, err := tx.Config.FindJob(job)
		if err != nil {
			return core.Grant{}, err
		}
		if err := policy.CheckRule(rule); err != nil {
			return core.Grant{}, err
		}
		return approval.Grant(tx, by, found.Name, core.GrantScope{Rule: rule}), nil
	})
}

// RevokeGrant removes a grant, and returns it.
func (e *Engine) RevokeGrant(by core.Actor, id core.GrantID) (core.Grant, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Grant, error) { return approval.Revoke(tx, by, id) })
}
