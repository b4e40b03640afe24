package definition

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// InForce is Of for a run that is about to act. Its step has the stricter of what the squad began with and what the
// config says now: every prohibition and ask of either, and only the allow rules of both. Whom it may write to
// follows the config for as long as the job is there.
func InForce(tx *txn.Tx, run core.Run) (*core.Job, error) {
	kept, err := load(tx, run)
	if err != nil {
		return nil, err
	}
	if lacksSecret(kept) {
		return nil, errSecretGone.With("Job", run.Job)
	}
	return inForce(tx, run, kept), nil
}

func inForce(tx *txn.Tx, run core.Run, kept core.Definition) *core.Job {
	job := &kept.Job
	step := job.Steps[run.Step]
	current, position := Current(tx, run, job)
	job.Copy, job.Judge = copyInForce(job, current), judgeInForce(job.Judge, current)
	switch {
	case current == nil:
		withdrawn := without(kept.CommonAllow, tx.Config.Rules.Allow)
		step.Rules.Allow = slices.DeleteFunc(slices.Clone(step.Rules.Allow), func(rule core.Rule) bool {
			return slices.Contains(withdrawn, rule)
		})
	case position < 0:
		// Of the other steps' prohibitions, only those that are new may have been meant for this one.
		then, now := joined(job.Steps), joined(current.Steps)
		added := core.Rules{
			Allow: now.Rules.Allow, Ask: without(now.Rules.Ask, then.Rules.Ask),
			Serious: without(now.Rules.Serious, then.Rules.Serious), Deny: without(now.Rules.Deny, then.Rules.Deny),
		}
		step.Rules = stricter(step.Rules, withProhibitions(added, current.TeamRules))
		step.Commands, job.MailTo = withNewAsks(step.Commands, then.Commands, now.Commands), current.MailTo
	default:
		now := current.Steps[position]
		step.Rules, step.Sandbox = stricter(step.Rules, now.Rules), stricterSandbox(step.Sandbox, now.Sandbox)
		step.Commands, job.MailTo = withNewAsks(step.Commands, step.Commands, now.Commands), current.MailTo
	}
	step.Rules = withProhibitions(step.Rules, tx.Config.Rules)
	job.Steps = slices.Clone(job.Steps)
	job.Steps[run.Step] = step
	return job
}

// judgeInForce is the config's judge, with only the rules that the squad's had too. It is nil unless both have one.
func judgeInForce(kept *core.Judge, current *core.Job) *core.Judge {
	if kept == nil || current == nil || current.Judge == nil {
		return nil
	}
	judge := *current.Judge
	judge.MayAllow = inBoth(judge.MayAllow, kept.MayAllow)
	return &judge
}

func inBoth(rules, others []core.Rule) []core.Rule { return without(rules, without(rules, others)) }

// joined has the rules and the commands of all the steps.
func joined(steps []core.Step) (all core.Step) {
	for _, step := range steps {
		all.Rules, all.Commands = all.Rules.Plus(step.Rules), append(all.Commands, step.Commands...)
	}
	return all
}

func stricter(kept, now core.Rules) core.Rules {
	kept.Allow = inBoth(kept.Allow, now.Allow)
	return withProhibitions(kept, now)
}

// stricterSandbox has a sandbox if either has, with only the ports that each of those opens. The bound on memory
// follows the config.
func stricterSandbox(kept, now core.SandboxSettings) core.SandboxSettings {
	switch {
	case now.Off:
		return kept
	case !kept.Off:
		isNew := func(port uint16) bool { return !slices.Contains(kept.Ports, port) }
		now.Ports = slices.DeleteFunc(slices.Clone(now.Ports), isNew)
	}
	return now
}

// withProhibitions adds every rule of now but its allow rules. A rule that is in both is taken from now, whose line
// numbers are those of the file.
func withProhibitions(kept, now core.Rules) core.Rules {
	union := func(kept, now []core.Rule) []core.Rule { return slices.Concat(now, without(kept, now)) }
	return core.Rules{
		Allow: kept.Allow, Ask: union(kept.Ask, now.Ask),
		Serious: union(kept.Serious, now.Serious), Deny: union(kept.Deny, now.Deny),
	}
}

// without gives the rules whose text is that of none of the others.
func without(rules, others []core.Rule) []core.Rule {
	texts := make(map[string]bool, len(others))
	for _, other := range others {
		texts[other.Text] = true
	}
	return slices.DeleteFunc(slices.Clone(rules), func(rule core.Rule) bool { return texts[rule.Text] })
}

// withNewAsks has each command asked about that is marked with ask more often now than it was then.
func withNewAsks(commands, then, now []core.ShellCommand) []core.ShellCommand {
	added := map[core.ShellCommand]int{}
	for _, command := range now {
		added[command]++
	}
	for _, command := range then {
		added[command]--
	}
	commands = slices.Clone(commands)
	for i, command := range commands {
		commands[i].Ask = command.Ask || added[core.ShellCommand{Line: command.Line, Ask: true}] > 0
	}
	return commands
}
