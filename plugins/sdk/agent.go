package sdk

import (
	"context"
	"time"
)

// Agent is a way to run one kind of agent. Each run gets a plugin process of its own, and Veglia
// ends every process below it when the run ends.
type Agent interface {
	// Check returns an error that says what is wrong with a profile's keys and how to fix it. It runs nothing.
	Check(profile Profile) error
	// Inspect reads the agent's own settings, as they apply in a folder. It calls no model.
	Inspect(ctx context.Context, profile Profile, dir string, depth InspectDepth) (Setup, error)
	// Work holds one conversation to its end. When ctx ends it stops the agent, and returns what is known
	// within three seconds. An error means that the plugin itself broke; a conversation that went badly is a
	// Result with a Failure.
	Work(ctx context.Context, profile Profile, work Work, supervisor Supervisor) (Result, error)
}

// Forgetter is an Agent whose program keeps transcripts of its conversations.
type Forgetter interface {
	// Forget removes what the program has kept of the conversations that Event.Session named. One that is not there is
	// no error. It keeps one that has changed after unusedSince, since the owner has gone on with it. It calls no
	// model.
	Forget(ctx context.Context, profile Profile, sessions []string, unusedSince time.Time) error
}

// InspectDepth says how much Inspect may do.
type InspectDepth int

// ReadSettings only reads files. TryProgram also runs the agent's program, for version and login.
const (
	ReadSettings InspectDepth = iota
	TryProgram
)

// Setup is what the agent's own settings mean for Veglia, and what the agent can do.
type Setup struct {
	// Ask and Deny are the prohibitions in the agent's own settings.
	Ask  []Rule
	Deny []Rule
	// Hooks names the owner's hooks that are turned off in Veglia's runs, each with its file.
	Hooks []string
	// ProjectServers names the MCP servers of the project's own settings, which are turned off too, each with its file.
	ProjectServers []string
	// Private lists the files and folders that hold the agent's login, the main one first. Steering lists those that
	// hold its settings and instructions, and so decide how later runs behave.
	Private  []string
	Steering []string
	// Version is set by TryProgram, and Problem when the program is missing or not logged in.
	Version string
	Problem string
	// ProblemMayPass says that the problem is on the provider's side, so the owner has nothing to put right.
	ProblemMayPass bool

	// These say what the agent needs in its sandbox, where it sees little else of the machine.

	// Programs are the names or paths of what the plugin starts, besides the profile's command.
	Programs []string
	// State lists the files and folders in which the agent keeps its conversations and caches. A missing one is made,
	// as a folder. The agent can change those and Private, and only read Steering. Its commands see no State.
	State []string
	// Copied lists those of Private that the agent replaces by renaming, and need not keep. It changes a copy.
	Copied []string
	// Unseen lists the job's files and folders from which the agent would start programs by itself. Where the machine
	// can, the sandbox hides them from the agent, and not from its commands.
	Unseen []string
	// Skills lists the folders of the owner's skills, which its commands can read and run too.
	Skills []string
	// Keys names the variables that hold its keys, which its commands do not get.
	Keys []string
	// Helpers are command lines from the owner's settings that the agent gives to sh -c in order to log in. They run
	// outside the sandbox.
	Helpers []string
	// MCPServers are the programs that the owner's settings have the agent start. They run outside the sandbox, and
	// Work.MCPServers says how to reach them.
	MCPServers []MCPServer

	// The rest declares what the agent can do. Leaving one false is always safe: Veglia then does not rely
	// on it.

	// EnforcesMaxCost says that the agent stops by itself at Work.MaxCost, with FailedBudget. Veglia then
	// leaves that limit to the agent, whatever Usage it reports.
	EnforcesMaxCost bool
	// EnforcesNativeDeny says that the agent's Grep tool skips the files that Work.NativeDeny names. Veglia
	// then allows a Grep of a folder that holds such files, which it otherwise refuses. It cannot check
	// this, and ignores it for an observed profile and for Work.Commands.
	EnforcesNativeDeny bool
	// ListsMCPTools says that the agent lists the tools of each MCP server before it answers. Veglia then notices by
	// itself when its own were never listed, which helps where the agent's program does not say so.
	ListsMCPTools bool
	// UsesShell says that the agent starts every command of the model's through a shell, which the sandbox stands in
	// for. Local is in force only then.
	UsesShell bool
	// EditsAsCommand says that its edits are made by one of Programs, which it starts that way. Its commands can then
	// run those too.
	EditsAsCommand bool
	// TakesTells says that the plugin reads Work.Tells, and how soon the model gets one. Without it, Veglia waits for
	// Work to return, and calls it again with the conversation's Session and the message as Prompt.
	TakesTells TellTiming
}

// TellTiming is the earliest point at which a model that is at work can be given a Tell.
type TellTiming string

// The timings.
const (
	// InTurn is the model's next call, after the tool that it is using.
	InTurn TellTiming = "in_turn"
	// BetweenTurns is once the model has given its last message.
	BetweenTurns TellTiming = "between_turns"
)

// Tell is a message from the owner, to be given to the model as one from its user. Its ID is never zero.
type Tell struct {
	ID   uint64
	Text string
}

// Rule is a rule in Claude Code's syntax, and the file that it is in.
type Rule struct {
	Text   string
	Source string
}

// Work is what an agent is asked to do in one conversation.
type Work struct {
	Dir   string
	Model string
	// Prompt is the whole first message.
	Prompt   string
	Commands []ShellCommand
	// Session is a conversation to resume.
	Session string
	// Skill is set when the owner's own part of Prompt is "/name arguments".
	Skill *SkillCall
	// CommandTimeout is the longest that one command may last. The agent must have no shorter limit of its own.
	CommandTimeout time.Duration
	// MaxCost is the spending limit in dollars, for an agent that can enforce one by itself. Zero is no limit.
	MaxCost float64
	// NoTools offers the model no tool at all.
	NoTools bool
	// MCPServers are the profile's and Veglia's own.
	MCPServers []MCPServer
	// NativeDeny are Read and Edit rules for the agent's own program to enforce. They protect files that its
	// tools can reach without asking Supervisor, as a search of a whole folder does.
	NativeDeny []string
	// Sandbox is nil for a run that has none.
	Sandbox *Sandbox
	// Tells brings the owner's messages while the agent works. It is never closed, and is nil unless Setup.TakesTells
	// is set. Veglia gives again, in a later call of Work, any for which no Event.Heard has come.
	Tells <-chan Tell `json:"-"`
}

// Sandbox is what a plugin must know of the sandbox that it was started in.
type Sandbox struct {
	// Shell is a path that takes the arguments of bash, and runs the command away from the agent's login.
	Shell string
	// SharedTemp is a folder that the agent's commands can change too. TMPDIR names it.
	SharedTemp string
	// PrivateTemp is a folder that they do not see.
	PrivateTemp string
}

// ShellCommand is one entry of a job's run list.
type ShellCommand struct {
	Line string
	Ask  bool
}

// MCPServer is a program to start, or a URL to call, for more tools.
type MCPServer struct {
	Name    string
	Command string
	Args    []string
	// Env and Headers hold NAME=value entries.
	Env     []string
	URL     string
	Headers []string
}

// SkillCall asks for one of the agent's skills or custom commands. The name may also be that of none.
type SkillCall struct{ Name, Arguments string }

// Supervisor decides on the agent's actions and receives its events. Its methods may be called concurrently.
type Supervisor interface {
	// Permit blocks until the action is decided. If ctx ends first, the request is withdrawn and the action is
	// refused.
	Permit(ctx context.Context, action Action) Permission
	// Observe sends an event to Veglia. Its text may hold any bytes, and be of any length.
	Observe(event Event)
}

// Permission is the decision on one action. The zero value refuses.
type Permission struct {
	Allowed bool
	// Message is what the agent reads when refused.
	Message string
	// Choices answer the action's questions, in order.
	Choices []string
}

// Event is something that an agent did. One field is set.
type Event struct {
	// Session names the conversation, as soon as it can be resumed.
	Session string
	// Said is one message in the agent's own words. Output is any piece of what its tools and its program
	// print, line breaks included.
	Said   string
	Output string
	// ToOwner is a message that the agent addresses to the owner. It is sent as if by the notify tool.
	ToOwner string
	// Finished is a permitted action that has ended, well or not.
	Finished *Action
	// Unasked is an action that an observed agent took without asking.
	Unasked *Action
	// Blocked is an action that the agent's own program refused, by one of its own rules or of Work.NativeDeny.
	Blocked *Action
	// Usage is this Work's total so far.
	Usage *Usage
	// Trouble may be sent more than once. The owner reads it once.
	Trouble *Trouble
	// Heard is the ID of a Tell, once the model has begun to answer a call that held it. The owner is then told so.
	Heard uint64
}

// Trouble is something that a conversation lacks or has lost, though it goes on. The owner is told of it, so it is
// not for what passed without cost, such as a call that worked at the second try.
type Trouble struct {
	Kind TroubleKind
	// Subject is what Kind says that it is.
	Subject string
	// Detail is the cause, in the program's own words.
	Detail string
}

// TroubleKind lets Veglia word a Trouble in the owner's language.
type TroubleKind string

// The kinds of trouble.
const (
	// MissingMCPServer has the server's name as Subject, or none when the agent does not say which.
	MissingMCPServer TroubleKind = "mcp_server"
	// MissingInstructions has as Subject the path of a skill or a file of instructions that the model was not given.
	MissingInstructions TroubleKind = "instructions"
	// OtherTrouble is told by its Detail alone.
	OtherTrouble TroubleKind = "other"
)

// Usage is what an agent says that it has spent.
type Usage struct {
	Tokens Tokens
	Models []string
	// Dollars is nil while the agent has given no figure that covers Tokens.
	Dollars *float64
	// Estimate is the plugin's own price for Tokens, from list prices. Zero is none.
	Estimate     float64
	Subscription bool
}

// Tokens counts what a model read and wrote. Input leaves out CachedInput.
type Tokens struct {
	Input       int64
	CachedInput int64
	Output      int64
}

// FailureKind says what can be done about a conversation that did not end well.
type FailureKind string

// The kinds of failure.
const (
	FailedUsageLimit FailureKind = "usage_limit"
	FailedLogin      FailureKind = "login"
	FailedCredit     FailureKind = "credit"
	// FailedProvider is trouble on the model's side, which may pass.
	FailedProvider FailureKind = "provider"
	FailedBudget   FailureKind = "budget"
	// FailedSession means that the conversation to resume does not exist.
	FailedSession FailureKind = "session"
	// FailedConversation means that the model refuses the conversation itself, as when it has grown too long. It will
	// do so every time, and a new conversation may work.
	FailedConversation FailureKind = "conversation"
	FailedOther        FailureKind = "other"
)

// Result is how a conversation ended.
type Result struct {
	// Summary is the agent's last message.
	Summary string
	// Failure is empty when all went well, and Detail gives it in the program's own words.
	Failure FailureKind
	Detail  string
	// ResetsAt is when a usage limit ends, if that is known.
	ResetsAt time.Time
	// LimitsModel says that the usage limit is of this conversation's model alone, so others still work.
	LimitsModel bool
	// ExitStatus is that of the shell command that failed. It is zero when none did.
	ExitStatus int
}
