package cards

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/locales"
)

// Sheet is a builder for one chat message. Its methods append lines, buttons and files to the embedded
// Message, in the owner's language, and read whatever else they need from Tx.
type Sheet struct {
	locales.Printer
	core.Message
	Tx          *core.Tx
	Config      *config.Config
	Preferences core.Preferences
	Now         time.Time
	// shrinkPercent is how much Fit has lowered the length limits.
	shrinkPercent int
	// isEdit says that the message replaces the text of a sent one, so a report needs no picture.
	isEdit bool
	// isGrouped says that the message is one of several that quiet hours held.
	isGrouped bool
	// isOnPage says that the message is for the web page, which has room for all of it and takes no commands.
	isOnPage bool
}

// NewSheet starts an empty message.
func NewSheet(tx *core.Tx, live *config.Live, clock core.Clock) *Sheet {
	preferences := live.Preferences(tx)
	return &Sheet{
		Printer: locales.For(preferences), Tx: tx, Config: live.Current(), Preferences: preferences, Now: clock.Now(),
	}
}

// Add appends blocks.
func (s *Sheet) Add(blocks ...core.Block) { s.Blocks = append(s.Blocks, blocks...) }

// Title appends a heading.
func (s *Sheet) Title(phrase core.Phrase) { s.Add(core.TextBlock(core.Heading, s.Say(phrase))) }

// Line appends a phrase, unless it is empty. A command that the locale's own text names is marked so that it
// can be tapped. A command inside one of the phrase's values stays plain text, since an agent may have written
// it.
func (s *Sheet) Line(phrase core.Phrase) {
	if phrase.IsZero() {
		return
	}
	text := s.Say(phrase)
	var own []string
	if strings.Contains(text, "/") {
		own = slices.DeleteFunc(strings.Fields(s.Say(core.Phrase{ID: phrase.ID, Count: phrase.Count})), isNoCommand)
	}
	var line core.Block
	for _, word := range own {
		command := strings.TrimRightFunc(word, unicode.IsPunct)
		if before, after, found := strings.Cut(text, command); found {
			line.Spans = append(line.Spans, core.Plain(before), core.Span{Text: command, Style: core.Command})
			text = after
		}
	}
	s.Add(core.LineOf(append(line.Spans, core.Plain(text))...))
}

func isNoCommand(word string) bool {
	return len(word) < 2 || word[0] != '/' || !unicode.IsLower(rune(word[1]))
}

// Aside appends a line in italics, unless all its parts are empty.
func (s *Sheet) Aside(parts ...string) {
	if text := Dotted(parts...); text != "" {
		s.Add(core.LineOf(core.Span{Text: text, Style: core.Italic}))
	}
}

// Item appends a line that begins in bold and goes on with details.
func (s *Sheet) Item(name string, details ...string) {
	line := core.LineOf(core.Span{Text: name, Style: core.Bold})
	if text := Dotted(details...); text != "" {
		line.Spans = append(line.Spans, core.Plain(" · "+text))
	}
	s.Add(line)
}

// Detail appends an indented line under an item, unless all its parts are empty.
func (s *Sheet) Detail(parts ...string) {
	if text := Dotted(parts...); text != "" {
		s.Add(core.TextBlock(core.Line, "   "+text))
	}
}

// Gap appends an empty line, except at the top or after another.
func (s *Sheet) Gap() {
	if len(s.Blocks) > 0 && len(s.Blocks[len(s.Blocks)-1].Spans) > 0 {
		s.Add(core.Block{})
	}
}

// Row appends a row of buttons, unless it is empty.
func (s *Sheet) Row(buttons ...core.Button) {
	if len(buttons) > 0 {
		s.Buttons = append(s.Buttons, buttons)
	}
}

// Rows appends buttons, so many to a row.
func (s *Sheet) Rows(perRow int, buttons []core.Button) {
	s.Buttons = slices.AppendSeq(s.Buttons, slices.Chunk(buttons, perRow))
}

// Button gives a press the label and the tone of its verb.
func (s *Sheet) Button(press core.Press) core.Button {
	button := core.Button{Label: s.Say(core.Say("button." + string(press.Verb))), Press: press}
	switch press.Verb {
	case core.PressAllow, core.PressResume, core.PressContinue, core.PressAllowContinue, core.PressTicked,
		core.PressMerge, core.PressPush, core.PressPropose:
		button.Tone = core.Positive
	case core.PressDeny, core.PressStop, core.PressDiscard:
		button.Tone = core.Negative
	case core.PressDecide:
		button.Label = s.Say(core.Say("button.decide_" + press.Detail))
	}
	return button
}

// ButtonFor is Button with the name of what it acts on, for a message about several things.
func (s *Sheet) ButtonFor(name string, press core.Press) core.Button {
	button := s.Button(press)
	button.Label = Dotted(button.Label, literal.Line(name, 24))
	return button
}

// When gives the time alone for today, and with its date for any other day.
func (s *Sheet) When(at time.Time) string {
	if core.DayOf(at.In(s.Preferences.Zone)) == core.DayOf(s.Now.In(s.Preferences.Zone)) {
		return s.Clock(at)
	}
	return s.Moment(at)
}

// Dotted joins the parts that are not empty, with a middle dot between them.
func Dotted(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, " · ")
}
