package chat

import (
	"errors"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/interpret"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// A button cannot hold a text or a file, so one that completes an input refers to that input's entry in the inbox. The
// tap is then stored anew as the whole command, and is handled as if that had been typed, also after a restart.

func choiceTopic() topic {
	return topic{buttons: map[core.Verb]handler{pressForJob: (*interaction).chooseJob}}
}

// errChosen rolls back a tap on a choice that has been made.
var errChosen = errors.New("the choice has been made")

// askWhichJob answers a command that lacks its job with a button for each of the first jobs. A tap carries the command
// out with that job before its text, and with its files. The question is the message which.COMMAND.
func (in *interaction) askWhichJob(command, text string, jobs []string, more ...core.Button) error {
	const perRow = 3
	jobs = interpret.NamedFirst(jobs, func(name string) string { return name }, text)
	return in.show(func(s *cards.Sheet) {
		stored, _ := s.Tx.Inbox().Get(in.ID)
		s.Line(core.Say("which." + command))
		var all []core.Button
		shown := min(len(jobs), cards.MaxRows*perRow-len(more))
		for _, job := range jobs[:shown] {
			press := core.Press{Verb: pressForJob, Target: job, Detail: digits(stored.Order)}
			all = append(all, core.Button{Label: job, Press: press})
		}
		if shown < len(jobs) {
			s.Line(core.Say("words.more_jobs").Counting(len(jobs) - shown))
		}
		s.Rows(perRow, append(all, more...))
	})
}

func (in *interaction) chooseJob() error {
	entry, err := in.entryAt(in.Press.Detail)
	command := entry.Input.Command
	if earlier := entry.Input.Press; earlier != nil && earlier.Verb == pressTakeAs {
		command = earlier.Target
		entry, err = in.entryAt(earlier.Detail)
	}
	if err != nil {
		return err
	}
	if command == "" {
		return in.confirm(core.Say("chat.unknown_button"))
	}
	return in.carryOut(entry, command, in.Press.Target+" "+entry.Input.Text)
}

// jobAndText takes the job off the front of a command's text. One that was typed may leave the job out. One that was
// chosen always has it, and must not go to another job if that one has since left the config.
func (in *interaction) jobAndText() (api.Prompt, error) {
	if in.entry.Chooses == "" {
		return call(in, api.FindAgent, in.Text)
	}
	job, text := literal.FirstWord(in.Text)
	return api.Prompt{To: job, Text: text}, nil
}

// entryAt finds an input by the Order that a button has. The entry is zero if it is no longer kept.
func (in *interaction) entryAt(order string) (core.InboxEntry, error) {
	return core.Read(in.Store, func(tx *core.Tx) core.InboxEntry {
		for entry := range tx.Inbox().All() {
			if digits(entry.Order) == order {
				return entry
			}
		}
		return core.InboxEntry{}
	})
}

// isOpen reports whether a tap may still make a command of an input. An earlier release marked a command whose job had
// been chosen as executed.
func isOpen(entry core.InboxEntry) bool {
	return entry.Order != 0 && entry.ChosenBy == "" && (!entry.Executed || entry.Input.Command == "")
}

// carryOut turns the tap into a command that has the files of an earlier input, and handles it. Of all the taps that
// refer to that input, only one does so, unless its command fails.
func (in *interaction) carryOut(earlier core.InboxEntry, command, text string) error {
	input := in.Input
	input.Press, input.Command, input.Text, input.Files = nil, command, strings.TrimSpace(text), earlier.Input.Files
	err := in.amend(func(tx *core.Tx, tap *core.InboxEntry) error {
		if earlier, _ = tx.Inbox().Get(earlier.Input.ID); !isOpen(earlier) {
			return errChosen
		}
		earlier.ChosenBy, tap.Chooses, tap.Input = in.ID, earlier.Input.ID, input
		tx.Inbox().Put(earlier)
		return nil
	})
	switch {
	case errors.Is(err, errChosen):
		return in.confirm(core.Say("chat.unknown_button"))
	case err != nil:
		return err
	}
	return in.command()
}

// amend changes the input's entry in the inbox, and then the interaction to match.
func (in *interaction) amend(change func(*core.Tx, *core.InboxEntry) error) error {
	var entry core.InboxEntry
	err := in.Store.Update(func(tx *core.Tx) error {
		entry, _ = tx.Inbox().Get(in.ID)
		entry.Input = in.Input
		err := change(tx, &entry)
		tx.Inbox().Put(entry)
		return err
	})
	if err == nil {
		in.entry, in.Input = entry, entry.Input
	}
	return err
}

// finishChoice replaces the buttons of a choice with the command that was chosen. If that did nothing, because it
// failed or came too late, it opens the choice again instead, so that the text and the files are not lost.
func (in *interaction) finishChoice(tx *core.Tx) {
	earlier, found := tx.Inbox().Get(in.entry.Chooses)
	if !found {
		return
	}
	if own, _ := tx.Inbox().Get(in.ID); !in.succeeded && !own.Executed {
		earlier.ChosenBy = ""
		tx.Inbox().Put(earlier)
	} else if in.About != nil {
		line := literal.Line(in.Live.Mask("/"+in.Command+" "+in.Text), longestLine)
		in.Outbox.Revise(tx, *in.About, core.Message{Blocks: []core.Block{
			core.LineOf(core.Plain("→ "), core.Span{Text: line, Style: core.Code}),
		}})
	}
}
