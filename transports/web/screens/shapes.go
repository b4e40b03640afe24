package screens

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/runlog"
)

// shape names a symbol of templates/shapes.html, which also sets its colour. Each status of a run is one.
type shape = core.RunStatus

// The shapes that are no status.
const (
	warning shape = "warning"
	undone  shape = "undone"
	dot     shape = "dot"
	said    shape = "said"
)

// runShape is the warning for a run that is done if something went wrong around it.
func runShape(run api.Run) shape {
	if run.Status == core.RunDone && run.NeedsALook() {
		return warning
	}
	return run.Status
}

func changeShape(change api.Change) shape {
	switch {
	case change.Busy:
		return core.RunRunning
	case change.HasProblem:
		return warning
	case change.Status == core.ChangeWaiting:
		return core.RunWaiting
	case change.Status == core.ChangeDiscarded || change.Status == core.ChangeUndone:
		return undone
	}
	return core.RunDone
}

// reportShape follows the disc that a report's headline begins with.
func reportShape(headline string) shape {
	switch {
	case strings.HasPrefix(headline, "🔴"):
		return core.RunFailed
	case strings.HasPrefix(headline, "🟡"):
		return warning
	}
	return core.RunDone
}

func entryShape(entry api.TranscriptEntry) shape {
	switch {
	case entry.Status != "":
		return entry.Status
	case entry.Verdict == runlog.Allowed:
		return core.RunDone
	case entry.Verdict == runlog.Asked:
		return core.RunWaiting
	case entry.Verdict == runlog.Refused || entry.Verdict == runlog.Blocked:
		return core.RunFailed
	case entry.Verdict == runlog.Breach || entry.Kind == runlog.Trouble || entry.Kind == runlog.Unheard:
		return warning
	case entry.Kind == runlog.Wait:
		return core.RunQueued
	case entry.Kind == runlog.Said || entry.Kind == runlog.Told:
		return said
	}
	return dot
}

func editShape(edit api.Edit) shape {
	switch edit.Status {
	case core.EditWaiting:
		return core.RunWaiting
	case core.EditApplied:
		return core.RunDone
	}
	return undone
}
