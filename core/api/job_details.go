package api

import (
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/jobedit"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/locales"
)

var (
	// ShowJob gives all about one job, with secrets masked.
	ShowJob = query("jobs.show", OwnerAndAssistant, showJob)
	// GetJobKey gives what the config file has for one key of a job, as it would be typed. The Value of its input is
	// not used.
	GetJobKey = compound("jobs.get", OwnerOnly, getJobKey)

	jobDetailOps = []Operation{ShowJob, GetJobKey}
)

// nightsShown is how many of a job's last squads its details have.
const nightsShown = 7

// JobDetails is a job, what it may do, and how its last squads went.
type JobDetails struct {
	Job
	Timezone string `json:"timezone"`
	Steps    []Step `json:"steps"`
	// Fault says why it cannot do its work.
	Fault string `json:"fault,omitempty"`
	// Landing says in a sentence what becomes of its work. Land is empty for a job that works in its own folder.
	Landing string        `json:"landing"`
	Land    core.LandMode `json:"land,omitempty"`
	Branch  string        `json:"branch,omitempty"`
	If      string        `json:"if,omitempty"`
	Setup   string        `json:"setup,omitempty"`
	Verify  string        `json:"verify,omitempty"`
	MaxCost core.Dollars  `json:"max_cost,omitempty"`
	// Judge says in a sentence what its judge may allow, if it has one.
	Judge string `json:"judge,omitempty"`
	// Grants counts what the owner has allowed or forbidden it for good.
	Grants int `json:"grants"`
	// Nights are its last squads, newest first.
	Nights []Night `json:"nights"`
}

// Step is one agent's part of a job. Name is empty unless the job is a team.
type Step struct {
	Name string `json:"name,omitempty"`
	// Number counts from 1.
	Number   int      `json:"number"`
	Agent    string   `json:"agent"`
	Model    string   `json:"model,omitempty"`
	Prompt   string   `json:"prompt,omitempty"`
	Commands []string `json:"commands,omitempty"`
	// These are its rules, with those of the config and the team.
	Allow   []string `json:"allow"`
	Ask     []string `json:"ask"`
	Serious []string `json:"serious"`
	Deny    []string `json:"deny"`
	// Rules says the same in sentences, and Sandbox where it works.
	Rules   []string `json:"rules"`
	Sandbox string   `json:"sandbox"`
}

// Night is one squad of a job: its last run, and what all its runs cost.
type Night struct {
	Run   Run          `json:"run"`
	Cost  core.Dollars `json:"cost"`
	Spent core.Cost    `json:"spent,omitzero"`
}

// When says what starts the job.
func (j Job) When(printer locales.Printer) string {
	when := j.Schedule
	switch {
	case len(j.After) > 0:
		after := printer.Say(core.Say("cli.after").With("Jobs", strings.Join(j.After, ", ")))
		when = strings.TrimPrefix(when+", "+after, ", ")
	case when == "" && j.Mailbox:
		when = printer.Say(core.Say("cli.on_mail"))
	case when == "":
		when = printer.Say(core.Say("cli.on_request"))
	}
	return when
}

// Facts says in sentences what holds for the job as a whole: its commands, its landing, its limit and its judge.
func (j JobDetails) Facts(printer locales.Printer) (facts []string) {
	add := func(applies bool, fact core.Phrase) {
		if applies {
			facts = append(facts, printer.Say(fact))
		}
	}
	add(j.If != "", core.Say("job.if").With("Command", j.If))
	add(j.Branch != "", core.Say("job.branch").With("Branch", j.Branch))
	add(j.Setup != "", core.Say("job.setup").With("Command", j.Setup))
	facts = append(facts, j.Landing)
	add(j.Verify != "", core.Say("job.verify").With("Command", j.Verify))
	add(j.MaxCost > 0, core.Say("job.max_cost").WithMoney("Amount", j.MaxCost))
	if j.Judge != "" {
		facts = append(facts, j.Judge)
	}
	add(j.Grants > 0, core.Say("job.grants").Counting(j.Grants))
	return facts
}

func showJob(tx *opTx, typed string) (JobDetails, error) {
	job, err := tx.Config.FindJob(typed)
	if err != nil {
		return JobDetails{}, err
	}
	mask := tx.Config.Mask
	details := JobDetails{
		Job: tx.jobRecord(job, tx.Pause().Get(), nextSlots{}), Timezone: job.Zone.String(),
		Steps: recordsOf(job.Steps, func(step core.Step) Step { return tx.stepRecord(job, step) }),
		Fault: tx.printer.Say(job.Fault), Landing: tx.printer.Say(jobedit.Landing(job)), Land: job.Copy.Land,
		Branch: job.Copy.Branch, If: mask(job.If), Setup: mask(job.Copy.Setup), Verify: mask(job.Copy.Verify),
		MaxCost: job.MaxCost, Grants: tx.Grants().Count(core.GrantsOfJob(job.Name)), Nights: tx.lastNights(job.Name),
	}
	for i := range details.Steps {
		details.Steps[i].Number = i + 1
	}
	if job.Judge != nil {
		details.Judge = tx.sentence(core.Say("job.judge"), job.Judge.MayAllow)
	}
	return details, nil
}

func (tx *opTx) stepRecord(job *core.Job, step core.Step) Step {
	mask := tx.Config.Mask
	texts := func(rules []core.Rule) []string {
		return recordsOf(rules, func(rule core.Rule) string { return mask(rule.Text) })
	}
	record := Step{
		Name: step.Name, Agent: step.Agent, Model: step.Model, Prompt: mask(step.Prompt),
		Allow: texts(step.Rules.Allow), Ask: texts(step.Rules.Ask), Serious: texts(step.Rules.Serious),
		Deny: texts(step.Rules.Deny), Sandbox: tx.printer.Say(sandboxOf(job, step)),
	}
	for _, command := range step.Commands {
		if command.Ask {
			command.Line = "ask: " + command.Line
		}
		record.Commands = append(record.Commands, mask(command.Line))
	}
	basis := core.Say("job.rules_basis")
	switch {
	case len(step.Commands) > 0:
		basis = core.Say("job.rules_of_commands")
	case tx.Config.Agents[step.Agent].Observed:
		basis = core.Say("job.rules_observed")
	}
	record.Rules = slices.DeleteFunc([]string{
		tx.sentence(core.Say("job.allow"), step.Rules.Allow), tx.sentence(core.Say("job.ask"), step.Rules.Ask),
		tx.sentence(core.Say("job.serious"), step.Rules.Serious), tx.sentence(core.Say("job.deny"), step.Rules.Deny),
		tx.printer.Say(basis),
	}, func(sentence string) bool { return sentence == "" })
	return record
}

// sentence puts what some rules cover into a phrase, as {{.What}}. It is empty if there are none.
func (tx *opTx) sentence(phrase core.Phrase, rules []core.Rule) string {
	if len(rules) == 0 {
		return ""
	}
	what := strings.Join(recordsOf(rule.InWords(rules), tx.printer.Say), tx.printer.Say(core.Say("job.between_rules")))
	return tx.Config.Mask(tx.printer.Say(phrase.With("What", what)))
}

func sandboxOf(job *core.Job, step core.Step) core.Phrase {
	switch {
	case step.Sandbox.Off || job.HasOnlyCommands():
		return core.Say("job.no_sandbox")
	case len(step.Sandbox.Ports) > 0:
		ports := recordsOf(step.Sandbox.Ports, func(port uint16) string { return strconv.Itoa(int(port)) })
		return core.Say("job.sandbox_ports").With("Ports", strings.Join(ports, ", "))
	}
	return core.Say("job.sandbox")
}

func (tx *opTx) lastNights(job string) []Night {
	nights := []Night{}
	for run := range where(tx.runsOf(job), isLeaderOf(job)) {
		isOfSquad := func(night Night) bool { return night.Run.Squad == run.Squad }
		if run.IsForLater(tx.Now) || slices.ContainsFunc(nights, isOfSquad) {
			continue
		}
		night := Night{Run: tx.runRecord(run)}
		for member := range tx.Runs().In(core.RunsOfSquad(run.Squad)) {
			night.Spent = night.Spent.Plus(member.Cost)
		}
		night.Cost = night.Spent.Dollars
		if nights = append(nights, night); len(nights) == nightsShown {
			break
		}
	}
	return nights
}

func getJobKey(c *call, key JobKey) (JobKey, error) {
	cfg, draft, err := c.openDraft()
	if err != nil {
		return key, err
	}
	job, keys, err := key.find(cfg)
	if err != nil {
		return key, err
	}
	value := draft.At(config.JobPath(job.Name, keys...)...)
	text := value.Text
	if text == "" && !value.IsZero() {
		text = value.Inline()
	}
	if text == "" && keys[len(keys)-1] == "prompt" {
		text = jobedit.StepAt(job, keys).Prompt
	}
	return JobKey{Job: job.Name, Key: strings.Join(keys, "."), Value: cfg.Mask(text)}, nil
}
