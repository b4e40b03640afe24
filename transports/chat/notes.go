package chat

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/markdown"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func notesTopic() topic {
	return topic{
		commands: []command{{"notes", (*interaction).notes, aRun}},
		buttons:  map[core.Verb]handler{pressNotes: (*interaction).notes},
	}
}

// notes sends a job's or a run's notes in full. Earlier ones come in a new message, since notes can take several.
func (in *interaction) notes() error {
	notes, err := call(in, api.GetNotes, in.argument())
	if err != nil {
		return err
	}
	return in.write(func(s *cards.Sheet) {
		s.Title(core.Say("notes.title").With("Job", cards.Dotted(notes.Job, literal.Line(notes.Step, 40))).
			With("Run", notes.Run.String()).With("When", s.When(notes.At)))
		s.Add(markdown.Blocks(notes.Markdown(s.Printer))...)
		if notes.Earlier != 0 {
			earlier := core.Press{Verb: pressNotes, Target: notes.Earlier.String()}
			s.Row(core.Button{Label: s.Say(core.Say("notes.earlier")), Press: earlier})
		}
	})
}
