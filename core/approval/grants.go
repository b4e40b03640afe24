package approval

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

// Grant saves an owner's permit for a job, unless it is already there. It holds at once, also for
// the job's live runs.
func Grant(s *scene.Scene, by core.Actor, job string, permit core.Permit) core.Grant {
	for grant := range s.Grants().In(core.GrantsOfJob(job)) {
		if reflect.DeepEqual(grant.Permit, permit) {
			return grant
		}
	}
	grant := s.AddGrant(core.Grant{Job: job, Permit: permit, By: by, At: s.Now})
	announceGrants(s, by, job, core.Say("acted.granted"))
	return grant
}

// Revoke removes a grant. That too holds at once.
func Revoke(s *scene.Scene, by core.Actor, id core.GrantID) (core.Grant, error) {
	grant, found := s.Grants().Get(id)
	if !found {
		return grant, core.Say("error.no_grant").With("ID", strconv.FormatUint(uint64(id), 10))
	}
	s.Grants().Delete(id)
	announceGrants(s, by, grant.Job, core.Say("acted.revoked"))
	return grant, nil
}

func announceGrants(s *scene.Scene, by core.Actor, job string, what core.Phrase) {
	s.Log(core.Event{Kind: core.OwnerActed, Job: job, By: by, Text: what.With("Job", job)})
	grants := slices.AppendSeq([]core.Grant{}, s.Grants().In(core.GrantsOfJob(job)))
	for run := range s.Runs().In(core.UnfinishedRunsOfJob(job)) {
		if run.Status.IsLive() {
			s.Order(run, core.Order{Grants: &grants})
		}
	}
}
