package web

import (
	"cmp"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/jobedit"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

// editsOnJobs is how many of the latest edits are listed under the jobs.
const editsOnJobs = 5

func (v *visit) jobs() (screens.Page, error) {
	return screens.Page{Name: "jobs", Content: screens.Jobs{
		List:  pageBySkipping(v, ask(v, api.ListJobs, v.listing())),
		Edits: ask(v, api.ListEdits, api.Listing{Limit: editsOnJobs}),
	}}, nil
}

func (v *visit) job() (screens.Page, error) {
	job := screens.Job{JobDetails: ask(v, api.ShowJob, v.request.PathValue("job"))}
	job.IsPausedByName = slices.Contains(ask(v, api.GetPause, api.None{}).PausedJobs, job.Name)
	job.Keys = v.reader().KeyButtons(job.JobDetails)
	grants := v.listing()
	grants.Job = job.Name
	job.GrantList = pageBySkipping(v, ask(v, api.ListGrants, grants))
	return screens.Page{Name: "job", Content: job}, nil
}

// jobKey is the form for one key of a job, filled with what the config file has.
func (v *visit) jobKey() (screens.Page, error) {
	key := ask(v, api.GetJobKey, api.JobKey{Job: v.request.PathValue("job"), Key: v.query("key")})
	return screens.Page{Name: "key", Content: key, IsStill: true}, nil
}

func (v *visit) editJob() (result, error) {
	key := api.JobKey{Job: v.request.PathValue("job"), Key: v.field("key")}
	key.Value = cmp.Or(v.field("value"), jobedit.Default)
	return edited(call(v, api.EditJob, key))
}

// edited leads to the page of an edit, which says whether it is in force or waits for a confirmation.
func edited(edit api.Edit, err error) (result, error) {
	return result{next: "/edits/" + edit.ID.String()}, err
}

func (v *visit) edit() (screens.Page, error) {
	edit := ask(v, api.GetEdit, v.request.PathValue("id"))
	buttons := v.card(func(s *cards.Sheet) { s.EditButtons(edit) }).Buttons
	return screens.Page{Name: "edit", Content: screens.Edit{Edit: edit, Buttons: slices.Concat(buttons...)}}, nil
}

func (v *visit) addGrant() (result, error) {
	grant, err := call(v, api.AddGrant, api.NewGrant{Job: v.request.PathValue("job"), Rule: v.field("text")})
	granted := core.Say("chat.granted").With("Job", grant.Job).With("Rule", grant.Rule)
	for _, warning := range grant.Warnings {
		granted = core.Say("changes.with_output").WithPhrase("What", granted).With("Output", warning)
	}
	return result{notice: granted}, err
}
