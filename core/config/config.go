// Package config turns the YAML file into checked values.
package config

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Config is a checked configuration, with every default filled in and every path absolute.
// It is never changed once loaded.
type Config struct {
	// Path is the file that it came from, which need not exist.
	Path string
	// readAt is when Load began to read it.
	readAt  time.Time
	DataDir string
	// Host is this machine's name, as the host key of a job spells it.
	Host string
	// Preferences are the file's own. Live.Preferences gives those in force.
	Preferences core.Preferences

	// Chats are those that are set up, in the order of their types.
	Chats []Chat
	// Transcribe is the program that turns a voice note into words, and then its arguments. It is nil for none.
	Transcribe []string
	// Forges are in the file's order.
	Forges []Forge

	MaxParallel int
	// DailyBudget is zero when there is none.
	DailyBudget core.Dollars
	// Prose is nil when the report has none.
	Prose      *Prose
	WakeReport bool
	// Brief is the text of the rules common to all jobs.
	Brief string
	// BriefFault says why the brief could not be read. No model is started without it.
	BriefFault core.Phrase
	// Rules are those at the top of the file. Each job's steps already include them.
	Rules core.Rules
	// Sandbox is that at the top of the file, which steps inherit.
	Sandbox core.SandboxSettings

	// Agents has the built-in profiles too.
	Agents    map[string]core.Profile
	Notifiers []Notifier
	// Jobs are in the file's order.
	Jobs []*core.Job
	jobs map[string]*core.Job
	// followers has, for a job's folded name, the jobs whose after key names it.
	followers map[string][]*core.Job

	Retention    Retention
	HeartbeatURL string
	// Web, Assistant, NATS and Worker are nil when they are not set up.
	Web       *Web
	Assistant *Assistant
	NATS      *NATS
	Worker    *Worker

	// Protected are the paths that agents must not read, or may write only after a serious request.
	Protected core.ProtectedPaths
	// Secrets are the values that must appear in no log or message, and that no agent may inherit.
	// One that a profile's Env holds is meant for that profile.
	Secrets []string
	// SecretNames are the environment variables that Secrets were read from.
	SecretNames []string
	// Variables are the names of every ${NAME} that was read, secret or not.
	Variables []string

	// Warnings are what loads but will probably not work as meant.
	Warnings []Problem
	// Unreadable has the prompt files and the brief that could not be read. They fail only the runs that need them.
	Unreadable []Problem

	// variableUses counts the uses of each of Variables, and fileUses those of each file that is named.
	variableUses, fileUses map[string]int

	types Types
	files filesRead
	// isEmpty says that the file is missing, or has no keys.
	isEmpty bool
}

// Types returns the types that the config was loaded with.
func (c *Config) Types() Types { return c.types }

// Prose says who writes the report's few sentences.
type Prose struct {
	Agent   string
	Model   string
	MaxCost core.Dollars
	Wait    time.Duration
}

// Notifier is one notifier plugin and the kinds of notice that it gets.
type Notifier struct {
	core.Plugin
	Send []core.NoticeKind
}

// Retention says how long things are kept. The diary, the ledger and open tasks never expire.
type Retention struct {
	// History is for runs, requests, notes, reports, the journal, closed tasks and read mail.
	History time.Duration
	// Logs is for the logs of runs, the agents' own transcripts of them, and files that were sent.
	Logs time.Duration
}

// Assistant serves the owner's MCP tools over HTTP.
type Assistant struct {
	Listen string
	Token  string
}

// NATS is the server that links the daemon and its workers.
type NATS struct {
	URL      string
	User     string
	Password string
	// Credentials, CA, Cert and Key are files.
	Credentials string
	CA          string
	Cert        string
	Key         string
	// Name is the worker's name, and Authority is the server's certificate as PEM text. Both come from a
	// join file.
	Name      string
	Authority string
	// Lease is how long a worker that is cut off goes on with a run.
	Lease time.Duration
}

// Worker limits the folders and the agents that a daemon on another machine may use on this one.
type Worker struct {
	Dirs   []string
	Agents []string
}
