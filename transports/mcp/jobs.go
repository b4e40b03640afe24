package mcp

import (
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/jobedit"
)

// offerJobs adds the tools that show one job, and those that propose a job or an edit.
func offerJobs(tools ownerTools) {
	offer(tools, api.ShowJob, oneJobArguments.name, readOnlyTool("show_job",
		"All about one job: its schedule, prompt, rules, sandbox and landing, and its last runs with their cost."))
	offer(tools, api.AddJob, newJobArguments.job, proposingTool("propose_job",
		"Propose a new job, made from a preset. Nothing changes until the owner confirms it in the chat."))
	offer(tools, api.EditJob, editArguments.key, proposingTool("propose_edit",
		"Propose a new value for one key of a job. Nothing changes until the owner confirms it in the chat."))
	offer(tools, api.ListEdits, runsArguments.listing, readOnlyTool("list_edits",
		"Edits of jobs, newest first, each with its status. Use it to see whether the owner confirmed a proposal."))
}

// proposingTool sends the owner a message each time.
func proposingTool(name, description string) sdk.Tool {
	tool := changingTool(name, description)
	tool.Annotations.IdempotentHint = false
	return tool
}

type oneJobArguments struct {
	Job string `json:"job" jsonschema:"The job's name."`
}

func (a oneJobArguments) name() string { return a.Job }

type newJobArguments struct {
	Dir      string `json:"dir" jsonschema:"The absolute path of the project's folder."`
	Name     string `json:"name,omitempty" jsonschema:"A short name with no spaces."`
	Prompt   string `json:"prompt,omitempty" jsonschema:"What the agent is to do each time. By default the preset's."`
	Schedule string `json:"schedule,omitempty" jsonschema:"Such as weekdays 02:00. With none it runs only on request."`
	Preset   string `json:"preset,omitempty" jsonschema:"read, review (changes wait), commit, push, pr or digest."`
	Tests    string `json:"tests,omitempty" jsonschema:"The command that runs the tests, or - for none."`
}

func (a newJobArguments) job() api.NewJob {
	return api.NewJob{
		Name: a.Name, Dir: a.Dir, Preset: a.Preset, Prompt: a.Prompt, Schedule: a.Schedule, Tests: a.Tests,
	}
}

type editArguments struct {
	oneJobArguments
	Key   string `json:"key" jsonschema:"A key of the job, such as schedule, prompt, allow or steps.NAME.prompt."`
	Value string `json:"value" jsonschema:"Text, or a list in brackets. A single - takes the key out."`
	Mode  string `json:"mode,omitempty" jsonschema:"add or remove, for items of a list. By default the value replaces."`
}

func (a editArguments) key() api.JobKey {
	return api.JobKey{Job: a.Job, Key: a.Key, Value: a.Value, Mode: jobedit.Mode(a.Mode)}
}
