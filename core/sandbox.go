package core

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/endpoint"
)

// Sandboxes opens the sandboxes of one machine.
type Sandboxes interface {
	// Support says what this machine can enforce. The first call finds that out by testing a real sandbox.
	Support() SandboxSupport
	// View gives what any sandbox here shows, before a job's rules add to it.
	View(profile Profile, setup AgentSetup) SandboxView
	// Open builds the sandbox of one run. It fails rather than give a weaker one than Support names.
	Open(ctx context.Context, spec SandboxSpec) (Sandbox, error)
}

// Sandbox holds one run: its agent in one box, and the agent's commands in another.
type Sandbox interface {
	// StartAgent starts the agent's plugin. It is called once.
	StartAgent(program Program) (Process, error)
	// AgentTemp is a folder that the agent sees at the same path as the daemon, and that its commands do not see.
	AgentTemp() string
	// ForAgent says how the agent must work in this sandbox.
	ForAgent() AgentSandbox
	// Admit prepares an action that was allowed, so that it works when the agent carries it out. Call done once the
	// action has finished. An error is worded for the agent, and refuses the action.
	Admit(action Action, needs Needs) (done func(), err error)
	// RunOutside runs a command that was allowed to have the owner's rights, and gives its exit status. If ctx ends
	// first, the command is ended.
	RunOutside(ctx context.Context, action Action, output io.Writer) (status int, err error)
	// MCPServer gives what the agent must start in order to reach one of the owner's servers, which runs outside.
	MCPServer(server MCPServer) (MCPServer, error)
	// Remotes gives the repositories of the job's remotes, each as host/owner/name. They are those from before this run
	// and any other that is still working there, since runs can change what git takes for the remotes.
	Remotes() []string
	// Close returns once no process is left, and removes the sandbox's files. It may be called more than once.
	Close() error
}

// AgentSandbox is what an agent must be told of its sandbox.
type AgentSandbox struct {
	// Shell is the path of bash, as the agent must start it.
	Shell string
	// SharedTemp is the folder in which the agent and its commands leave files for each other.
	SharedTemp string
	// Env holds the NAME=value entries that the agent must have, whatever its profile says.
	Env []string
}

// SandboxLevel says how much of the sandbox a machine can enforce.
type SandboxLevel string

// The levels. At LevelFiles only files are out of reach.
const (
	LevelFull  SandboxLevel = "full"
	LevelFiles SandboxLevel = "files"
	LevelNone  SandboxLevel = "none"
	// LevelOff is no machine's. A status has it when the config wants no sandbox at all.
	LevelOff SandboxLevel = "off"
)

// SandboxSupport is a machine's level.
type SandboxSupport struct {
	Level SandboxLevel `json:"level"`
	// Problem says why the level is not full, and the fix.
	Problem Phrase `json:"problem,omitzero"`
}

// Describe gives the level and, unless it is full, what that means for the jobs that need a sandbox, and the fix.
func (s SandboxSupport) Describe(jobs []string) Phrase {
	const maxNamed = 10
	switch {
	case s.Level == LevelNone && len(jobs) > maxNamed:
		return s.Describe(append(jobs[:maxNamed-1:maxNamed-1], "…"))
	case s.Level == LevelNone && len(jobs) > 0:
		return Say("level.jobs_cannot_start").With("Jobs", strings.Join(jobs, ", ")).WithPhrase("Problem", s.Problem)
	case s.Problem.IsZero():
		return s.Level.Text()
	}
	return Say("level.with_cause").WithPhrase("Level", s.Level.Text()).WithPhrase("Problem", s.Problem)
}

// Text names the level to the owner.
func (l SandboxLevel) Text() Phrase { return Say("level.is_" + string(l)) }

// SandboxSettings is what the config says under sandbox. The zero value is the default sandbox.
type SandboxSettings struct {
	Off bool `json:"off,omitempty"`
	// Ports are those of this machine's loopback that commands may reach.
	Ports []uint16 `json:"ports,omitempty"`
	// Memory bounds all of a run's commands together, in bytes. Zero is the default bound.
	Memory uint64 `json:"memory,omitempty"`
}

// SandboxView is what the policy must know of a run's sandbox. The zero value stands for a run without one.
type SandboxView struct {
	Level SandboxLevel
	// HoldsCommands says that every command of this agent runs in the sandbox, at the full level. Local is in force
	// only then.
	HoldsCommands bool
	// ReadOnly are the real paths of the system's folders, the toolchains and the owner's skills.
	ReadOnly []string
	// Temp and Home are where commands have folders of their own. What the machine has at those paths is not there,
	// except for what ReadOnly and the run's Reach name. They are empty where the system has no mounts: there $TMPDIR
	// and ~ lead to such folders, and /tmp and the owner's home folder are as closed as any other.
	Temp, Home string
}

// Place says where a command runs, in a run that has a sandbox.
type Place string

// The places.
const (
	Inside Place = ""
	// ReadOutside is a box of its own for one command that only reads. It also shows Needs.Reads, and has no network
	// and nothing writable.
	ReadOutside Place = "read_outside"
	// Outside is no sandbox at all: the command has the owner's rights.
	Outside Place = "outside"
)

// Needs is what an action needs that its sandbox does not give by itself. The policy's verdict covers all of it.
type Needs struct {
	Place Place `json:"place,omitempty"`
	// Reads are the real paths of what it reads that is hidden or not shown, and Links the symbolic links on the way
	// to them.
	Reads []string `json:"reads,omitempty"`
	Links []string `json:"links,omitempty"`
	// Writes are the real paths of the hidden or frozen files that it changes. For a file tool they may also be paths
	// that are not shown.
	Writes []string `json:"writes,omitempty"`
	// Hint tells the agent, in English, what a command that runs inside cannot do there, and how to get that done. It
	// is printed before the command's own output.
	Hint string `json:"hint,omitempty"`
}

// Narrowed gives the needs that two verdicts on one action both cover.
func (n Needs) Narrowed(other Needs) Needs {
	both := Needs{Hint: cmp.Or(n.Hint, other.Hint)}
	if n.Place != other.Place {
		return both
	}
	common := func(some, others []string) []string {
		return slices.DeleteFunc(slices.Clone(some), func(path string) bool { return !slices.Contains(others, path) })
	}
	both.Place, both.Links = n.Place, common(n.Links, other.Links)
	both.Reads, both.Writes = common(n.Reads, other.Reads), common(n.Writes, other.Writes)
	return both
}

// SandboxSpec is all that a sandbox is built from.
type SandboxSpec struct {
	Run, Squad RunID
	Job        string
	// Dir is the folder in which the run works.
	Dir string
	// Copy is the private copy that Dir is in.
	Copy CopyPlace
	// WrittenDir is the job's folder as the config names it, which may be through links.
	WrittenDir string
	Settings   SandboxSettings
	Profile    Profile
	Setup      AgentSetup
	Reach      Reach
	// Doors decides on what leaves the sandbox.
	Doors Doors
}

// Doors decides on what a run's commands want from outside their sandbox. Its methods are called concurrently.
type Doors interface {
	// Permit blocks until the action is decided. If ctx ends first, the request is withdrawn and the action is
	// refused. The request for a connection instead stays open until the run has ended.
	Permit(ctx context.Context, action Action) Permission
	// Evaluate gives the policy's verdict, and asks nobody.
	Evaluate(action Action) Evaluation
	// Hosts lists what the run's Network rules and grants allow or ask about. It changes with the grants.
	Hosts() []endpoint.Pattern
	// Verify runs the job's verify command, if it has one, on a commit of the private copy that is about to be pushed.
	// Its error is worded for the agent, and refuses the push.
	Verify(ctx context.Context, commit string) error
	// Record notes something that left the sandbox or was kept from leaving, for the report.
	Record(crossing Crossing)
	// Trouble tells the owner of something that the run lacks or has lost.
	Trouble(trouble Phrase)
	// Fail ends the run, because its sandbox cannot go on.
	Fail(reason Phrase)
}
