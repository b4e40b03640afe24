package core

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"
)

// AgentLauncher starts agent plugins.
type AgentLauncher interface {
	// Launch starts a plugin for one run. Every process below it belongs to that run.
	Launch(ctx context.Context, spec LaunchSpec) (Agent, error)
}

// LaunchSpec is all that a launcher is told about a run. A plugin that is only inspected belongs to no run, and
// needs only Profile.
type LaunchSpec struct {
	Run RunID
	Job string
	// Dir is the folder in which the run works.
	Dir string
	// OriginalDir is the real path of that folder in the owner's checkout, if Dir is in a private copy.
	OriginalDir string
	Profile     Profile
	// Rules are the run's own, and then those of its ancestors, nearest first. All of them bind it.
	Rules []Rules
	// Files are the paths of the files that the owner sent. They are outside Dir, and the agent must be able
	// to read them.
	Files []string
	// NotesFile is where the agent may write its notes. Empty is nowhere.
	NotesFile string
	// Commands are the owner's own commands, when the plugin is started to run those and not a prompt.
	Commands []ShellCommand
	// Sandbox is where the plugin starts. With none it has the owner's rights.
	Sandbox Sandbox
}

// Agent is one started agent plugin.
type Agent interface {
	// Inspect reads the agent's own settings, as they apply in a folder. It calls no model.
	Inspect(ctx context.Context, dir string, depth InspectDepth) (AgentSetup, error)
	// Work holds one conversation to its end. When ctx ends it asks the agent to stop, and returns what is
	// known within a few seconds. An error means that the plugin itself broke; a conversation that went badly
	// is a WorkResult with a Failure.
	Work(ctx context.Context, work Work, supervisor Supervisor) (WorkResult, error)
	// Forget removes the agent's own transcripts of some conversations, if it keeps any. It leaves those that have
	// changed after unusedSince.
	Forget(ctx context.Context, sessions []string, unusedSince time.Time) error
	// Close returns once no process of the run is left. It may be called more than once.
	io.Closer
}

// InspectDepth says how much Inspect may do.
type InspectDepth int

// ReadSettings only reads files. TryProgram also runs the agent's program, for version and login.
const (
	ReadSettings InspectDepth = iota
	TryProgram
)

// AgentSetup is what a plugin says about its agent: what the agent's own settings mean for Veglia, and what the
// agent can do. What must be known before the plugin starts is in Traits.
type AgentSetup struct {
	// Rules are the deny and ask rules of the agent's own settings. Its allow rules never count.
	Rules Rules
	// Hooks names the owner's hooks that are turned off in our runs, each with its file.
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

	// The rest is what the plugin declares that its agent can do. Each is false unless declared, and the
	// runner then does not rely on it.

	// EnforcesMaxCost says that the agent stops by itself at Work.MaxCost.
	EnforcesMaxCost bool
	// EnforcesNativeDeny says that the agent's Grep tool skips the files that Work.NativeDeny names.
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
	// TakesTells says that the plugin reads Work.Tells, and how soon the model gets one.
	TakesTells TellTiming
}

// NativeDenyHolds reports whether the policy may rely on EnforcesNativeDeny, for an agent with this profile that is
// given these commands or, with none, a prompt. The policy allows more because of that declaration, so it counts only
// where it can be true: nothing is enforced on an observed agent, and commands come with no native rules.
func (s AgentSetup) NativeDenyHolds(profile Profile, commands []ShellCommand) bool {
	return s.EnforcesNativeDeny && !profile.Observed && len(commands) == 0
}

// ServersWith gives a profile's MCP servers, and those of the agent's own settings that have other names.
func (s AgentSetup) ServersWith(profile Profile) []MCPServer {
	isReplaced := func(own MCPServer) bool {
		return slices.ContainsFunc(profile.MCPServers, func(other MCPServer) bool { return other.Name == own.Name }) ||
			strings.EqualFold("mcp__"+own.Name+"__", OwnToolPrefix)
	}
	return append(slices.DeleteFunc(slices.Clone(s.MCPServers), isReplaced), profile.MCPServers...)
}

// Work is what an agent is asked to do in one conversation.
type Work struct {
	Dir   string
	Model string
	// Prompt is the whole first message, brief included.
	Prompt   string
	Commands []ShellCommand
	// Session is a conversation to resume.
	Session string
	// Skill is set when the owner's own part of Prompt is "/name arguments".
	Skill *SkillCall
	// CommandTimeout is the longest that one command may last. The agent must have no shorter limit of its own.
	CommandTimeout time.Duration
	// MaxCost is the spending limit, for an agent that can enforce one by itself. Zero is no limit.
	MaxCost Dollars
	// NoTools offers the model no tool at all.
	NoTools bool
	// MCPServers are added to the profile's.
	MCPServers []MCPServer
	// NativeDeny are Read and Edit rules for the agent's own program to enforce. They protect files that its
	// tools can reach without asking Supervisor, as a search of a whole folder does.
	NativeDeny []string
	// Tells brings the owner's messages while the agent works. It is nil unless the plugin declares TakesTells.
	Tells <-chan AgentTell
}

// SkillCall asks for one of the agent's skills or custom commands. The name may also be that of none.
type SkillCall struct{ Name, Arguments string }

// Supervisor decides on an agent's actions and receives its events. Its methods are called concurrently.
type Supervisor interface {
	// Permit blocks until the action is decided. If ctx ends first, the request is withdrawn and the action is
	// refused.
	Permit(ctx context.Context, action Action) Permission
	// Observe is told each event in order, and must be quick.
	Observe(event AgentEvent)
}

// Permission is the decision on one action. The zero value refuses.
type Permission struct {
	Allowed bool `json:"allowed,omitempty"`
	// Message is what the agent reads when refused.
	Message string `json:"message,omitempty"`
	// Choices answer the action's questions, in order.
	Choices []string `json:"choices,omitempty"`
}

// AgentEvent is something that an agent did. One field is set.
type AgentEvent struct {
	// Session names the conversation, as soon as it can be resumed.
	Session string
	// Said is one message in the agent's own words. Output is any piece of what its tools and its program
	// print, line breaks included. Both are valid UTF-8.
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
	Trouble *AgentTrouble
	// Heard is one of Work.Tells, once the model has begun to answer a call that held it.
	Heard TellID
}

// AgentTrouble is something that a conversation lacks or has lost, though it goes on.
type AgentTrouble struct {
	Kind TroubleKind
	// Subject is what Kind says that it is.
	Subject string
	// Detail is the cause, in the program's own words.
	Detail string
}

// TroubleKind lets Veglia word an AgentTrouble in the owner's language.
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
	Dollars *Dollars
	// Estimate is the plugin's own price for Tokens, from list prices. Zero is none.
	Estimate     Dollars
	Subscription bool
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
	// FailedVerify and FailedConflict are about a change, and never come from an agent.
	FailedVerify   FailureKind = "verify"
	FailedConflict FailureKind = "conflict"
	// FailedRefusal is work that could not go on without something that was refused. It comes from the runner.
	FailedRefusal FailureKind = "refusal"
)

// WorkResult is how a conversation ended.
type WorkResult struct {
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
