package outbox

import "github.com/veglia-bot/veglia/core"

// describe gives an entry in a few words, which may quote it.
func (s *session) describe(tx *core.Tx, entry Entry) core.Phrase {
	return entry.orItsFiles(s.renderer.Describe(tx, entry.Notice))
}

// describeUnquoted is describe for an entry that a service fails on. The cause may be its words, and the status or an
// alert that quoted them would fail as well.
func (s *session) describeUnquoted(tx *core.Tx, entry Entry) core.Phrase {
	switch entry.Notice.Kind {
	case core.RequestNotice:
		return entry.orItsFiles(core.Say("outbox.request_of").With("Job", entry.Notice.Job))
	case core.AlertNotice:
		return entry.orItsFiles(core.Say("outbox.alert"))
	}
	return s.describe(tx, entry)
}

// orItsFiles turns the description of a notice into that of the files which a remainder is for.
func (e Entry) orItsFiles(notice core.Phrase) core.Phrase {
	if e.isRemainder() {
		return core.Say("outbox.file_of").With("Name", listOf(e.Missing)).WithPhrase("What", notice)
	}
	return notice
}
