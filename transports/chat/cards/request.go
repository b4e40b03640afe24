package cards

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// These keep a card within Discord's 2000 characters, the least of any chat.
var (
	actionRoom = room{characters: 900, lines: 30}
	// An edit's path and its diff share the card.
	pathRoom = room{characters: 240, lines: 6}
	diffRoom = room{characters: 720, lines: 30}
	// A folder is shown inside a line.
	folderRoom = room{characters: 150, lines: 1}
)

const reasonLength = 200

func (s *Sheet) request(id core.RequestID) bool {
	request, found := s.Tx.Requests().Get(id)
	switch {
	case !found:
		return false
	case len(request.Action.Questions) > 0:
		s.questions(request)
	case request.IsOpen():
		s.openRequest(request)
	default:
		s.settledRequest(request)
	}
	return true
}

func (s *Sheet) openRequest(request core.Request) {
	if request.Serious {
		s.Title(core.Say("card.serious").WithPhrase("Asks", s.asks(request)))
	} else {
		s.Title(core.Say("card.open").WithPhrase("Asks", s.asks(request)))
	}
	s.action(request)
	if !request.Why.IsZero() {
		s.Line(core.Say("card.why").With("Why", Glimpse(s.Say(request.Why), reasonLength)))
	}
	s.deadline(request)
	s.Add(core.LineOf(
		core.Plain(s.Say(core.Say("card.by_typing"))+" "), core.Span{Text: "/approve " + string(request.ID), Style: core.Code},
	))

	on := func(verb core.Verb) core.Button { return s.Button(core.Press{Verb: verb, Target: string(request.ID)}) }
	s.Row(on(core.PressAllow), on(core.PressDeny))
	if request.Grant != nil && !request.Serious {
		s.Row(on(core.PressAlways))
	}
	s.Row(on(core.PressDenyBecause))
}

func (s *Sheet) settledRequest(request core.Request) {
	s.Title(s.Verdict(request))
	s.Line(core.Say("card.asked_by").With("Job", s.asker(request)))
	s.action(request)
	if request.Outcome == core.AllowedAlways && request.Grant != nil {
		s.Line(saved(*request.Grant).With("Job", request.Job))
	}
	s.denialNote(request)
}

func (s *Sheet) denialNote(request core.Request) {
	if request.Outcome == core.Denied && request.Note != "" {
		s.Add(core.TextBlock(core.Quote, Glimpse(request.Note, reasonLength)))
	}
}

// Verdict says how a request was settled, by whom and when.
func (s *Sheet) Verdict(request core.Request) core.Phrase {
	outcome := string(request.Outcome)
	if request.Outcome == core.Expired && request.Held {
		outcome = "held"
	}
	return core.Say("card.outcome_"+outcome).With("Who", s.Who(request.By)).With("When", s.When(request.Settled))
}

// RequestLine appends a request in one line. It is for lists, where nothing can be approved.
func (s *Sheet) RequestLine(request core.Request) {
	s.Add(core.LineOf(
		core.Span{Text: request.Job, Style: core.Bold},
		core.Plain(" · "),
		core.Span{Text: Glimpse(request.Action.Tool+": "+request.Action.Text(), 80), Style: core.Code},
	))
}

// saved says what "always for this job" kept.
func saved(permit core.Permit) core.Phrase {
	switch {
	case permit.Rule != "":
		return core.Say("card.saved_rule").With("Rule", Glimpse(permit.Rule, 100))
	case len(permit.Paths) > 0:
		return core.Say("card.saved_paths").Counting(len(permit.Paths))
	case permit.Tool == core.ToolBash:
		return core.Say("card.saved_command")
	}
	return core.Say("card.saved_call")
}

// asker names the job and, in a team or a squad, the member.
func (s *Sheet) asker(request core.Request) string {
	run, _ := s.Tx.Runs().Get(request.Run)
	run.Job = request.Job
	return s.NameOf(run)
}

func (s *Sheet) asks(request core.Request) core.Phrase {
	var asks core.Phrase
	switch request.Action.Tool {
	case core.ToolBash:
		asks = core.Say("card.asks_command")
	case core.ToolEdit:
		asks = core.Say("card.asks_edit")
	case core.ToolWrite:
		asks = core.Say("card.asks_write")
	case core.ToolRead:
		asks = core.Say("card.asks_read")
	case core.ToolWebFetch:
		asks = core.Say("card.asks_fetch")
	default:
		asks = core.Say("card.asks_tool").With("Tool", Glimpse(request.Action.Tool, 80))
	}
	return asks.With("Job", s.asker(request))
}

// action shows what would be done, never the agent's description of it.
func (s *Sheet) action(request core.Request) {
	action, open := request.Action, request.IsOpen()
	if action.Diff == "" {
		s.literal(action.Text(), actionRoom, "action.txt", open)
	} else {
		s.literal(action.Text(), pathRoom, "action.txt", open)
		s.literal(action.Diff, diffRoom, "change.diff", open)
	}
	if action.Dir != "" {
		folder := strings.ReplaceAll(Visible(action.Dir), "\n", "⟨U+000A⟩")
		if !folderRoom.holds(folder) {
			start, end, _ := folderRoom.ends(folder)
			s.fileIf(open, "folder.txt", folder)
			folder = start + " […] " + end
		}
		s.Add(core.LineOf(core.Plain(s.Say(core.Say("card.folder"))+" "), core.Span{Text: folder, Style: core.Code}))
	}
}

// literal shows a text whole. When there is no room, it shows both ends and says what is between,
// and an open card carries the whole as a file.
func (s *Sheet) literal(text string, space room, file string, open bool) {
	code := func(text string) {
		if strings.TrimSpace(text) == "" {
			return
		}
		block := core.TextBlock(core.Preformatted, text)
		if strings.HasSuffix(file, ".diff") {
			block.Language = "diff"
		}
		s.Add(block)
	}
	text = Visible(strings.TrimSuffix(text, "\n"))
	if space.holds(text) {
		code(text)
		return
	}
	start, end, between := space.ends(text)
	gap := core.Say("card.left_out")
	if open {
		gap = core.Say("card.in_file").With("Name", file)
	}
	code(start)
	s.Item(s.Say(gap.Counting(between)))
	code(end)
	s.fileIf(open, file, text)
}

func (s *Sheet) fileIf(open bool, name, text string) {
	if open {
		s.Files = append(s.Files, core.File{Name: name, Data: []byte(text + "\n")})
	}
}

func (s *Sheet) deadline(request core.Request) {
	if request.Deadline.IsZero() {
		s.Line(core.Say("card.no_deadline"))
	} else {
		s.Line(core.Say("card.deadline").With("When", s.When(request.Deadline)))
	}
}
