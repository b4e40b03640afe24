package api

import (
	"cmp"
	"errors"
	"io/fs"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runlog"
)

var (
	// GetTranscript reads a part of a run's log as entries. It finds the run as GetRun does.
	GetTranscript = compound("transcript", OwnerOnly, getTranscript)

	transcriptOps = []Operation{GetTranscript}
)

// TranscriptPart chooses a part of a log. With only Run, that is its beginning.
type TranscriptPart struct {
	Run string `json:"run"`
	runlog.Range
}

// Transcript is a part of a run's log. To follow a run, ask again with From set to Next until the run has ended and
// HasLater is false: each answer then has only what is new. To go back, ask with FromEnd, and Before set to Start.
type Transcript struct {
	Run     Run               `json:"run"`
	Entries []TranscriptEntry `json:"entries"`
	runlog.Position
	// Children are all those that the run has started, oldest first.
	Children []Run `json:"children"`
	// Missing says why there is no log, and Expired that the reason is its age.
	Missing string `json:"missing,omitempty"`
	Expired bool   `json:"expired,omitempty"`
}

// TranscriptEntry is an entry of a log, with what the store knows of its request. The Reason of an action that is asked
// about is in the owner's language, and any other in English.
type TranscriptEntry struct {
	runlog.Entry
	// Request is set for an action that was asked about, on the entry that asks and on the one with the verdict.
	// Outcome is empty while it is open. Person is who settled it.
	Request core.RequestID `json:"request,omitempty"`
	Outcome core.Outcome   `json:"outcome,omitempty"`
	Person  Person         `json:"person,omitzero"`
	// Note is the reason for a denial, and Choices are the answers to an agent's questions.
	Note    string   `json:"note,omitempty"`
	Choices []string `json:"choices,omitempty"`
}

func getTranscript(c *call, part TranscriptPart) (Transcript, error) {
	// The run is read before its log, so that the log of a run that is given as ended is whole.
	transcript, err := read(c, func(tx *opTx) (Transcript, error) { return tx.emptyTranscript(part.Run) })
	if err != nil {
		return Transcript{}, err
	}
	run := transcript.Run
	log, err := runlog.Read(c.Live.Current().LogFile(run.ID))
	isMissing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isMissing {
		return Transcript{}, core.Say("history.log_unreadable").With("Run", run.ID.String()).Because(err)
	}
	entries, position := log.Entries(part.Range, cmp.Or(run.Started, run.Created), run.Status.HasEnded())
	return read(c, func(tx *opTx) (Transcript, error) {
		transcript.Entries, transcript.Position = tx.withRequests(run.ID, entries), position
		if isMissing {
			transcript.Expired = !run.Started.IsZero() && run.Status.HasEnded() &&
				tx.Now.Sub(run.Ended) >= tx.Config.Retention.Logs
			transcript.Missing = tx.printer.Say(whyNoLog(run, transcript.Expired))
		}
		return transcript, nil
	})
}

func (tx *opTx) emptyTranscript(typed string) (Transcript, error) {
	run, err := tx.runToShow(typed)
	if err != nil {
		return Transcript{}, err
	}
	transcript := Transcript{Run: tx.runRecord(run), Children: []Run{}}
	for member := range tx.Runs().In(core.RunsOfSquad(run.Squad)) {
		if member.Parent == run.ID {
			transcript.Children = append(transcript.Children, tx.runRecord(member))
		}
	}
	return transcript, nil
}

func whyNoLog(run Run, hasExpired bool) core.Phrase {
	why := core.Say("history.log_lost")
	switch {
	case hasExpired:
		why = core.Say("history.log_expired")
	case !run.Status.HasEnded():
		why = core.Say("history.log_not_yet")
	case run.Started.IsZero():
		why = core.Say("history.log_never")
	}
	return why.With("Run", run.ID.String())
}

func (tx *opTx) withRequests(run core.RunID, entries []runlog.Entry) []TranscriptEntry {
	var requests map[core.CallID]core.Request
	return recordsOf(entries, func(entry runlog.Entry) TranscriptEntry {
		if entry.Call != 0 && requests == nil {
			requests = map[core.CallID]core.Request{}
			for request := range tx.Requests().In(core.RequestsOfRun(run)) {
				requests[request.Call] = request
			}
		}
		request, found := requests[entry.Call]
		if !found {
			return TranscriptEntry{Entry: entry}
		}
		if entry.Verdict == runlog.Asked {
			entry.Reason, entry.Until = tx.printer.Say(request.Why), request.Settled
		}
		return TranscriptEntry{entry, request.ID, request.Outcome, personOf(request.By), request.Note, request.Choices}
	})
}
