// Package api has everything that an owner can ask or command, once. Each operation is a value of type
// Op, in the file of the thing that it acts on, with its record and its audience. The chat, the command line and MCP
// only parse what was typed, call an operation, and show the record.
//
// Inputs name things as the owner typed them, and resolve.go looks them up. Records are also what
// --json prints, so other programs depend on their keys: ids are strings, money is a number of dollars,
// a list is never null, and explanations are in the owner's language. An error that the owner can put
// right is, or wraps, a core.Phrase.
package api

import (
	"context"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/login"
	"github.com/veglia-bot/veglia/core/preflight"
	"github.com/veglia-bot/veglia/core/speech"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/locales"
)

// Service is what operations work on. A worker's has only Mailbox and Examine, and serves only WorkerOperations.
type Service struct {
	Engine  *engine.Engine
	Live    *config.Live
	Mailbox Mailbox
	// Chats gives the chats in use now.
	Chats func() []core.Transport
	// Backup writes a backup at an absolute path.
	Backup func(path string) error
	// Transcriber runs the program of the config's transcribe key.
	Transcriber *speech.Transcriber
	// Sandbox gives the level for the status, if it is set. It may take as long as a test of the machine.
	Sandbox func() core.SandboxSupport
	// Examine tries all that the config needs of this machine.
	Examine func(context.Context) ([]preflight.Finding, error)
	// Reload puts in force a config that an edit has just saved.
	Reload func(*config.Config)
	// Environ is the daemon's environment.
	Environ []string
	// Web says where the web page is served. With start, it begins to serve it if need be.
	Web func(start bool) (WebAddresses, error)
	// Updates is signalled whenever a record may have changed.
	Updates *Updates

	// editing is held from reading the config file until its edit is in force.
	editing sync.Mutex
	// loggingIn is held from using a link up until its login is stored.
	loggingIn sync.Mutex
	links     login.Links
}

// Operations lists every operation.
func Operations() []Operation {
	return slices.Concat(
		statusOps, jobOps, runOps, conversationOps, pauseOps, limitOps, stopOps, requestOps, grantOps, taskOps,
		jobDetailOps, editOps, newJobOps,
		changeOps, changeActionOps, reportOps, costOps, journalOps, settingsOps, ownerOps, backupOps, mailOps,
		ticketOps, notesOps,
		transcriptOps, historyOps,
		tellOps,
		wordOps,
		loginOps, timelineOps, reviewOps,
		WorkerOperations(),
	)
}

// WorkerOperations are those that need no engine.
func WorkerOperations() []Operation { return append(MailOperations(), Examine) }

// Printer uses the owner's language, or the config file's when the store cannot be read.
func (s *Service) Printer() locales.Printer { return locales.For(s.Preferences()) }

// Preferences are those in force, or the config file's when the store cannot be read.
func (s *Service) Preferences() core.Preferences {
	var preferences core.Preferences
	if err := s.Engine.View(func(tx *txn.Tx) error {
		preferences = tx.Preferences
		return nil
	}); err != nil {
		return s.Live.Current().Preferences
	}
	return preferences
}
