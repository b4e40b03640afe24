package outbox

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// goAheadOfFiles changes a part that holds files into the next text, with a line that says what is missing. It
// reports whether there is such a text. Nothing is stored unless that text arrives, so in an outage the message
// stays whole.
func (s *sender) goAheadOfFiles(tx *core.Tx, p *part) bool {
	skipped := slices.IndexFunc(p.parts[p.index:], hasText)
	if len(p.message.Files) == 0 || skipped < 0 || p.batch.entries[0].isRemainder() {
		return false
	}
	p.missing = fileNames(p.parts[p.index : p.index+skipped+1]...)
	p.index, p.sends = p.index+skipped, p.sends+max(skipped, 1)
	p.message = p.parts[p.index]
	note := core.Say("outbox.file_follows")
	if filesShowAnAction(p) {
		p.withheld, note = true, core.Say("outbox.card_follows")
	}
	s.leaveOutFiles(tx, p, note, p.missing)
	return true
}

// filesShowAnAction reports whether the owner must have read the message's files before a tap on its buttons allows
// an action. A report offers that only for an action which its line shows whole.
func filesShowAnAction(p *part) bool {
	return p.batch.entries[0].Notice.Report == 0 && slices.ContainsFunc(pressesOf(p.parts[len(p.parts)-1]), allows)
}

// leaveOutFiles takes the files from a part, and adds a note that names them.
func (s *sender) leaveOutFiles(tx *core.Tx, p *part, note core.Phrase, names []string) {
	note = note.With("Name", listOf(names))
	p.message.Files = nil
	noted := p.message
	noted.Blocks = slices.Concat(noted.Blocks, s.blocksOf(tx, note))
	if len(s.backend.Split(noted)) == 1 {
		p.message = noted
	} else {
		p.notes = append(p.notes, note)
	}
}

func (s *sender) blocksOf(tx *core.Tx, text core.Phrase) []core.Block {
	message, _ := s.renderer.Render(tx, core.Notice{Kind: core.AlertNotice, Text: text})
	return message.Blocks
}

// postRemainder stores an entry for the files that a part went ahead of.
func (s *sender) postRemainder(tx *core.Tx, p *part) {
	original := p.batch.entries[0]
	remainder := Entry{Notice: original.Notice, Missing: p.missing, Whole: filesShowAnAction(p)}
	// The other addresses are marked as done, so that a change of config does not send the files there.
	for _, delivery := range original.Deliveries {
		remainder.Deliveries = append(remainder.Deliveries, Delivery{To: delivery.To, Done: delivery.To != s.to})
	}
	s.enqueueEntry(tx, addEntry(tx, remainder))
}

// missingParts keeps, of a message's parts, the files that a remainder is for. A notifier gets them with a line
// that says what they belong to.
func (s *sender) missingParts(tx *core.Tx, remainder Entry, parts []core.Message) (missing []core.Message) {
	for _, whole := range parts {
		files := slices.DeleteFunc(slices.Clone(whole.Files), func(file core.File) bool {
			return !slices.Contains(remainder.Missing, file.Name)
		})
		switch {
		case len(files) == 0:
		case hasText(whole):
			missing = append(missing, core.Message{Blocks: s.blocksOf(tx, s.describe(tx, remainder)), Files: files})
		default:
			missing = append(missing, core.Message{Files: files})
		}
	}
	if len(missing) == 0 {
		gone := core.Say("card.file_gone").With("Name", listOf(remainder.Missing))
		return []core.Message{{Blocks: s.blocksOf(tx, gone)}}
	}
	return missing
}

func fileNames(parts ...core.Message) (names []string) {
	for _, part := range parts {
		for _, file := range part.Files {
			names = append(names, file.Name)
		}
	}
	return names
}

func listOf(names []string) string {
	const longest = 120
	return literal.Line(strings.Join(names, ", "), longest)
}
