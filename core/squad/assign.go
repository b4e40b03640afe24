package squad

import (
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

// assign gathers what the runner needs. It also records on run the mail, the session, the change and the judge's rules
// that it is given.
func assign(tx *txn.Tx, run *core.Run) (core.Assignment, error) {
	assignment := core.Assignment{Job: run.Job, Agent: run.Agent, Model: run.Model, MaxCost: run.Allowance}
	assignment.Squad, assignment.Sandbox = run.Squad, tx.Config.Sandbox
	rules := run.Cause.Rules()
	if rules.NoJob {
		assignment.Bare, assignment.Prompt = true, run.Params.Prompt
		assignment.Timeout = run.NotAfter.Sub(tx.Now)
		assignment.IdleTimeout = assignment.Timeout
		return assignment, nil
	}
	job, err := definition.InForce(tx, *run)
	if err != nil {
		return assignment, err
	}
	if err := checkTexts(tx, job, *run); err != nil {
		return assignment, err
	}
	assignment.Uploads, assignment.WrittenDir = run.Params.Files, job.WrittenDir
	state := tx.JobState(job.Name)
	canResume := run.Agent == job.Steps[0].Agent && run.Host == state.Host
	if isResident(job, *run) && run.BeginsSquad() && canResume {
		run.Session = state.Session
	}
	if rules.WholeJob || run.Cause.IsOwnersOrder() {
		mailbox.BeginChain(tx, job.Name)
	}
	if rules.TakesMail {
		messages := mailbox.Unread(tx.Tx, job.Name)
		mailbox.NoteGiven(tx, messages)
		run.Params.Mail = mailbox.IDs(messages)
	}

	step := job.Steps[run.Step]
	assignment.Dir, assignment.Timeout, assignment.IdleTimeout = job.Dir, job.Timeout, job.IdleTimeout
	assignment.Session, assignment.Prompt = run.Session, step.Prompt
	assignment.Commands = step.Commands[min(run.Params.FirstCommand, len(step.Commands)):]
	if run.Params.Prompt != "" || run.Attended {
		assignment.Prompt, assignment.Commands = run.Params.Prompt, nil
		assignment.PromptIsAgents = run.Parent != 0 || !run.Attended
	}
	assignment.Sandbox = step.Sandbox
	if job.HasOnlyCommands() && len(assignment.Commands) > 0 {
		assignment.Sandbox.Off = true
	}
	// The command looks for work to do, and knows nothing of the work that the owner has just given.
	if runsCondition(*run) && job.If != "" && !memory.HasNewWork(tx, job.Name, state.Briefed) {
		assignment.If = job.If
	}
	assignNotesFile(tx, job, *run, &assignment)
	assignment.Rules = rulesOf(step, *run)
	assignJudge(job, run, &assignment)
	for _, ancestor := range Ancestors(tx, *run) {
		// A damaged record reads as the zero run, which has none of the limits that the real one set.
		if ancestor.ID == 0 {
			return assignment, core.Say("store.parent_damaged")
		}
		assignment.Ancestors = append(assignment.Ancestors, rulesOf(step, ancestor))
	}
	assignment.Grants = slices.Collect(tx.Grants().In(core.GrantsOfJob(job.Name)))
	for _, allowed := range allowedLate(tx, *run) {
		assignment.AllowedOnce = append(assignment.AllowedOnce, allowed.Action)
	}
	if !tx.Config.RunsCommands(run.Agent) {
		assignment.Brief = brief(tx, job, *run)
		assignTicketFiles(tx, &assignment)
		assignTells(tx, *run, &assignment)
	}
	if job.Copy.Private {
		err = assignCopy(tx, run, &assignment)
	} else {
		run.Change = 0
	}
	return assignment, err
}

func assignTicketFiles(tx *txn.Tx, assignment *core.Assignment) {
	if !assignment.Brief.TakesTickets || len(assignment.Commands) > 0 {
		return
	}
	for _, task := range assignment.Brief.Tasks {
		for _, file := range task.Files {
			assignment.Uploads = append(assignment.Uploads, filepath.Join(tx.Config.TicketDir(), file.Stored))
		}
	}
}

func assignNotesFile(tx *txn.Tx, job *core.Job, run core.Run, assignment *core.Assignment) {
	if job.NotesDir == "" || run.Parent != 0 || run.Attended {
		return
	}
	first, _ := tx.Runs().Get(run.Squad)
	day := core.DayOf(first.Created.In(job.Zone))
	assignment.NotesFile = filepath.Join(job.NotesDir, string(day), job.Name+".md")
	if before, _ := tx.Runs().Get(run.Continues); before.EndUnknown {
		assignment.NotesUnreadSince = before.Started
	}
}

// checkTexts fails a run that needs a prompt file or the brief, when that could not be read.
func checkTexts(tx *txn.Tx, job *core.Job, run core.Run) error {
	hasOwnPrompt := run.Params.Prompt != "" || run.Attended
	switch {
	case !job.Fault.IsZero() && !hasOwnPrompt:
		return job.Fault
	case !tx.Config.BriefFault.IsZero() && !definition.RunsCommands(tx, run):
		return tx.Config.BriefFault
	}
	return nil
}

// runsCondition reports whether a run begins with its job's `if` command.
func runsCondition(run core.Run) bool { return run.Cause.Rules().WholeJob || run.Params.RunsCondition }

func isResident(job *core.Job, run core.Run) bool {
	return job.Resident && run.Parent == 0 && run.Step == 0 && !run.Attended
}

// rulesOf gives a child the delegation that its parent chose. Since the runner also applies each
// ancestor's rules, that can only narrow it.
func rulesOf(step core.Step, run core.Run) core.Rules {
	rules := step.Rules
	if run.Params.Allow != nil {
		rules.Allow = nil
		for _, text := range run.Params.Allow {
			rules.Allow = append(rules.Allow, core.Rule{Text: text, Source: "run " + run.Parent.String()})
		}
	}
	return rules
}
