// Package runindex finds runs by their words and by their day, without decoding a year of them.
//
// Run numbers are divided into blocks. A block whose numbers are used up has two stored records, unless it is empty:
// one with its words and one with its outcomes. They are derived from the runs that no longer change. Whatever has no
// record, or is listed in it as Direct, is read from the runs and notes themselves. An answer therefore never depends
// on the index being there.
package runindex

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// blockSize is part of the store's format. A run's place in its block fits in a byte.
const blockSize = 256

// blockID counts from 1.
type blockID uint64

func blockOf(run core.RunID) blockID { return blockID(run/blockSize + 1) }

func (b blockID) run(place byte) core.RunID { return core.RunID(b-1)*blockSize + core.RunID(place) }

func placeOf(run core.RunID) byte { return byte(run % blockSize) }

// Entry is what is kept under one run's number. Either record is zero if there is none: notes can outlive their run.
type Entry struct {
	ID    core.RunID
	Run   core.Run
	Notes core.Notes
}

// Job is empty for a run that has none.
func (e Entry) Job() string { return cmp.Or(e.Run.Job, e.Notes.Job) }

// At is the run's moment, or else that of its notes.
func (e Entry) At() time.Time { return cmp.Or(e.Run.Moment(), e.Notes.At) }

// NoteTexts are the parts of the notes, in their order. Some may be empty.
func (e Entry) NoteTexts() []string {
	texts := slices.Concat([]string{e.Notes.InBrief}, e.Notes.ToDecide, e.Notes.ToCheck)
	for _, fix := range e.Notes.Fixed {
		texts = append(texts, fix.Symptom, fix.Cause, fix.Commit)
	}
	return append(texts, e.Notes.Details)
}

// mayChange also holds for a run that was given up on a worker, which can still send its summary and its notes.
func (e Entry) mayChange() bool {
	isGivenUp := e.Run.Host != "" && (e.Run.Status == core.RunInterrupted || e.Run.Status == core.RunStopped)
	return isGivenUp || e.Run.ID != 0 && !e.Run.Status.HasEnded()
}

func load(tx *core.Tx, id core.RunID) (entry Entry, found bool) {
	entry.ID = id
	entry.Run, _ = tx.Runs().Get(id)
	entry.Notes, _ = tx.Notes().Get(id)
	return entry, entry.Run.ID != 0 || entry.Notes.Run != 0
}

// loadBlock gives a block's entries, newest first.
func loadBlock(tx *core.Tx, block blockID) (entries []Entry) {
	byPlace := make([]Entry, blockSize)
	for run := range runsIn(tx, block) {
		entry := &byPlace[placeOf(run.ID)]
		entry.ID, entry.Run = run.ID, run
	}
	for notes := range tx.Notes().Before((block + 1).run(0)) {
		if blockOf(notes.Run) != block {
			break
		}
		entry := &byPlace[placeOf(notes.Run)]
		entry.ID, entry.Notes = notes.Run, notes
	}
	slices.Reverse(byPlace)
	return slices.DeleteFunc(byPlace, func(entry Entry) bool { return entry.ID == 0 })
}

// runsIn lists a block's runs, newest first.
func runsIn(tx *core.Tx, block blockID) iter.Seq[core.Run] {
	return func(yield func(core.Run) bool) {
		for run := range tx.Runs().Before((block + 1).run(0)) {
			if blockOf(run.ID) != block || !yield(run) {
				return
			}
		}
	}
}

// newestID is the highest number under which anything is kept.
func newestID(tx *core.Tx) core.RunID {
	run, _ := core.First(tx.Runs().Newest())
	notes, _ := core.First(tx.Notes().Newest())
	return max(run.ID, notes.Run)
}

// below gives the next block to read on the way down, or zero. After a block that has no record it passes over the
// empty ones, since a restore or a damaged counter can leave millions of numbers unused.
func (b blockID) below(tx *core.Tx, isIndexed bool) blockID {
	if isIndexed {
		return b - 1
	}
	run, _ := core.First(tx.Runs().Before(b.run(0)))
	notes, _ := core.First(tx.Notes().Before(b.run(0)))
	if highest := max(run.ID, notes.Run); highest != 0 {
		return blockOf(highest)
	}
	return 0
}

// hasDirect reports whether an encoded record lists runs that it does not cover. A quote inside a JSON string has a
// backslash before it, so no word can pass for the key.
func hasDirect(encoded []byte) bool { return bytes.Contains(encoded, []byte(`,"direct":`)) }

// mayBeSkipped reports whether an encoded record is there and covers its whole block, so that what its bytes lack is
// not in the block.
func mayBeSkipped(encoded []byte) bool {
	return bytes.HasPrefix(encoded, []byte(`{"block":`)) && bytes.HasSuffix(encoded, []byte("}")) && !hasDirect(encoded)
}
