package api

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/locales"
)

var (
	// ListRuns lists runs, newest first, but for those that read the owner's words.
	ListRuns = query("runs", OwnerAndAssistant, listRuns)
	// ListFailedRuns is ListRuns for those that failed, were interrupted or were missed.
	ListFailedRuns = query("runs.failed", OwnerOnly, listFailedRuns)
	// GetRun finds a run by its number. A job's name means the job's live run, or else the last that
	// started, and no text means the same among all jobs. The run's log is at Config.LogFile.
	GetRun = query("run", OwnerAndAssistant, getRun)
	// GetSquad says how the squad of a run stands. It finds the run as GetRun does.
	GetSquad = query("squad", OwnerOnly, getSquad)

	runOps = []Operation{ListRuns, ListFailedRuns, GetRun, GetSquad}
)

// Run is one execution of one agent.
type Run struct {
	ID      core.RunID     `json:"id,string"`
	Job     string         `json:"job"`
	Status  core.RunStatus `json:"status"`
	Summary string         `json:"summary"`
	Cost    core.Dollars   `json:"cost"`
	Spent   core.Cost      `json:"spent,omitzero"`
	// Reason says why it waits or ended as it did, and Activity what a live run last did.
	Reason   string     `json:"reason,omitempty"`
	Activity string     `json:"activity,omitempty"`
	Cause    core.Cause `json:"cause"`
	Squad    core.RunID `json:"squad,string"`
	Parent   core.RunID `json:"parent,string,omitempty"`
	// Troubles are what it lacked or lost, whatever its status.
	Troubles []string `json:"troubles,omitempty"`
	// Change is what its squad left in its private copy. ChangeState says where that stands now, and ChangeProblem that
	// something went wrong with it or keeps it from landing.
	Change        core.ChangeID `json:"change,string,omitempty"`
	ChangeState   string        `json:"change_state,omitempty"`
	ChangeProblem bool          `json:"change_problem,omitempty"`
	// DisturbedCheckout says that it committed work that was there before it, or left the checkout on another branch.
	DisturbedCheckout bool `json:"disturbed_checkout,omitempty"`
	// CanRerun says that its team can go on from this step. Only GetRun sets it.
	CanRerun bool `json:"can_rerun,omitempty"`
	// Name is a step's or a child's.
	Name         string `json:"name,omitempty"`
	BetweenSteps bool   `json:"between_steps,omitempty"`
	// Stopping says that it has been told to stop and still has processes.
	Stopping bool   `json:"stopping,omitempty"`
	Agent    string `json:"agent,omitempty"`
	Model    string `json:"model,omitempty"`
	Host     string `json:"host,omitempty"`
	// At is the one time that a list shows for it: its start, or else when it is or was due.
	At      time.Time `json:"at"`
	Slot    time.Time `json:"slot,omitzero"`
	Created time.Time `json:"created"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Time is where its time went. RunRecord does not set it.
	Time *RunTime `json:"time,omitempty"`
}

// Squad is how a squad stands. It has ended when Leader has.
type Squad struct {
	// Leader is the squad's latest run that is no child.
	Leader Run `json:"leader"`
	// Pending are the squad's requests that wait for the owner, oldest first.
	Pending []Request `json:"pending"`
}

// RunRecord is the record of a stored run, without its change.
func RunRecord(printer locales.Printer, run core.Run) Run {
	var troubles []string
	for _, trouble := range run.Troubles {
		troubles = append(troubles, printer.Say(trouble))
	}
	return Run{
		ID: run.ID, Job: run.Job, Status: run.Status, Summary: run.Summary, Cost: run.Cost.Dollars, Spent: run.Cost,
		Reason: printer.Say(run.Reason), Activity: run.Activity, Cause: run.Cause, Squad: run.Squad, Parent: run.Parent,
		Name: run.Name, BetweenSteps: run.IsBetweenSteps(), Stopping: run.Status.IsLive() && !run.Stopping.IsZero(),
		Agent: run.Agent, Model: run.Model, Host: run.Host, Troubles: troubles,
		At: run.Moment(), Slot: run.Slot, Created: run.Created, Started: run.Started, Ended: run.Ended,
		DisturbedCheckout: run.Git != nil && len(view.SharedCheckout(*run.Git)) > 0,
	}
}

func recordWithChange(store *core.Tx, printer locales.Printer, run core.Run) Run {
	record := RunRecord(printer, run)
	if run.Change == 0 || run.Parent != 0 || run.Started.IsZero() {
		return record
	}
	if change, isShown := store.ChangeOf(run); isShown {
		record.Change, record.ChangeState = change.ID, printer.Say(view.State(change))
		// A team's earlier step has no part in the landing.
		record.ChangeProblem = view.HasProblem(change) && (change.Run == run.ID || run.Step >= run.Steps-1)
	}
	return record
}

// JobLabel is a run's job as it is shown. A run that has none gets a label instead.
func (r Run) JobLabel(printer locales.Printer) string {
	switch {
	case r.Job != "":
		return r.Job
	case r.Cause == core.ByJudge:
		return printer.Say(core.Say("judge.run"))
	case r.Cause == core.ByWords:
		return printer.Say(core.Say("words.run"))
	case r.Cause == core.ByReport:
		return printer.Say(core.Say("card.prose_run"))
	}
	// This stands for a day's spending on both.
	return printer.Say(core.Say("words.cost"))
}

// NeedsALook reports whether something went wrong around the run, whatever its status.
func (r Run) NeedsALook() bool { return len(r.Troubles) > 0 || r.ChangeProblem || r.DisturbedCheckout }

// ResultRecord is the record of a run that stands for its squad's result. Its Troubles also have those of the earlier
// steps, of the runs that it resumed and of their children, so that a last step which went well hides none.
func ResultRecord(tx *core.Tx, printer locales.Printer, run core.Run) Run {
	record := recordWithChange(tx, printer, run)
	if run.Parent != 0 || !run.Status.HasEnded() {
		return record
	}
	shown := slices.Clone(run.Troubles)
	for other := range tx.Runs().In(core.RunsOfSquad(run.Squad)) {
		if other.Parent == 0 && other.ID > run.ID {
			break
		}
		for _, trouble := range other.Troubles {
			if !slices.ContainsFunc(shown, func(known core.Phrase) bool { return known.Error() == trouble.Error() }) {
				earlier := core.Say("card.trouble_of_run").With("Run", other.ID.String()).WithPhrase("What", trouble)
				record.Troubles, shown = append(record.Troubles, printer.Say(earlier)), append(shown, trouble)
			}
		}
	}
	return record
}

func (tx *opTx) runRecord(run core.Run) Run {
	record := recordWithChange(tx.records(), tx.printer, run)
	record.Time = TimeOf(run, tx.Now)
	return record
}

func listRuns(tx *opTx, listing Listing) ([]Run, error) {
	job, err := tx.jobOrAll(listing.Job)
	if err != nil {
		return nil, err
	}
	runs, before := tx.runsOf(job), core.RunID(listing.Before)
	switch {
	case before != 0 && job != "":
		runs = tx.Runs().BeforeIn(core.RunsOfJob(job), before)
	case before != 0:
		runs = tx.Runs().Before(before)
	}
	return page(listing, where(runs, func(run core.Run) bool { return run.Cause != core.ByWords }), tx.runRecord), nil
}

func listFailedRuns(tx *opTx, listing Listing) ([]Run, error) {
	job, err := tx.jobOrAll(listing.Job)
	if err != nil {
		return nil, err
	}
	index := core.FailedRuns
	if job != "" {
		index = core.FailedRunsOfJob(job)
	}
	runs := tx.Runs().NewestIn(index)
	if listing.Before != 0 {
		runs = tx.Runs().BeforeIn(index, core.RunID(listing.Before))
	}
	return page(listing, runs, tx.runRecord), nil
}

func getRun(tx *opTx, typed string) (Run, error) {
	run, err := tx.runToShow(typed)
	record := tx.runRecord(run)
	record.CanRerun = squad.CanRerun(tx.records(), run)
	return record, err
}

func getSquad(tx *opTx, typed string) (Squad, error) {
	member, err := tx.runToShow(typed)
	if err != nil {
		return Squad{}, err
	}
	record := Squad{Pending: []Request{}}
	for run := range tx.Runs().In(core.RunsOfSquad(member.Squad)) {
		if run.Parent == 0 {
			record.Leader = ResultRecord(tx.records(), tx.printer, run)
			record.Leader.Time = TimeOf(run, tx.Now)
		}
		for _, request := range tx.RequestsByAge(core.OpenRequestsOfRun(run.ID)) {
			if len(request.Parents) == 0 {
				record.Pending = append(record.Pending, tx.requestRecord(request))
			}
		}
	}
	return record, nil
}
