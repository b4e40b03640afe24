package preset

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// maxCost bounds each night of a new job, in dollars, if its agent counts what it spends.
const maxCost = "5"

// Job is a preset, fitted to a project and a machine.
type Job struct {
	Preset Preset
	Dir    string
	// Prompt is empty for the preset's, and Schedule for a job that runs only on request.
	Prompt, Schedule string
	Agent            string
	// ReportsCost says that the agent counts what it spends in dollars.
	ReportsCost bool
	// Tests runs the project's tests, and Setup prepares the private copy for that. TestsFailed says that the two did
	// not pass when they were tried.
	Tests, Setup string
	TestsFailed  bool
	// Sandbox is the level that the job will have, which is none if the config turns it off.
	Sandbox core.SandboxLevel
	// Registries are the rules that RegistryRules gave.
	Registries []string
}

// Tree gives the job's keys. say puts their comments into words.
func (j Job) Tree(say func(core.Phrase) string) config.Tree {
	var job config.Tree
	add := func(field config.Field) {
		if field.Value.Text != "" || len(field.Value.Items) > 0 {
			job.Fields = append(job.Fields, field)
		}
	}
	text := func(key, text string) config.Field { return config.Field{Key: key, Value: config.Tree{Text: text}} }
	prompt, allow := cmp.Or(j.Prompt, j.Preset.prompt), j.allowRules()
	if j.Tests != "" {
		prompt += fmt.Sprintf(" The command that runs the tests is `%s`.", j.Tests)
		allow = append(allow, TestsRule(j.Tests))
	}
	add(text("schedule", j.Schedule))
	add(text("agent", j.Agent))
	add(text("dir", config.EscapeVariables(j.Dir)))
	add(text("prompt", prompt))
	if j.ReportsCost {
		add(text("max_cost", maxCost))
	}
	if j.Preset.inPlace {
		add(text("checkout", "shared"))
	}
	if j.Preset.Commits() {
		setup, verify, land := text("setup", j.Setup), text("verify", j.Tests), text("land", string(j.Preset.Land))
		if j.TestsFailed {
			setup.Disabled, verify.Disabled, verify.Comment = true, true, say(core.Say("setup.file_tests_failed"))
		}
		land.Comment = say(core.Say("setup.file_land"))
		add(setup)
		add(verify)
		add(land)
	}
	add(config.Field{Key: "allow", Value: config.List(allow...), Comment: say(core.Say("setup.file_rules"))})
	add(config.Field{Key: "deny", Value: config.List(j.Preset.denyRules(j.Sandbox == core.LevelFull)...)})
	return job
}

// allowRules gives the preset's rules as the machine can enforce them.
func (j Job) allowRules() []string {
	// A config that fails to start for want of a sandbox says to turn it off, which must then be all that it takes.
	if j.Sandbox == core.LevelNone {
		return slices.DeleteFunc(slices.Clone(j.Preset.Allow), func(text string) bool { return text == rule.Local })
	}
	return slices.Concat(j.Preset.Allow, j.Registries)
}

// TestsRule is the rule that allows the test command. A simple command may also take more arguments, such
// as the name of one test.
func TestsRule(command string) string {
	command = strings.ReplaceAll(strings.TrimSuffix(command, allGoPackages), "*", `\*`)
	if strings.ContainsAny(command, "&|;<>=") {
		return "Bash(" + command + ")"
	}
	return "Bash(" + command + ":*)"
}

// OfferedAgents names the types of agent that a new job can use.
func OfferedAgents(types config.Types) (names []string) {
	for _, agent := range types.Agents {
		if agent.Program != "" {
			names = append(names, agent.Name)
		}
	}
	return names
}

// InstalledAgents names those of OfferedAgents whose program is there. suggested is the default agent, unless only
// others are installed.
func InstalledAgents(types config.Types) (installed []string, suggested string) {
	installed = slices.DeleteFunc(OfferedAgents(types), func(name string) bool {
		_, err := exec.LookPath(types.Agent(name).Program)
		return err != nil
	})
	if len(installed) > 0 && !slices.Contains(installed, types.DefaultAgent) {
		return installed, installed[0]
	}
	return installed, types.DefaultAgent
}
