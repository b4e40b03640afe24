package chat

import (
	"errors"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/interpret"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/internal/slash"
)

// longestLine is more than any command that a model may suggest.
const longestLine = 700

// sentenceCommands are what any sentence could be meant as. The button of each has the message words.as_NAME.
var sentenceCommands = []string{"ticket", "ask", "new"}

func sentenceTopic() topic {
	return topic{buttons: map[core.Verb]handler{
		pressTakeAs:    (*interaction).takeAs,
		pressSuggested: (*interaction).takeSuggestion,
	}}
}

// sentence answers words or files that are no command, and that reply to nothing which takes words. If a model takes
// the words for a command that only reads, that is carried out. All else waits for a tap.
func (in *interaction) sentence() error {
	if len(in.Files) == 0 && in.isAssent() {
		return in.say(core.Say("words.assent"))
	}
	meaning, whyNot := in.interpret()
	if in.ctx.Err() != nil {
		return in.ctx.Err()
	}
	if meaning.Reads {
		return in.answerQuery(meaning.Command)
	}
	if meaning.Command != "" {
		if err := in.amend(func(_ *core.Tx, entry *core.InboxEntry) error {
			entry.Suggested = &core.Suggestion{Line: meaning.Command, Until: in.Clock.Now().Add(staleAfter)}
			return nil
		}); err != nil {
			return err
		}
	}
	return in.offer(in.ID, whyNot)
}

// interpret gives the command that the sentence means, or else may say why the model found none. The model is not
// asked about a message with files, or about a forwarded one, which may hold an agent's text.
func (in *interaction) interpret() (_ interpret.Meaning, whyNot core.Phrase) {
	if len(in.Files) > 0 || in.Forwarded {
		return interpret.Meaning{}, whyNot
	}
	meaning, err := call(in, api.Interpret, in.Text)
	if err != nil && !errors.Is(err, api.ErrNoModel) {
		return interpret.Meaning{}, config.PhraseOf(err).MapText(in.Live.Mask)
	}
	return meaning, whyNot
}

// answerQuery carries out a command that only reads, under a line that says which. That line has the usual buttons,
// since the model may have been wrong.
func (in *interaction) answerQuery(line string) error {
	if err := in.write(func(s *cards.Sheet) {
		entry, _ := s.Tx.Inbox().Get(in.ID)
		s.Add(core.LineOf(core.Plain(s.Say(core.Say("words.taken_as"))+" "), core.Span{Text: line, Style: core.Code}))
		s.Row(in.sentenceButtons(s, entry)...)
	}); err != nil {
		return err
	}
	parsed := slash.Parse(line)
	in.Command, in.Text, in.About = parsed.Command, parsed.Text, nil
	return in.command()
}

// offer shows what a stored sentence could be.
func (in *interaction) offer(sentence core.InputID, whyNoCommand core.Phrase) error {
	return in.show(func(s *cards.Sheet) {
		entry, _ := s.Tx.Inbox().Get(sentence)
		others := in.sentenceButtons(s, entry)
		switch suggested := entry.Suggested; {
		case suggested != nil:
			s.Line(core.Say("words.suggestion"))
			s.Add(core.TextBlock(core.Preformatted, literal.Visible(suggested.Line)))
			press := core.Press{Verb: pressSuggested, Target: targetOf(suggested.Line), Detail: digits(entry.Order)}
			s.Row(core.Button{Label: s.Say(core.Say("words.do_it")), Tone: core.Positive, Press: press})
		case len(others) == 0:
			s.Line(core.Say("error.nobody_to_ask"))
		default:
			s.Line(core.Say("words.what_for"))
			s.Line(whyNoCommand)
		}
		if s.Tx.Requests().Count(core.OpenRequests) > 0 {
			s.Line(core.Say("words.requests_wait"))
		}
		s.Row(others...)
	})
}

// sentenceButtons leaves out a command that would lose the files, or that no job could take.
func (in *interaction) sentenceButtons(s *cards.Sheet, sentence core.InboxEntry) (row []core.Button) {
	hasAgent := slices.ContainsFunc(s.Config.Jobs, func(job *core.Job) bool { return !job.HasOnlyCommands() })
	for _, name := range sentenceCommands {
		command, found := in.findCommand(name)
		item := command.menuItem(s.Printer)
		if found && (item.TakesFile || len(sentence.Input.Files) == 0) && (hasAgent || !item.Completes) {
			press := core.Press{Verb: pressTakeAs, Target: name, Detail: digits(sentence.Order)}
			row = append(row, core.Button{Label: s.Say(core.Say("words.as_" + name)), Press: press})
		}
	}
	return row
}

// takeAs makes one of sentenceCommands of a sentence, and first asks for the job if several could take it.
func (in *interaction) takeAs() error {
	name := in.Press.Target
	sentence, err := in.entryAt(in.Press.Detail)
	command, _ := in.findCommand(name)
	switch {
	case err != nil:
		return err
	case !isOpen(sentence):
		return in.confirm(core.Say("chat.unknown_button"))
	case !slices.Contains(sentenceCommands, name):
		return in.offer(sentence.Input.ID, core.Phrase{})
	case !command.takes.startsWithJob():
		return in.carryOut(sentence, name, sentence.Input.Text)
	}
	only, err := call(in, api.FindAgent, "")
	if which, isAmbiguous := errors.AsType[api.WhichJobError](err); isAmbiguous {
		back := core.Button{
			Label: in.API.Printer().Say(core.Say("words.back")),
			Press: core.Press{Verb: pressTakeAs, Detail: in.Press.Detail},
		}
		return in.askWhichJob(name, sentence.Input.Text, which.Jobs, back)
	}
	if err != nil {
		return err
	}
	return in.carryOut(sentence, name, only.To+" "+sentence.Input.Text)
}

func (in *interaction) takeSuggestion() error {
	sentence, err := in.entryAt(in.Press.Detail)
	switch suggested := sentence.Suggested; {
	case err != nil:
		return err
	case !isOpen(sentence) || suggested == nil || targetOf(suggested.Line) != in.Press.Target:
		return in.confirm(core.Say("chat.unknown_button"))
	case in.Clock.Now().After(suggested.Until):
		return core.Say("words.expired").WithDuration("Wait", staleAfter)
	}
	line := slash.Parse(sentence.Suggested.Line)
	return in.carryOut(sentence, line.Command, line.Text)
}

// targetOf ties a button to the line that is shown with it, by its command and a checksum. A sentence whose answer
// could not be stored is put to the model again after a restart, and may then be taken for another line.
func targetOf(line string) string {
	return slash.Parse(line).Command + "-" + digits(uint64(crc32.ChecksumIEEE([]byte(line))))
}

// suggestedCommand names the command that a tap on a suggestion stands for. It is empty for any other press.
func suggestedCommand(press core.Press) string {
	if press.Verb != pressSuggested {
		return ""
	}
	command, _, _ := strings.Cut(press.Target, "-")
	return command
}
