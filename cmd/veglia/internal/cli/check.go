package cli

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/sandbox"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/plugins/host"
)

// findings are what check prints.
type findings struct {
	OK       bool     `json:"ok"`
	Jobs     int      `json:"jobs"`
	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Check the config, and warn of what may not work as meant; needs no daemon",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			found := findings{Errors: []string{}, Warnings: []string{}}
			if err := a.load(config.Options{NeedSecrets: true}); err != nil {
				invalid, ok := errors.AsType[*config.Invalid](err)
				if !ok {
					return err
				}
				found.Errors = invalid.Lines()
			} else {
				a.checkRules(&found)
				a.checkPlugins(command.Context(), &found)
				a.checkLevel(&found)
				found.Jobs = len(a.config.Jobs)
			}
			found.OK = len(found.Errors) == 0
			if err := a.show(found, func() { a.printFindings(found) }); err != nil || found.OK {
				return err
			}
			return errReported
		},
	}
}

func (a *app) printFindings(found findings) {
	for _, warning := range found.Warnings {
		a.say(core.Say("cli.warning").With("Text", warning))
	}
	for _, fault := range found.Errors {
		a.printError(errors.New(fault))
	}
	if !found.OK {
		return
	}
	if _, err := os.Stat(a.config.Path); err != nil {
		a.say(core.Say("cli.no_config_yet").With("Path", a.config.Path))
		return
	}
	a.say(core.Say("cli.config_ok").With("Path", a.config.Path).Counting(found.Jobs))
}

func (a *app) add(list *[]string, finding error) {
	if finding != nil {
		*list = append(*list, a.config.Mask(a.printer().Error(finding)))
	}
}

func (a *app) checkRules(found *findings) {
	for _, warning := range a.config.Warnings {
		a.add(&found.Warnings, warning.Phrase())
	}
	// Each step holds a copy of the rules of its job and of the file, so repeats are dropped.
	rules, seen := core.Rules{}, map[core.Rule]bool{}
	collect := func(allow []core.Rule) {
		for _, rule := range allow {
			if !seen[rule] {
				seen[rule] = true
				rules.Allow = append(rules.Allow, rule)
			}
		}
	}
	collect(a.config.Rules.Allow)
	for _, job := range a.config.Jobs {
		for _, step := range job.Steps {
			collect(step.Rules.Allow)
		}
	}
	for _, warning := range policy.Warnings(rules) {
		a.add(&found.Warnings, warning)
	}
	a.checkLimitsOnCost(found)
}

// checkLevel warns if jobs get less of a sandbox than they ask for.
func (a *app) checkLevel(found *findings) {
	if jobs := a.config.SandboxedJobs(); len(jobs) > 0 {
		if support := a.newSandboxes().Support(); support.Level != core.LevelFull {
			a.add(&found.Warnings, support.Describe(jobs))
		}
	}
}

// newSandboxes is for asking what this machine supports, which leaves nothing to close.
func (a *app) newSandboxes() core.Sandboxes {
	return sandbox.New(config.NewLive(a.config), process.NewTracker(""), os.Environ())
}

// newPlugins gives a host for a command's own use. The caller closes it.
func (a *app) newPlugins() *host.Host {
	return host.New(config.NewLive(a.config), process.NewTracker(""), os.Environ())
}

func (a *app) checkPlugins(ctx context.Context, found *findings) {
	plugins := a.newPlugins()
	defer plugins.Close()
	for _, notifier := range a.config.Notifiers {
		a.add(&found.Errors, plugins.CheckNotifier(ctx, notifier))
	}
	folders := a.foldersOfAgents()
	for _, name := range slices.Sorted(maps.Keys(a.config.Agents)) {
		profile := a.config.Agents[name]
		here, used := folders[name]
		onlyElsewhere := used && len(here) == 0
		if profile.Source != "" && !onlyElsewhere {
			if err := plugins.CheckAgent(ctx, profile); err != nil {
				a.add(&found.Errors, err)
				continue
			}
		}
		setups, err := inspect(ctx, plugins, profile, slices.Sorted(maps.Keys(here))...)
		a.add(&found.Warnings, err)
		for _, setup := range setups {
			for _, warning := range warningsAbout(profile, setup) {
				a.add(&found.Warnings, warning)
			}
		}
	}
	// The owner's own settings are the same in every folder.
	found.Warnings = core.Unique(found.Warnings)
}

// warningsAbout names the parts of an agent's own settings that do not apply as the owner may think.
func warningsAbout(profile core.Profile, setup core.AgentSetup) (warnings []core.Phrase) {
	for _, hook := range setup.Hooks {
		warnings = append(warnings, core.Say("cli.hook_off").With("Agent", profile.Name).With("Hook", hook))
	}
	for _, server := range setup.ProjectServers {
		isCopied := func(own core.MCPServer) bool { return strings.HasPrefix(server, own.Name+" (") }
		if !slices.ContainsFunc(profile.MCPServers, isCopied) {
			warnings = append(warnings, core.Say("cli.server_off").With("Agent", profile.Name).With("Server", server))
		}
	}
	for _, unreadable := range policy.UnreadableRules(setup.Rules) {
		warnings = append(warnings,
			core.Say("doctor.agent_failed").With("Agent", profile.Name).WithPhrase("Cause", unreadable))
	}
	return warnings
}

// checkLimitsOnCost warns of each limit in dollars over an agent that gives none.
func (a *app) checkLimitsOnCost(found *findings) {
	warn := func(warning core.Phrase, first string) {
		for _, agent := range a.config.WithFallbacks(first) {
			// A third party's plugin does not say beforehand what it reports.
			if profile := a.config.Agents[agent]; profile.Type != "" && profile.Prices == nil &&
				!profile.Traits.RunsCommands && !a.config.Types().Agent(profile.Type).ReportsCost {
				a.add(&found.Warnings, warning.With("Agent", agent))
			}
		}
	}
	for _, job := range a.config.Jobs {
		if job.MaxCost > 0 && job.HasOnlyCommands() {
			a.add(&found.Warnings, core.Say("cli.cost_of_commands").With("Job", job.Name))
		}
		for _, step := range job.Steps {
			if job.MaxCost > 0 && a.config.MayRunHere(job) {
				warn(core.Say("cli.max_cost_unpriced").With("Job", job.Name), step.Agent)
			}
			if a.config.DailyBudget > 0 && a.config.MayRunHere(job) {
				warn(core.Say("cli.budget_unpriced"), step.Agent)
			}
		}
	}
}

// foldersOfAgents gives, for each profile that a job uses, its folders on this machine.
func (a *app) foldersOfAgents() map[string]map[string]bool {
	folders := map[string]map[string]bool{}
	for _, job := range a.config.Jobs {
		for _, step := range job.Steps {
			if folders[step.Agent] == nil {
				folders[step.Agent] = map[string]bool{}
			}
			if a.config.MayRunHere(job) {
				folders[step.Agent][job.Dir] = true
			}
		}
	}
	return folders
}

// inspect reads an agent's own settings as they apply in each folder. On an error, it also returns those
// that it had read by then.
func inspect(
	ctx context.Context, plugins *host.Host, profile core.Profile, folders ...string,
) (setups []core.AgentSetup, _ error) {
	if len(folders) == 0 || profile.Traits.RunsCommands {
		return nil, nil
	}
	failed := func(err error) error {
		return core.Say("cli.not_inspected").With("Agent", profile.Name).WithPhrase("Cause", config.PhraseOf(err))
	}
	agent, err := plugins.Launch(ctx, core.LaunchSpec{Profile: profile})
	if err != nil {
		return nil, failed(err)
	}
	defer agent.Close()
	for _, folder := range folders {
		setup, err := agent.Inspect(ctx, folder, core.ReadSettings)
		if err != nil {
			return setups, failed(err)
		}
		setups = append(setups, setup)
	}
	return setups, nil
}
