package api

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// UnlessUnconfirmed returns done if all processes are known to be gone. Otherwise it returns a phrase that names the
// machines where some may be left.
func (s Stopped) UnlessUnconfirmed(done core.Phrase) core.Phrase {
	if len(s.Unconfirmed) > 0 {
		return core.Say("chat.stop_unconfirmed").With("Hosts", strings.Join(s.Unconfirmed, ", "))
	}
	return done
}

// AllText says what StopAll has done.
func (s Stopped) AllText() core.Phrase {
	if s.Count == 0 {
		return s.UnlessUnconfirmed(core.Say("chat.stopped_nothing"))
	}
	return s.UnlessUnconfirmed(core.Say("chat.stopped_all").Counting(s.Count))
}

// PausedText says what Pause has done.
func (c PauseChanged) PausedText() core.Phrase {
	if c.Job == "" {
		return core.Say("chat.paused")
	}
	return core.Say("chat.paused_job").With("Job", c.Job)
}

// ResumedText says what Resume has done.
func (c PauseChanged) ResumedText() core.Phrase {
	if c.Job == "" {
		return core.Say("chat.resumed")
	}
	return core.Say("chat.resumed_job").With("Job", c.Job)
}
