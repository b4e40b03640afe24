package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/sandbox"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/control"
)

// explanation is the output of "policy check": the verdict on an action or, if it has Text, on one of the action's
// parts.
type explanation struct {
	Text    string       `json:"text,omitempty"`
	Verdict core.Verdict `json:"verdict"`
	Reason  string       `json:"reason"`
	Rule    string       `json:"rule,omitempty"`
	Source  string       `json:"source,omitempty"`
	Advice  string       `json:"advice,omitempty"`
	// Needs says where the action would run, and what it would be shown.
	Needs core.Needs    `json:"needs,omitzero"`
	Parts []explanation `json:"parts,omitzero"`
}

func (a *app) policyCommand() *cobra.Command {
	var jobName, stepName, tool string
	var outside bool
	check := &cobra.Command{
		Use:   "check [--job JOB] [--tool TOOL] -- ACTION",
		Short: "Explain the verdict on an action, without doing it; needs no daemon",
		Example: `  veglia policy check --job fixer -- 'git add -A && git push --force'
  veglia policy check --job fixer --tool Edit -- docs/index.md
  veglia policy check --tool Grep -- TODO src`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := a.load(config.Options{}); err != nil {
				return err
			}
			job, step, err := a.findStep(jobName, stepName)
			if err != nil {
				return err
			}
			jobPolicy, err := a.policyOf(command.Context(), job, step)
			if err != nil {
				return err
			}
			action := actionOf(tool, args, job.Dir, step)
			if outside {
				action.Route = core.ToOutside
			}
			explained := a.explain(jobPolicy.Evaluate(action))
			return a.show(explained, func() { a.printExplanation(explained) })
		},
	}
	check.Flags().StringVar(&jobName, "job", "",
		"use this `JOB`'s folder, rules and grants (default: this folder and the top-level rules)")
	check.Flags().StringVar(&stepName, "step", "", "the `NAME` of one of the job's steps (default: the first)")
	check.Flags().StringVar(&tool, "tool", core.ToolBash, "the `TOOL`, as rules name it")
	check.Flags().BoolVar(&outside, "outside", false, "judge a command that the agent asks to run outside its sandbox")
	check.MarkFlagsMutuallyExclusive("tool", "outside")
	return parent("policy", "Try the rules", check)
}

// findStep finds the named job and its step. With no job named, it makes one up from the present folder and the
// top-level rules.
func (a *app) findStep(jobName, stepName string) (*core.Job, core.Step, error) {
	if jobName == "" {
		dir, err := os.Getwd()
		step := core.Step{Agent: a.types.DefaultAgent, Rules: a.config.Rules, Sandbox: a.config.Sandbox}
		return &core.Job{Dir: dir}, step, err
	}
	job, err := a.config.FindJob(jobName)
	if err != nil {
		return nil, core.Step{}, err
	}
	for _, step := range job.Steps {
		if stepName == "" || strings.EqualFold(step.Name, stepName) {
			return job, step, nil
		}
	}
	return nil, core.Step{}, core.Say("cli.no_step").With("Job", job.Name).With("Step", stepName)
}

// policyOf makes the policy that a run of this step would have. If the agent's own settings or the job's grants
// cannot be read, it says so and goes on without them.
func (a *app) policyOf(ctx context.Context, job *core.Job, step core.Step) (*policy.Policy, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	scope := policy.Scope{Dir: job.Dir, Home: home, Rules: step.Rules, Protected: a.config.Protected}

	plugins := a.newPlugins()
	defer plugins.Close()
	profile := a.config.Agents[step.Agent]
	if setups, err := inspect(ctx, plugins, profile, job.Dir); err != nil {
		a.printError(err)
	} else if len(setups) > 0 {
		scope.Setup = setups[0]
		scope.NativeDenyHolds = scope.Setup.NativeDenyHolds(profile, step.Commands)
	}

	if !step.Sandbox.Off && (job.Name == "" || !job.HasOnlyCommands()) {
		sandboxes := sandbox.New(config.NewLive(a.config), process.NewTracker(""), os.Environ())
		defer sandboxes.Close()
		scope.Sandbox = sandboxes.View(profile, scope.Setup)
	}

	if job.Name != "" {
		scope.Grants = a.grantsOf(ctx, job)
	}
	return policy.New(scope)
}

// grantsOf asks the daemon for a job's grants. A failure is worth a note only if there is a store, which could hold
// some.
func (a *app) grantsOf(ctx context.Context, job *core.Job) (grants []core.Grant) {
	a.client = control.NewClient(a.config.SocketPath())
	records, err := control.Call(ctx, a.client, api.ListGrants, api.Listing{Job: job.Name})
	_, storeErr := os.Stat(a.config.StoreDir())
	if err != nil && storeErr == nil && !a.json {
		a.note(core.Say("cli.without_grants"))
	}
	for _, record := range records {
		grants = append(grants, core.Grant{
			ID: record.ID, Job: record.Job, Scope: record.GrantScope, Forbids: record.Forbids, At: record.At,
		})
	}
	return grants
}

// actionOf makes the action that an agent would send for these arguments. A command that is in the step's run list is
// evaluated as that entry.
func actionOf(tool string, args []string, dir string, step core.Step) core.Action {
	action, text := core.Action{Tool: tool, Dir: dir}, strings.Join(args, " ")
	known := []string{
		core.ToolBash, core.ToolRead, core.ToolEdit, core.ToolWrite, core.ToolGlob, core.ToolGrep, core.ToolWebFetch,
		core.ToolNetwork, "LS", "MultiEdit", "NotebookEdit",
	}
	at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, tool) })
	if at < 0 {
		action.Input = text
		return action
	}
	action.Tool = known[at]
	switch action.Tool {
	case core.ToolBash:
		action.Command = text
		if slices.Contains(step.Commands, core.ShellCommand{Line: text, Ask: true}) {
			action.Listed = core.ListedAsk
		} else if slices.Contains(step.Commands, core.ShellCommand{Line: text}) {
			action.Listed = core.ListedPlain
		}
	case core.ToolNetwork:
		action.Connection = &core.Connection{To: text}
	case core.ToolWebFetch:
		action.URL = text
	case core.ToolGlob, core.ToolGrep:
		action.Pattern, action.Paths = args[0], args[1:]
	default:
		action.Paths = args
	}
	return action
}

func (a *app) explain(evaluation core.Evaluation) explanation {
	whole := explanation{
		Verdict: evaluation.Verdict,
		Reason:  a.words(evaluation.Reason),
		Advice:  evaluation.Advice,
		Parts:   []explanation{},
	}
	if evaluation.Verdict != core.Deny {
		whole.Needs = evaluation.Needs
	}
	for _, part := range evaluation.Parts {
		whole.Parts = append(whole.Parts, explanation{
			Text:    part.Text,
			Verdict: part.Verdict,
			Reason:  a.words(part.Reason),
			Rule:    part.Rule.Text,
			Source:  part.Rule.Source,
		})
	}
	return whole
}

func (a *app) printExplanation(whole explanation) {
	a.print(string(whole.Verdict) + ": " + oneLine(whole.Reason))
	for _, part := range whole.Parts {
		const width = len(core.Serious) + 2
		verdict := string(part.Verdict) + strings.Repeat(" ", width-len(part.Verdict))
		a.print("  " + verdict + oneLine(literal.Visible(part.Text)))
		why := part.Reason
		for _, detail := range []string{part.Rule, part.Source} {
			if !strings.Contains(why, detail) {
				why = cards.Dotted(why, detail)
			}
		}
		a.print(strings.Repeat(" ", 2+width) + oneLine(why))
	}
	switch whole.Needs.Place {
	case core.Outside:
		a.say(core.Say("policy.runs_outside"))
	case core.ReadOutside:
		a.say(core.Say("policy.reads_outside").With("Paths", literal.Visible(strings.Join(whole.Needs.Reads, ", "))))
	case core.Inside:
	}
	if told := cmp.Or(whole.Advice, whole.Needs.Hint); told != "" {
		a.say(core.Say("cli.advice").With("Text", told))
	}
}
