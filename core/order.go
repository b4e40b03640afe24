package core

import "time"

// Order is a message from the engine to a runner. Besides Run, one field is set.
// Getting one twice is harmless.
type Order struct {
	Run   RunID       `json:"run"`
	Start *Assignment `json:"start,omitempty"`
	// RequestResult settles a RequestCall.
	RequestResult *RequestResult `json:"answer,omitempty"`
	ToolResult    *ToolResult    `json:"result,omitempty"`
	// Grants replaces the job's grants while the run is live.
	Grants *[]Grant `json:"grants,omitempty"`
	// Tell is for the run's agent. One that comes too late is dropped, and the engine finds it unheard.
	Tell *TellOrder `json:"tell,omitempty"`
	// Change is about the run's change, and comes after the run's last update.
	Change *ChangeOrder `json:"change,omitempty"`
	// Forget is about no run.
	Forget *ForgetOrder `json:"forget,omitempty"`
	// Stop ends the run as stopped, for this reason.
	Stop *Phrase `json:"stop,omitempty"`
	// Interrupt is like Stop, for when nobody chose to end the run, so it ends as interrupted and may be resumed.
	// It never comes from the engine: a worker that has lost touch with the daemon gives it to its own runner.
	Interrupt *Phrase `json:"-"`
}

// CallID numbers the requests and tool calls of one run.
type CallID uint64

// RequestResult is the engine's decision on a request.
type RequestResult struct {
	Call    CallID  `json:"call"`
	Outcome Outcome `json:"outcome"`
	// Note is the reason given with a denial, and ByParent says that a parent gave it.
	Note     string   `json:"note,omitempty"`
	ByParent bool     `json:"by_parent,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	// Unattended says that the request expired at once, since nobody could have seen it in time.
	Unattended bool `json:"unattended,omitempty"`
	// ByJudge says that it was the job's judge that allowed the action.
	ByJudge bool `json:"by_judge,omitempty"`
}

// Assignment is all that a runner needs for one run. It holds no secret: the runner looks the
// profile up in its own machine's config.
type Assignment struct {
	Job   string `json:"job"`
	Agent string `json:"agent"`
	Model string `json:"model,omitempty"`
	Dir   string `json:"dir"`
	// WrittenDir is the job's. A worker gets it as Dir.
	WrittenDir string `json:"-"`

	Prompt string `json:"prompt,omitempty"`
	// PromptIsAgents says that an agent wrote Prompt, for a child or a follow-up. Such a prompt starts no skill.
	PromptIsAgents bool           `json:"prompt_is_agents,omitempty"`
	Commands       []ShellCommand `json:"commands,omitempty"`
	// Uploads are the files that the owner sent along or put on a ticket, as paths on the daemon's machine. A worker
	// gets their content in Files instead. The runner puts both where the agent can read them.
	Uploads []string `json:"-"`
	Files   []File   `json:"files,omitempty"`
	Brief   Brief    `json:"brief"`
	Session string   `json:"session,omitempty"`
	// Tells are those that have waited for the run to start.
	Tells []TellOrder `json:"tells,omitempty"`
	// Bare is a run with no tools, no brief and no folder of its own, as for the report's prose.
	Bare bool `json:"bare,omitempty"`
	// If is a command to run first. When it exits with 1 the run is skipped.
	If string `json:"if,omitempty"`

	Squad   RunID           `json:"squad,omitempty"`
	Sandbox SandboxSettings `json:"sandbox,omitzero"`
	// Copy is nil for a run that works in Dir itself.
	Copy *CopyAssignment `json:"copy,omitempty"`

	// Rules are the run's own, and Ancestors those of its parents, nearest first. An action gets
	// the strictest of all their verdicts.
	Rules     Rules   `json:"rules"`
	Ancestors []Rules `json:"ancestors,omitempty"`
	Grants    []Grant `json:"grants,omitempty"`
	// AllowedOnce are actions that each pass once without a request, unless serious or denied.
	AllowedOnce []Action `json:"allowed_actions,omitempty"`
	// JudgeMayAllow is that of the job's judge.
	JudgeMayAllow []Rule `json:"judge_may_allow,omitempty"`

	Timeout     time.Duration `json:"timeout"`
	IdleTimeout time.Duration `json:"idle_timeout"`
	MaxCost     Dollars       `json:"max_cost,omitempty"`
	// NotesFile is where the notes are also written. Empty is nowhere.
	NotesFile string `json:"notes_file,omitempty"`
	// NotesUnreadSince is when the run that this one continues began, if a crash kept its notes file from being read.
	NotesUnreadSince time.Time `json:"notes_unread_since,omitzero"`
}

// Update is a message from a runner to the engine. Besides Run, one field is set. A run's updates
// arrive in order, and the last is End. Getting one twice is harmless.
type Update struct {
	Run      RunID        `json:"run"`
	Progress *Progress    `json:"progress,omitempty"`
	Request  *RequestCall `json:"ask,omitempty"`
	// Withdrawn is a request or tool call whose answer is no longer wanted.
	Withdrawn CallID `json:"withdrawn,omitempty"`
	// Performed is a request whose allowed action has ended, so that its outcome is known.
	Performed CallID      `json:"performed,omitempty"`
	Denied    *Denial     `json:"denied,omitempty"`
	Crossed   *Crossing   `json:"crossed,omitempty"`
	Tool      *ToolCall   `json:"tool,omitempty"`
	Tell      *TellUpdate `json:"tell,omitempty"`
	End       *Ending     `json:"end,omitempty"`
	// Change answers a ChangeOrder. It and the Crossed updates of that action come after End.
	Change *ChangeResult `json:"change,omitempty"`
}

// Progress is where a live run stands. A new Session is sent at once, and other changes at a limited rate.
type Progress struct {
	Session  string `json:"session,omitempty"`
	Activity string `json:"activity,omitempty"`
	// Working says that the setup is over, and the agent has its prompt.
	Working bool `json:"working,omitempty"`
	// Cost is the total so far, and is what the run is charged if its runner is lost.
	Cost Cost `json:"cost,omitzero"`
}

// RequestCall is an action that the policy wants someone to decide.
type RequestCall struct {
	Call    CallID      `json:"call"`
	Action  Action      `json:"action"`
	Serious bool        `json:"serious,omitempty"`
	Why     Phrase      `json:"why"`
	Grant   *GrantScope `json:"grant,omitempty"`
	// Rules and Direct become those of the Request.
	Rules  []string `json:"rules,omitempty"`
	Direct bool     `json:"direct,omitempty"`
	// Outside says that the action would run outside the run's sandbox, with the owner's rights.
	Outside bool `json:"outside,omitempty"`
	// AncestorsMay says, for each of the assignment's Ancestors, whether it could do this unasked.
	AncestorsMay []bool `json:"ancestors_may,omitempty"`
	// ForJudge says that the assignment's JudgeMayAllow covers the action, and that it stays in the sandbox.
	ForJudge bool `json:"for_judge,omitempty"`
}

// Denial is an action that a rule forbade.
type Denial struct {
	Tool   string `json:"tool"`
	Action string `json:"action"`
	Why    Phrase `json:"why"`
}

// Ending is how a run ended. It is sent once none of the run's processes is left.
type Ending struct {
	// Status is done, failed, skipped, stopped, interrupted or limited.
	Status   RunStatus   `json:"status"`
	Reason   Phrase      `json:"reason,omitzero"`
	Failure  FailureKind `json:"failure,omitempty"`
	ResetsAt time.Time   `json:"resets_at,omitzero"`
	// LimitsModel says that the usage limit is of the run's model alone.
	LimitsModel bool `json:"limits_model,omitempty"`
	// PassedCondition says that the assignment's If was run, and found work to do.
	PassedCondition bool `json:"passed_condition,omitempty"`
	// CommandsDone counts the assignment's commands before the last one that was begun.
	CommandsDone int `json:"commands_done,omitempty"`
	// Acted says that the agent was allowed to do something, so that starting over is not harmless.
	Acted bool `json:"acted,omitempty"`
	// Done lists the last actions that were not reads, for whoever takes over.
	Done []string `json:"done,omitempty"`
	// Breach says that an observed agent did unasked what the policy would not have allowed.
	Breach  bool      `json:"breach,omitempty"`
	Summary string    `json:"summary,omitempty"`
	Session string    `json:"session,omitempty"`
	Cost    Cost      `json:"cost,omitzero"`
	Git     *GitFacts `json:"git,omitempty"`
	// Revision is all that the squad has left in its copy so far, and may be empty. It is nil for a child, and for a
	// run that had no copy. Uncollected says that it is nil only because the copy could not be read.
	Revision    *Revision `json:"revision,omitempty"`
	Uncollected bool      `json:"uncollected,omitempty"`
	// RanCommands becomes Run.RanCommands.
	RanCommands bool `json:"ran_commands,omitempty"`
	// Troubles become Run.Troubles.
	Troubles []Phrase `json:"troubles,omitempty"`
	// Notes are all of the run's notes. They are set when the engine lacks some: those in a file that the agent wrote,
	// or in a call that got no result.
	Notes *NoteParts `json:"notes,omitempty"`
}
