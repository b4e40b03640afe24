package control

import (
	"math"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/locales"
)

// Daemon is what the owner's commands work on.
type Daemon struct {
	Engine *engine.Engine
	Store  core.Store
	Live   *config.Live
	// Transports gives the chats in force, which are asked how to send a pairing code.
	Transports func() []core.Transport
	// Backup writes a backup at an absolute path.
	Backup func(path string) error
}

// StepOf is for Parts.StepOf. A child does not count, since an agent chose what it does.
func (d *Daemon) StepOf(id core.RunID) (job string, isStep bool) {
	run, err := d.Engine.FindRun(id)
	isShell := d.Live.Current().RunsCommands(run.Agent)
	return run.Job, err == nil && isShell && run.Status.IsLive() && run.Parent == 0
}

// preferences are the file's when the store cannot be read.
func (d *Daemon) preferences() core.Preferences {
	preferences, err := core.Read(d.Store, d.Live.Preferences)
	if err != nil {
		return d.Live.Current().Preferences
	}
	return preferences
}

// recorder turns something stored into its record.
type recorder[Stored, Record any] func(locales.Printer, Stored) Record

// handleOne answers an operation with the record of what act returns.
func handleOne[In, Stored, Record any](s *Server, op operation[In, Record], record recorder[Stored, Record], act func(*call, In) (Stored, error)) {
	handle(s, op, func(c *call, input In) (none Record, _ error) {
		stored, err := act(c, input)
		if err != nil {
			return none, err
		}
		return record(locales.For(s.parts.Daemon.preferences()), stored), nil
	})
}

// handleList answers an operation with a record for each thing that find returns.
func handleList[In, Stored, Record any](s *Server, op operation[In, []Record], record recorder[Stored, Record], find func(In) ([]Stored, error)) {
	handleOne(s, op, func(printer locales.Printer, list []Stored) []Record {
		return recordsOf(list, func(stored Stored) Record { return record(printer, stored) })
	}, func(_ *call, input In) ([]Stored, error) { return find(input) })
}

// recordsOf is never nil.
func recordsOf[Stored, Record any](list []Stored, record func(Stored) Record) []Record {
	records := make([]Record, len(list))
	for i, stored := range list {
		records[i] = record(stored)
	}
	return records
}

// listing chooses the records of one job, or of all when Job is empty.
type listing struct {
	Job string `json:"job,omitempty"`
	// Limit is zero for no limit.
	Limit int `json:"limit,omitempty"`
}

func (l listing) page() engine.Range {
	if l.Limit <= 0 {
		return engine.Range{Limit: math.MaxInt}
	}
	return engine.Range{Limit: l.Limit}
}

// jobFilter tests the names of jobs against a listing's. That may be one that has left the config.
func (d *Daemon) jobFilter(l listing) (func(job string) bool, error) {
	if l.Job == "" {
		return func(string) bool { return true }, nil
	}
	runs, err := d.Engine.Runs(l.Job, engine.Range{Limit: 1})
	if len(runs) > 0 {
		l.Job = runs[0].Job
	}
	return func(job string) bool { return job == l.Job }, err
}
